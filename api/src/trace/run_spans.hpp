// What a plugin tells of one run: which op each thread ran, and when.
//
// Neighbouring spans of one op become one. A run keeps a bounded number of them, and for the rest of it each thread has
// only its time in each op.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

#include "trace/events.hpp"

namespace sheaf::detail {

struct OpSpan {
  TimeSpan time;
  std::string_view op;  ///< It lives as long as the run's plan.
  std::size_t item;     ///< The first, in the program's count.
  std::uint32_t level;
};

struct ThreadSpans {
  std::vector<OpSpan> kept;

  // Those that came after the run's bound.
  std::uint64_t left_out = 0;
  TimeSpan left_out_time;
  std::map<std::string_view, std::uint64_t> left_out_by_op;  ///< In nanoseconds.
};

class RunSpans {
 public:
  static constexpr std::size_t most_kept = 10'000;

  /// Any thread may call it.
  void add(std::uint32_t thread, const OpSpan& span) noexcept;

  // These are for when the run has finished.
  [[nodiscard]] std::map<std::uint32_t, ThreadSpans> take_threads();
  /// The spans that the host had no memory for.
  [[nodiscard]] std::uint64_t lost() const { return lost_; }

  [[nodiscard]] std::uint64_t submitted() const { return submitted_; }

 private:
  /// Threads have different ones, so that they do not wait for each other.
  struct alignas(128) Shard {
    std::mutex mutex;
    std::map<std::uint32_t, ThreadSpans> threads;
  };

  void add_to(ThreadSpans& spans, const OpSpan& span);

  std::array<Shard, 32> shards_;
  std::atomic<std::size_t> offered_ = 0;
  std::atomic<std::uint64_t> lost_ = 0;
  std::uint64_t submitted_ = trace_clock();
};

}  // namespace sheaf::detail
