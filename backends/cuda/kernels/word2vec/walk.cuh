// One warp's walk over tokens. Its lanes make the draws side by side, and then take each step together.
#pragma once

#include <cstdint>

#include "kernels/word2vec/steps.cuh"

namespace sheaf::cuda::word2vec {

using plugin::word2vec::Course;
using plugin::word2vec::Method;
using plugin::word2vec::none;
using plugin::word2vec::round_tokens;
using plugin::word2vec::Target;
using plugin::word2vec::TokenDraws;

class Walk {
 public:
  /// The start of the warp's shared memory. The kept words of a block follow, with a window of them on either side.
  struct Shared {
    Lists lists;
    std::uint8_t offsets[round_tokens];  ///< Of the kept tokens, in the block.
  };
  static_assert(round_tokens <= 256);

  static int shared_bytes(const Job& job) {
    return static_cast<int>(sizeof(Shared) + (round_tokens + 2 * job.window) * sizeof(std::int32_t));
  }

  /// `copies` is used only with several streams.
  __device__ Walk(const Job& job, const RowCopies& copies, RowHolders holders, Shared& shared)
      : job_(job),
        course_(job),
        copies_(copies),
        holders_(holders),
        shared_(shared),
        words_(reinterpret_cast<std::int32_t*>(&shared + 1) + job.window) {}

  /// Trains the blocks of `round_tokens` that start `stride` apart, from `begin` up to `end`.
  __device__ void train(std::int64_t begin, std::int64_t end, int stride) {
    Lists& lists = shared_.lists;
    lists.inputs[lane()] = {};
    if (lane() < step_targets) lists.targets[lane()] = {};
    if (lane() == 0) lists.racing = holders_.racing();
    for (; begin < end; begin += stride) train_block(begin, min(end, begin + round_tokens));
    holders_.release(lists.inputs[lane()].row);
    if (lane() < step_targets) holders_.release(lists.targets[lane()].row);
  }

 private:
  struct Window {
    const std::int32_t* centre;
    int left;  ///< Of the inputs.
    int inputs;
    TokenDraws draws;
    float rate;

    [[nodiscard]] __device__ std::int32_t input(int k) const { return centre[k - left + (k < left ? 0 : 1)]; }
  };

  /// Trains the tokens from `begin` up to `end`, which are at most `round_tokens`. Their windows may reach outside.
  __device__ void train_block(std::int64_t begin, std::int64_t end) {
    __syncwarp();
    bool any_word = false;
    const int count =
        gather(begin, end - begin, 1, round_tokens, [&](int place, std::int32_t word, std::int64_t offset) {
          words_[place] = word;
          shared_.offsets[place] = static_cast<std::uint8_t>(offset);
          any_word |= word != none;
        });
    if (!Team(warp_threads).any(any_word)) return;
    const int before = gather(begin - 1, begin, -1, job_.window,
                              [&](int place, std::int32_t word, std::int64_t) { words_[-1 - place] = word; });
    const int after = gather(end, job_.token_count - end, 1, job_.window,
                             [&](int place, std::int32_t word, std::int64_t) { words_[count + place] = word; });
    __syncwarp();
    for (int centre = 0; centre < count; ++centre) {
      if (words_[centre] == none) continue;
      const std::int64_t i = begin + shared_.offsets[centre];
      const TokenDraws draws = course_.draws_at(i);
      const int reach = draws.reach(job_.window);
      const int left = words_in_sentence(centre, -1, min(reach, centre + before));
      const int right = words_in_sentence(centre, 1, min(reach, count + after - 1 - centre));
      train_window({words_ + centre, left, left + right, draws, course_.rate_at(i)});
    }
  }

  /// Looks at `length` tokens, going one way from `first`. For each of the first `most` that are kept, one lane calls
  /// `take(place, word, offset)`. Returns how many.
  template <class Take>
  [[nodiscard]] __device__ int gather(std::int64_t first, std::int64_t length, int direction, int most,
                                      Take take) const {
    int count = 0;
    for (std::int64_t done = 0; done < length && count < most; done += warp_threads) {
      const std::int64_t offset = done + lane();
      const std::int64_t i = first + direction * offset;
      const std::int32_t word = offset < length ? job_.word_at(i) : none;
      const bool kept = offset < length && job_.keeps(word, course_.draws_at(i));
      const unsigned keeping = __ballot_sync(all_lanes, static_cast<int>(kept));
      const int place = count + rank_among(keeping);
      if (kept && place < most) take(place, word, offset);
      count += __popc(keeping);
    }
    return min(count, most);
  }

  /// How many of the next `most` words, going one way from the centre, come before an end of the sentence.
  [[nodiscard]] __device__ int words_in_sentence(int centre, int direction, int most) const {
    for (int done = 0; done < most; done += warp_threads) {
      const int k = done + lane();
      const unsigned ends =
          __ballot_sync(all_lanes, static_cast<int>(k < most && words_[centre + direction * (k + 1)] == none));
      if (ends != 0) return done + __ffs(ends) - 1;
    }
    return most;
  }

  __device__ void train_window(const Window& window) const {
    const Method method = job_.method;
    int together = method == Method::by_pair ? 1 : step_inputs;
    if (method == Method::mean_of_window) together = window.inputs;
    for (int first = 0; first < window.inputs; first += together) {
      const int count = min(together, window.inputs - first);
      const int listed = list_inputs(window, first, count);
      for (int slot = 0; slot < job_.slots;) {
        slot = list_targets(window, method == Method::by_pair ? first : 0, slot);
        if (shared_.lists.targets[0].row == nullptr) continue;
        if (method == Method::by_window) {
          step_each_input(shared_.lists, listed, job_.width, window.rate);
        } else {
          train_mean(window, first, count, listed);
        }
      }
    }
  }

  /// The `listed` inputs stay so, unless there are more than the list holds.
  __device__ void train_mean(const Window& window, int first, int count, int listed) const {
    step_mean_of_inputs(shared_.lists, count, job_.width, window.rate, [&](auto visit) {
      for (int done = 0; done < count; done += warp_threads) {
        if (count > warp_threads) listed = list_inputs(window, first + done, count - done);
#pragma unroll 1
        for (int k = 0; k < listed; k += inputs_at_once) visit(shared_.lists.inputs + k);
      }
    });
  }

  /// Takes at most one for each lane. Returns how many differ.
  [[nodiscard]] __device__ int list_inputs(const Window& window, int first, int count) const {
    const std::uint32_t key = lane() < count ? Job::input_key(window.input(first + lane())) : Job::no_key;
    return list(key, false, shared_.lists.inputs, warp_threads);
  }

  /// Lists the targets of the step that starts at slot `first`, and returns where the next one starts.
  [[nodiscard]] __device__ int list_targets(const Window& window, int pair, int first) const {
    const int slot = first + lane();
    const bool has_slot = lane() < step_targets && slot < job_.slots;
    Target target{none, false};
    unsigned path_ends = 0;
    if (job_.hierarchical()) {
      if (has_slot) target = job_.node_target(*window.centre, slot);
      path_ends = __ballot_sync(all_lanes, static_cast<int>(has_slot && target.row == none));
      if (rank_among(path_ends) != 0) target.row = none;
    } else if (has_slot) {
      target = job_.sampled_target(*window.centre, window.draws, pair, slot);
    }
    const std::uint32_t key = target.row == none ? Job::no_key : Job::output_key(target.row);
    (void)list(key, target.positive, shared_.lists.targets, step_targets);
    return path_ends != 0 ? job_.slots : first + step_targets;
  }

  /// Lists the lanes' rows, each once, and fills the rest of the list with null ones. Returns how many differ. The
  /// warp holds a row for as long as it is listed.
  [[nodiscard]] __device__ int list(std::uint32_t key, bool positive, Listed* to, int capacity) const {
    const unsigned same = __match_any_sync(all_lanes, key);
    const unsigned positives = __ballot_sync(all_lanes, static_cast<int>(positive));
    const bool leads = key != Job::no_key && rank_among(same) == 0;
    const unsigned leaders = __ballot_sync(all_lanes, static_cast<int>(leads));
    float* row = leads ? job_.row_of(key) : nullptr;
    if (job_.streams > 1) row = copies_.copy_of(job_, leads ? key : Job::no_key);
    if (lane() < capacity) holders_.release(to[lane()].row);
    __syncwarp();
    if (leads) {
      to[rank_among(leaders)] = {row, static_cast<float>(__popc(same)), static_cast<float>(__popc(same & positives)),
                                 holders_.hold(row)};
    }
    if (lane() >= __popc(leaders) && lane() < capacity) to[lane()] = {};
    __syncwarp();
    return __popc(leaders);
  }

  const Job& job_;
  Course course_;
  RowCopies copies_;
  RowHolders holders_;
  Shared& shared_;
  std::int32_t* words_;  // the first of the block
};

}  // namespace sheaf::cuda::word2vec
