// Skip-gram and CBOW. A warp runs one stream. With several, each round is two steps: the streams train copies of the
// rows that they meet, and then each row is merged for the first stream that has a copy of it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/recorder.hpp"
#include "kernels/word2vec_walk.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {
namespace word2vec {

/// What the steps of an item share.
struct Training {
  Job job;
  FailureSlot failure;
  // For several streams.
  CopyLayout layout;
  Scratch<std::uint32_t> copies;
  Scratch<bool> tokens_good;

  /// Reports the first bad token, if there is one.
  [[nodiscard]] __device__ bool check_tokens(const Step& step) const {
    using plugin::word2vec::Fault;
    const Team team = step.team();
    std::int64_t i = team.rank();
    while (i < job.token_count && job.fault_at(i) == Fault::no_fault) i += team.size();
    if (!team.any(i < job.token_count)) return true;
    if (i == team.least(i)) step.fail(failure, {failure_of(job.fault_at(i), i).code, i, {}});
    return false;
  }

  [[nodiscard]] __device__ RowCopies copies_of(const Step& step, int stream) const {
    return {job.streams > 1 ? step.data(copies) : nullptr, layout, stream};
  }
};

/// Comes before the rounds of several streams.
struct CheckTokens {
  static constexpr Family family = Family::training;

  Stored<Training> stored;

  __device__ void run(const Step& step) const {
    const Training& training = *step.data(stored);
    const bool good = training.check_tokens(step);
    if (step.team().rank() == 0) *step.data(training.tokens_good) = good;
  }
};

/// A whole item of one stream, or else one round, with a part for each stream.
struct Train {
  static constexpr Family family = Family::training;

  Stored<Training> stored;
  std::int64_t first_token;

  __device__ void run(const Step& step) const {
    const Training& training = *step.data(stored);
    const Job& job = training.job;
    const RowCopies copies = training.copies_of(step, step.part());
    std::int64_t begin = first_token + step.part() * round_tokens;
    std::int64_t end = job.token_count;
    if (job.streams > 1) {
      if (!*step.data(training.tokens_good)) return;
      copies.clear();
      end = min(end, begin + round_tokens);
    } else if (!training.check_tokens(step)) {
      return;
    }
    if (job.width == 0) return;
    Walk walk(job, copies, *step.shared<Walk::Shared>());
    for (; begin < end; begin += round_tokens) walk.train_block(begin, min(end, begin + round_tokens));
  }
};

struct Merge {
  static constexpr Family family = Family::training;
  static constexpr int parts_per_stream = 16;

  Stored<Training> stored;

  __device__ void run(const Step& step) const {
    const Training& training = *step.data(stored);
    if (!*step.data(training.tokens_good)) return;
    const int stream = step.part() / parts_per_stream;
    const bool lane_has_stream = lane() < step.parts() / parts_per_stream;
    const RowCopies own = training.copies_of(step, stream);
    for (std::uint32_t slot = step.part() % parts_per_stream; slot < own.size(); slot += parts_per_stream) {
      const std::uint32_t key = own.keys()[slot];
      const float* copy = lane_has_stream ? training.copies_of(step, lane()).find(key) : nullptr;
      const unsigned holders = __ballot_sync(all_lanes, static_cast<int>(copy != nullptr));
      if (__ffs(holders) - 1 == stream) merge_copies(training.job.row_of(key), copy, holders, training.job.width);
    }
  }
};

inline void encode(const plugin::Item& item, Recorder& recorder) {
  const Job job = Job::of(item);
  if (job.token_count == 0) return;
  Training training{.job = job, .failure = recorder.failure_slot(item), .layout = {}, .copies = {}, .tokens_good = {}};
  const int streams = job.busy_streams();
  if (job.streams > 1) {
    training.layout = CopyLayout::of(job);
    training.copies = recorder.scratch<std::uint32_t>(streams * training.layout.words());
    training.tokens_good = recorder.scratch<bool>(1);
  }
  const auto stored = recorder.store<Training>(std::span<const Training>(&training, 1));

  const std::int64_t steps = divide_up(job.slots, step_targets) * (job.method == Method::by_pair ? job.window + 1 : 1);
  const double token_time =
      cost::of_trip * static_cast<double>(1 + steps * (1 + 4 * divide_up(job.width, Panel::width)));
  const auto tokens = static_cast<double>(job.token_count);
  const int shared_bytes = Walk::shared_bytes(job);
  if (job.streams == 1)
    return recorder.add(Train{stored, 0}, {.shared_bytes = shared_bytes, .time = tokens * token_time});

  const double round_time = round_tokens * token_time;
  recorder.add(CheckTokens{stored}, {.threads = block_threads, .time = cost::of_trip * (1 + tokens / block_threads)});
  for (std::int64_t first = 0; first < job.token_count; first += job.streams * round_tokens) {
    recorder.add(Train{stored, first}, {.parts = streams, .shared_bytes = shared_bytes, .time = round_time});
    recorder.add(Merge{stored},
                 {.parts = streams * Merge::parts_per_stream, .time = round_time / Merge::parts_per_stream});
  }
}

}  // namespace word2vec

struct Word2vecOps {
  using Kernels = List<word2vec::CheckTokens, word2vec::Train, word2vec::Merge>;

  static constexpr Op ops[] = {{plugin::supported_op(SHEAF_OP_SKIP_GRAM, {DataType::f32}), word2vec::encode},
                               {plugin::supported_op(SHEAF_OP_CBOW, {DataType::f32}), word2vec::encode}};
};

}  // namespace sheaf::cuda
