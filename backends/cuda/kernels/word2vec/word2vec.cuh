// Skip-gram and CBOW. A warp runs one stream. With several, each round is two steps: the streams train copies of the
// rows that they meet, and then each row is merged for the first stream that has a copy of it.
//
// A merge would overwrite what other items have learned. So if an item races with others, its streams race too, and
// train the tables themselves.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/core/recorder.hpp"
#include "kernels/word2vec/walk.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {
namespace word2vec {

/// What the steps of an item share.
struct Training {
  Job job;
  FailureSlot failure;
  bool racing;
  Counters holders;  ///< If it is.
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
    if (i == team.least(i)) step.fail(failure, {failure_of(job.fault_at(i), i).code, i});
    return false;
  }

  [[nodiscard]] __device__ RowCopies copies_of(const Step& step, int stream) const {
    return {job.streams > 1 ? step.data(copies) : nullptr, layout, stream};
  }
};

/// Comes before several streams.
struct CheckTokens {
  static constexpr Family family = Family::training;

  Stored<Training> stored;

  __device__ void run(const Step& step) const {
    const Training& training = *step.data(stored);
    const bool good = training.check_tokens(step);
    if (step.team().rank() == 0) *step.data(training.tokens_good) = good;
  }
};

/// One round of streams that train copies, or else a whole item. It has a part for each stream.
struct Train {
  static constexpr Family family = Family::training;

  Stored<Training> stored;
  std::int64_t first_token;

  __device__ void run(const Step& step) const {
    const Training& training = *step.data(stored);
    const Job& job = training.job;
    const RowCopies copies = training.copies_of(step, step.part());
    const bool checked = job.streams > 1 || step.parts() > 1;
    if (!(checked ? *step.data(training.tokens_good) : training.check_tokens(step))) return;
    const std::int64_t begin = first_token + step.part() * round_tokens;
    std::int64_t end = job.token_count;
    if (job.streams > 1) {
      copies.clear();
      end = min(end, begin + round_tokens);
    }
    if (job.width == 0) return;
    const RowHolders holders(training.racing ? step.data(training.holders) : nullptr);
    Walk(job, copies, holders, *step.shared<Walk::Shared>()).train(begin, end, step.parts() * round_tokens);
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

/// In the result, `job.streams` counts only streams that train copies.
inline Training training_of(const plugin::Item& item, Job job, Recorder& recorder) {
  Training training{};
  training.failure = recorder.failure_slot(item);
  const int streams = job.busy_streams();
  if (job.streams > 1) training.tokens_good = recorder.scratch<bool>(1);
  if (TableRaces& races = recorder.races(); races.involve(item)) {
    if (!races.holders) races.holders = recorder.counters(RowHolders::counter_count);
    training.racing = true;
    training.holders = *races.holders;
    job.streams = 1;
  } else if (job.streams > 1) {
    training.layout = CopyLayout::of(job);
    training.copies = recorder.scratch<std::uint32_t>(streams * training.layout.words());
  }
  training.job = job;
  return training;
}

inline void encode(const plugin::Item& item, Recorder& recorder) {
  const Job job = Job::of(item);
  if (job.token_count == 0) return;
  const Training training = training_of(item, job, recorder);
  const auto stored = recorder.store<Training>(std::span<const Training>(&training, 1));

  const int streams = job.busy_streams();
  const std::int64_t steps = divide_up(job.slots, step_targets) * (job.method == Method::by_pair ? job.window + 1 : 1);
  const double token_time =
      cost::of_trip * static_cast<double>(1 + steps * (1 + 4 * divide_up(job.width, Panel::width)));
  const auto tokens = static_cast<double>(job.token_count);
  const int shared_bytes = Walk::shared_bytes(job);
  const bool in_rounds = training.job.streams > 1;
  if (in_rounds || streams > 1) {
    recorder.add(CheckTokens{stored}, {.threads = block_threads, .time = cost::of_trip * (1 + tokens / block_threads)});
  }
  if (!in_rounds) {
    return recorder.add(Train{stored, 0},
                        {.parts = streams, .shared_bytes = shared_bytes, .time = tokens * token_time / streams});
  }

  const double round_time = round_tokens * token_time;
  for (std::int64_t first = 0; first < job.token_count; first += job.streams * round_tokens) {
    recorder.add(Train{stored, first}, {.parts = streams, .shared_bytes = shared_bytes, .time = round_time});
    recorder.add(Merge{stored},
                 {.parts = streams * Merge::parts_per_stream, .time = round_time / Merge::parts_per_stream});
  }
}

}  // namespace word2vec

struct Word2vecOps {
  static constexpr KernelOp ops[] = {{plugin::supported_op(SHEAF_OP_SKIP_GRAM, {DataType::f32}), word2vec::encode},
                                     {plugin::supported_op(SHEAF_OP_CBOW, {DataType::f32}), word2vec::encode}};
};

}  // namespace sheaf::cuda
