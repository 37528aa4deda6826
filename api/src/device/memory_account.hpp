// How many bytes a backend's buffers hold, and how many they may.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>

namespace sheaf::detail {

/// What one allocation counts as.
struct Charge {
  std::uint64_t bytes = 0;     ///< As asked for.
  std::uint64_t overhead = 0;  ///< Its records and its rounding, which outweigh the bytes of a tiny buffer.
};

/// Thread-safe. Bytes are reserved before the plugin is asked for them, so that threads cannot pass the limit together,
/// and are live only once it has given them, so that a failed request never shows in the peak.
class MemoryAccount {
 public:
  static constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();
  /// This much overhead is not counted, so that a few buffers can fill the limit exactly.
  static constexpr std::uint64_t free_overhead = 256U << 10U;

  [[nodiscard]] std::uint64_t live() const { return live_; }
  [[nodiscard]] std::uint64_t peak() const { return peak_; }
  [[nodiscard]] std::uint64_t limit() const { return limit_; }
  [[nodiscard]] std::uint64_t overhead() const { return room_under(gross_, reserved_); }
  /// What the limit has left.
  [[nodiscard]] std::uint64_t room() const {
    return std::min(room_without_overhead(), room_under(gross_limit(), gross_));
  }
  [[nodiscard]] std::uint64_t room_without_overhead() const { return room_under(limit_, reserved_); }

  void set_limit(std::uint64_t bytes) { limit_ = bytes; }

  void reset_peak() {
    peak_ = 0;
    raise_peak(live_);
  }

  /// False if the limit has no room. Otherwise `commit` or `cancel` follows.
  [[nodiscard]] bool reserve(const Charge& charge) {
    if (!add_within(reserved_, charge.bytes, limit_)) return false;
    if (add_within(gross_, charge.bytes + charge.overhead, gross_limit())) return true;
    reserved_ -= charge.bytes;
    return false;
  }

  void commit(const Charge& charge) { raise_peak(live_ += charge.bytes); }

  void cancel(const Charge& charge) {
    gross_ -= charge.bytes + charge.overhead;
    reserved_ -= charge.bytes;
  }

  /// Undoes `reserve` and `commit`.
  void release(const Charge& charge) {
    live_ -= charge.bytes;
    cancel(charge);
  }

 private:
  static std::uint64_t room_under(std::uint64_t limit, std::uint64_t used) { return std::max(limit, used) - used; }

  static bool add_within(std::atomic<std::uint64_t>& total, std::uint64_t bytes, std::uint64_t limit) {
    std::uint64_t before = total;
    while (bytes <= room_under(limit, before)) {
      if (total.compare_exchange_weak(before, before + bytes)) return true;
    }
    return false;
  }

  [[nodiscard]] std::uint64_t gross_limit() const {
    return std::min(limit(), no_limit - free_overhead) + free_overhead;
  }

  void raise_peak(std::uint64_t live) {
    std::uint64_t peak = peak_;
    while (peak < live && !peak_.compare_exchange_weak(peak, live)) {
    }
  }

  std::atomic<std::uint64_t> reserved_ = 0;  // live, or being asked for
  std::atomic<std::uint64_t> gross_ = 0;     // the same, with their overhead
  std::atomic<std::uint64_t> live_ = 0;
  std::atomic<std::uint64_t> peak_ = 0;
  std::atomic<std::uint64_t> limit_ = no_limit;
};

}  // namespace sheaf::detail
