// ND4J's hierarchical softmax step, skip-gram and CBOW. One team runs an item. Each thread keeps to its own columns of
// every row, so the threads share nothing but sums.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/helpers/nd4j/rules.hpp"

namespace sheaf::cuda {

/// One thread's columns of rows of one width.
class OwnColumns {
 public:
  __device__ OwnColumns(Team team, std::int64_t width) : team_(team), width_(width) {}

  template <class Visit>
  __device__ void for_each(Visit visit) const {
    for (std::int64_t j = team_.rank(); j < width_; j += team_.size()) visit(j);
  }

  /// `gradient_of` takes the product of the input and the weights.
  template <class T, class GradientOf>
  __device__ void step(const T* input, T* weights, T* error, bool infers, GradientOf gradient_of) const {
    T dot = 0;
    for_each([&](std::int64_t j) { dot = fma(input[j], weights[j], dot); });
    const plugin::nd4j::Gradient<T> gradient = gradient_of(team_.sum(dot));
    if (!gradient.taken) return;
    for_each([&](std::int64_t j) {
      const T old = weights[j];
      error[j] = fma(gradient.g, old, error[j]);
      if (!infers) weights[j] = fma(gradient.g, input[j], old);
    });
  }

 private:
  Team team_;
  std::int64_t width_;
};

template <class T>
struct Nd4jStep {
  static constexpr Family family = Family::training;

  plugin::nd4j::Step<T> item;
  Real<T> alpha;

  __device__ void run(const Step& step) const {
    OwnColumns(step.team(), item.width)
        .step(global(item.input), global(item.weights), global(item.error), item.infers,
              [&](T dot) { return item.sigmoid.softmax(dot, item.code, Step::value(alpha)); });
  }
};

template <class T>
struct Nd4jSample {
  static constexpr Family family = Family::training;

  plugin::nd4j::Sample<T> item;
  Real<T> alpha;
  Stored<std::int64_t> context;
  Stored<std::int64_t> points;
  bool in_shared;  ///< The input and the error are in shared memory, or else in `scratch`.
  Scratch<T> scratch;

  __device__ void run(const Step& step) const {
    const OwnColumns columns(step.team(), item.width);
    T* input = in_shared ? step.shared<T>() : step.data(scratch);
    T* error = input + item.width;
    const std::int64_t* rows = step.data(context);

    columns.for_each([&](std::int64_t j) {
      T sum = 0;
      for (int i = 0; i < item.context_length; ++i) sum += row(item.syn0, rows[i])[j];
      if (item.infers()) sum += global(item.inference)[j];
      input[j] = sum / static_cast<T>(item.input_count());
      error[j] = 0;
    });
    take_steps(step, columns, input, error);
    columns.for_each([&](std::int64_t j) {
      if (item.infers()) {
        global(item.inference)[j] += error[j];
      } else {
        for (int i = item.first_trained; i < item.context_length; ++i) row(item.syn0, rows[i])[j] += error[j];
      }
    });
  }

  __device__ void take_steps(const Step& step, const OwnColumns& columns, const T* input, T* error) const {
    const T rate = Step::value(alpha);
    const bool infers = item.infers();
    for (int i = 0; i < item.path_length; ++i) {
      columns.step(input, row(item.syn1, step.data(points)[i]), error, infers,
                   [&](T dot) { return item.sigmoid.softmax(dot, item.code(i), rate); });
    }
    if (item.negative_rounds == 0) return;
    plugin::nd4j::Draws<T> draws = item.draws;
    for (std::int64_t round = 0; round <= item.negative_rounds; ++round) {
      // The team must agree on the row, even if an unordered item is writing the table of negatives.
      const std::int64_t word = round == 0 ? item.positive_row : step.team().broadcast(draws.next(), 0);
      if (round > 0 && word == item.positive_row) continue;
      columns.step(input, row(item.syn1_neg, word), error, infers,
                   [&](T dot) { return item.sigmoid.negative(dot, round == 0, rate); });
    }
  }

  [[nodiscard]] __device__ T* row(T* table, std::int64_t number) const { return global(table) + number * item.width; }
};

struct Nd4jOps {
  /// A warp takes rows of up to 512 elements.
  static Work work_on(std::int64_t rows, std::int64_t width) {
    const int threads =
        width <= 16 * warp_threads ? team_for(std::min<std::int64_t>(width, warp_threads)) : block_threads;
    const auto per_thread = static_cast<double>(divide_up(width, threads));
    return {.threads = threads,
            .time = static_cast<double>(rows) * (2 * cost::of_trip + 16 * cost::of_instruction * per_thread)};
  }

  template <class T>
  static void encode_step(const plugin::Arguments<schema::AggregateHs>& op, Recorder& recorder) {
    const plugin::nd4j::Step<T> step(op);
    if (step.width > 0) recorder.add(Nd4jStep<T>{step, recorder.real<T>(step.alpha)}, work_on(1, step.width));
  }

  template <class T>
  static void encode_sample(const plugin::Arguments<schema::AggregateCbow>& op, Recorder& recorder) {
    const plugin::nd4j::Sample<T> sample(op);
    if (!sample.has_effect()) return;
    const std::uint64_t bytes = 2 * sample.width * sizeof(T);
    const bool in_shared = bytes <= max_shared_bytes;
    Work work = work_on(sample.step_count() + 1, sample.width);
    if (in_shared) work.shared_bytes = static_cast<int>(bytes);
    recorder.add(Nd4jSample<T>{.item = sample,
                               .alpha = recorder.real<T>(sample.alpha),
                               .context = recorder.store<std::int64_t>(op.context),
                               .points = recorder.store<std::int64_t>(op.points),
                               .in_shared = in_shared,
                               .scratch = recorder.scratch<T>(in_shared ? 0 : 2 * sample.width)},
                 work);
  }

  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    if (item.op() == SHEAF_OP_AGGREGATE_HS)
      return encode_step<T>(plugin::arguments<schema::AggregateHs>(item), recorder);
    encode_sample<T>(plugin::arguments<schema::AggregateCbow>(item), recorder);
  }

  static constexpr auto ops =
      typed_ops<f32_f64, Nd4jOps>(SHEAF_OP_AGGREGATE_HS, SHEAF_OP_AGGREGATE_SKIPGRAM, SHEAF_OP_AGGREGATE_CBOW);
};

}  // namespace sheaf::cuda
