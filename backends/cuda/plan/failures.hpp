// How the failures of items reach the host.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/recorder.hpp"
#include "runtime/context.hpp"

namespace sheaf::cuda {

/// Pinned memory, from which pending runs take their logs in turn. Kernels write to it directly, so a run in which no
/// item fails costs no copy, and the host reads one word.
///
/// Runs start one at a time and are reported in the same order, perhaps on another thread.
class FailureRing {
 public:
  /// Makes room for at least two logs with that many slots.
  FailureRing(Context& context, std::size_t slots);

  [[nodiscard]] bool suits(std::size_t slots) const { return 2 * (slots + 1) <= capacity_; }

  /// The log for the next run. If pending runs fill the ring, this waits for them.
  [[nodiscard]] FailureLog next_log(std::size_t slots);

  /// Says that the run with the log from `next_log` is in the queue.
  void note_started(std::size_t slots, std::uint64_t ticket) noexcept;

  /// Passes on the failures of the oldest run, which has finished, and frees its log.
  void report_oldest(std::span<const FallibleItems> items, std::size_t slots,
                     const plugin::Submission& submission) noexcept;

 private:
  /// Positions only grow. A log that would cross the end of the ring starts at its beginning.
  [[nodiscard]] std::uint64_t end_of_log(std::uint64_t position, std::size_t slots) const noexcept;
  [[nodiscard]] FailureLog log_before(std::uint64_t end, std::size_t slots) const noexcept;

  StreamQueue& queue_;
  std::size_t capacity_;
  Memory memory_;
  std::uint64_t started_ = 0;
  std::uint64_t last_ticket_ = 0;
  std::atomic<std::uint64_t> reported_ = 0;
};

}  // namespace sheaf::cuda
