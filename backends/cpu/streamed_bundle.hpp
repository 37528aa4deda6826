// Groups of a plan that runs once, which are recorded only as they run.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <utility>

#include "bundle_walker.hpp"
#include "record.hpp"

namespace sheaf::cpu {

/// Records serve a replay, and writing them to fresh memory can cost as much as small items do. So here each thread
/// records a few KB, runs them, and records the next in their place. It stays where it was made.
class StreamedBundle {
 public:
  /// True if the records of a few chains are sure to fit a small buffer, and there are chains enough to repay the
  /// lanes, and to keep all threads busy whatever they cost.
  static bool suits(std::span<const plugin::Group> groups, int threads);

  /// The batch's arrays must outlive it. There is a buffer for each thread that will run it, and it makes those long
  /// enough, so that a run allocates nothing. All of a plan's bundles share them.
  StreamedBundle(const sheaf_batch& batch, std::span<const plugin::Group> groups, std::span<const OpEncoders> encoders,
                 std::span<plugin::FlatArray<std::byte>> buffers);

  /// Calls `run_records(records)` for spans of bytes that hold records, side by side.
  template <class RunRecords>
  void run(Threads& threads, std::span<plugin::FlatArray<std::byte>> buffers, const RunRecords& run_records) {
    const std::int64_t blocks = (chain_count_ + chains_per_block - 1) / chains_per_block;
    threads.for_ranges_in_turn(blocks, [&](std::int64_t begin, std::int64_t end) {
      const std::size_t place = Threads::place() % lanes_.size();
      Lane& lane = lanes_[place];
      plugin::Range chains{static_cast<std::uint32_t>(begin * chains_per_block),
                           static_cast<std::uint32_t>(std::min(end * chains_per_block, chain_count_))};
      std::swap(lane.recorder.stream(), buffers[place]);
      while (chains.size() != 0) run_records(lane.record_next(chains));
      std::swap(lane.recorder.stream(), buffers[place]);
    });
  }

 private:
  static constexpr std::int64_t chains_per_block = 16;

  /// What one thread uses.
  struct alignas(128) Lane {
    Lane(const plugin::Batch& batch, Scratch& scratch, std::span<const plugin::Group> groups,
         std::span<const OpEncoders> encoders)
        : recorder(batch, scratch), walker(groups, encoders) {}

    /// Takes some chains off the front of the range.
    std::span<std::byte> record_next(plugin::Range& chains);

    Recorder recorder;
    BundleWalker walker;
  };

  sheaf_batch arrays_;
  plugin::Batch batch_{arrays_};
  Scratch unused_scratch_;  // no op that takes groups reserves any
  std::int64_t chain_count_;
  std::deque<Lane> lanes_;
};

}  // namespace sheaf::cpu
