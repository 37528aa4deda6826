// The arithmetic of word2vec, for one warp. The targets stay in registers while all the inputs of a step pass them.
//
// A warp that has its tables to itself adds the pushes to each row in registers, and stores it. One that races adds
// them to zeros instead, and adds that change to the row atomically.
#pragma once

#include <cstdint>

#include "kernels/word2vec/rows.cuh"

namespace sheaf::cuda::word2vec {

using plugin::word2vec::step_inputs;
using plugin::word2vec::step_targets;

/// A row that a step has `count` times. Listing it once lets the step store it without loading it again.
struct Listed {
  float* row;  ///< Null past the end of a list.
  float count;
  float positives;  ///< How many of those times it is a positive target.
  float share;      ///< Of its change, which a racing warp adds.
};

/// In shared memory.
struct Lists {
  Listed inputs[warp_threads];
  Listed targets[step_targets];
  float pushes[step_inputs * step_targets];  ///< By input, and then by target.
  bool racing;
};

/// The inputs that are loaded together. Their products with the targets fill a warp.
inline constexpr int inputs_at_once = warp_threads / step_targets;

/// Gives lane i the sum, over all lanes, of `values[i % Count]`. Each exchange halves the values that a lane holds.
template <int Count>
__device__ float sum_across_lanes(float (&values)[Count]) {
#pragma unroll
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    if (distance >= Count) continue;
    const bool upper = (lane() & distance) != 0;
#pragma unroll
    for (int i = 0; i < Count / 2; ++i) {
      if (i >= distance) continue;
      const float low = values[i];
      const float high = values[i + distance];
      values[i] = (upper ? high : low) + __shfl_xor_sync(all_lanes, upper ? low : high, distance);
    }
  }
#pragma unroll
  for (int distance = Count; distance < warp_threads; distance *= 2) {
    values[0] += __shfl_xor_sync(all_lanes, values[0], distance);
  }
  return values[0];
}

/// For the target whose number is this lane's, modulo `step_targets`.
__device__ inline float push_for(const Lists& lists, float product, float rate) {
  const Listed& target = lists.targets[lane() % step_targets];
  if (target.row == nullptr) return 0;
  return rate * (target.positives - __fdividef(target.count, 1 + __expf(-product)));
}

/// One panel of `Count` listed rows.
template <int Count>
struct Slices {
  Slice of[Count];

  __device__ void load(const Panel& panel, const Listed* listed) {
#pragma unroll
    for (int i = 0; i < Count; ++i) of[i] = panel.load(listed[i].row);
  }

  /// What the pushes for these rows are added to.
  [[nodiscard]] __device__ Slices start(bool racing) const { return racing ? Slices{} : *this; }

  /// Writes what `start` has become.
  __device__ void finish(const Panel& panel, const Listed* listed, bool racing) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (racing) {
        panel.add_atomically(listed[i].share, of[i], listed[i].row);
      } else {
        panel.store(of[i], listed[i].row);
      }
    }
  }
};

using Targets = Slices<step_targets>;
using Inputs = Slices<inputs_at_once>;

/// Adds the pushes of one input to `trained`, and those of the targets, as they were, to `input_sum`.
__device__ inline void exchange_pushes(const float* pushes, Slice input, const Targets& targets, Slice& input_sum,
                                       Targets& trained) {
#pragma unroll
  for (int t = 0; t < step_targets; ++t) {
    input_sum.add(pushes[t], targets.of[t]);
    trained.of[t].add(pushes[t], input);
  }
}

/// Trains each of the first `count` listed inputs against every listed target.
__device__ inline void step_each_input(Lists& lists, int count, std::int64_t width, float rate) {
  Targets targets{};
  float* own_pushes = lists.pushes + lane();  // they hold the products first
  for (int first = 0; first < count; first += inputs_at_once) own_pushes[first * step_targets] = 0;
  for_each_panel(width, [&](const Panel& panel) {
    targets.load(panel, lists.targets);
#pragma unroll 1
    for (int first = 0; first < count; first += inputs_at_once) {
      Inputs inputs;
      inputs.load(panel, lists.inputs + first);
      float products[warp_threads];
#pragma unroll
      for (int i = 0; i < warp_threads; ++i)
        products[i] = inputs.of[i / step_targets].dot(targets.of[i % step_targets]);
      own_pushes[first * step_targets] += sum_across_lanes(products);
    }
  });
  for (int first = 0; first < count; first += inputs_at_once) {
    float& push = own_pushes[first * step_targets];
    push = push_for(lists, push, rate) * lists.inputs[first + lane() / step_targets].count;
  }
  __syncwarp();

  for_each_panel(width, [&](const Panel& panel) {
    if (width > Panel::width) targets.load(panel, lists.targets);
    const bool racing = lists.racing;
    Targets trained = targets.start(racing);
#pragma unroll 1
    for (int first = 0; first < count; first += inputs_at_once) {
      Inputs inputs;
      inputs.load(panel, lists.inputs + first);
      Inputs pushed = inputs.start(racing);
#pragma unroll
      for (int i = 0; i < inputs_at_once; ++i) {
        exchange_pushes(lists.pushes + (first + i) * step_targets, inputs.of[i], targets, pushed.of[i], trained);
      }
      pushed.finish(panel, lists.inputs + first, racing);
    }
    trained.finish(panel, lists.targets, racing);
  });
}

/// Trains the mean of `count` inputs against every listed target. `for_each_few(visit)` lists the inputs, and calls
/// `visit` with the start of each `inputs_at_once` of them.
template <class ForEachFew>
__device__ void step_mean_of_inputs(Lists& lists, int count, std::int64_t width, float rate, ForEachFew for_each_few) {
  const float scale = 1 / static_cast<float>(count);
  Targets targets{};
  Slice mean{};
  const auto load = [&](const Panel& panel) {
    targets.load(panel, lists.targets);
    mean = {};
    for_each_few([&](const Listed* listed) {
      Inputs inputs;
      inputs.load(panel, listed);
#pragma unroll
      for (int i = 0; i < inputs_at_once; ++i) mean.add(listed[i].count * scale, inputs.of[i]);
    });
  };

  float products[step_targets] = {};
  for_each_panel(width, [&](const Panel& panel) {
    load(panel);
#pragma unroll
    for (int t = 0; t < step_targets; ++t) products[t] += mean.dot(targets.of[t]);
  });
  lists.pushes[lane()] = push_for(lists, sum_across_lanes(products), rate);
  __syncwarp();

  for_each_panel(width, [&](const Panel& panel) {
    if (width > Panel::width) load(panel);
    Slice error{};
    const bool racing = lists.racing;
    Targets trained = targets.start(racing);
    exchange_pushes(lists.pushes, mean, targets, error, trained);
    trained.finish(panel, lists.targets, racing);
    for_each_few([&](const Listed* listed) {
      Inputs pushed{};
      if (!racing) pushed.load(panel, listed);
#pragma unroll
      for (int i = 0; i < inputs_at_once; ++i) pushed.of[i].add(listed[i].count, error);
      pushed.finish(panel, listed, racing);
    });
  });
}

}  // namespace sheaf::cuda::word2vec
