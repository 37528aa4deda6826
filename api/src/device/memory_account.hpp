// How many bytes a backend's buffers hold, and how many they may.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>

namespace sheaf::detail {

/// Thread-safe. Bytes are reserved before the plugin is asked for them, so that threads cannot pass the limit together,
/// and are live only once it has given them, so that a failed request never shows in the peak.
class MemoryAccount {
 public:
  static constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();

  [[nodiscard]] std::uint64_t live() const { return live_; }
  [[nodiscard]] std::uint64_t peak() const { return peak_; }
  [[nodiscard]] std::uint64_t limit() const { return limit_; }
  /// What the limit has left.
  [[nodiscard]] std::uint64_t room() const { return room_beside(reserved_); }

  void set_limit(std::uint64_t bytes) { limit_ = bytes; }

  void reset_peak() {
    peak_ = 0;
    raise_peak(live_);
  }

  /// False if the limit has no room. Otherwise `commit` or `cancel` follows.
  [[nodiscard]] bool reserve(std::uint64_t bytes) {
    std::uint64_t reserved = reserved_;
    while (bytes <= room_beside(reserved)) {
      if (reserved_.compare_exchange_weak(reserved, reserved + bytes)) return true;
    }
    return false;
  }

  void commit(std::uint64_t bytes) { raise_peak(live_ += bytes); }
  void cancel(std::uint64_t bytes) { reserved_ -= bytes; }

  /// Undoes `reserve` and `commit`.
  void release(std::uint64_t bytes) {
    live_ -= bytes;
    cancel(bytes);
  }

 private:
  [[nodiscard]] std::uint64_t room_beside(std::uint64_t reserved) const {
    return std::max(limit(), reserved) - reserved;
  }

  void raise_peak(std::uint64_t live) {
    std::uint64_t peak = peak_;
    while (peak < live && !peak_.compare_exchange_weak(peak, live)) {
    }
  }

  std::atomic<std::uint64_t> reserved_ = 0;  // live, or being asked for
  std::atomic<std::uint64_t> live_ = 0;
  std::atomic<std::uint64_t> peak_ = 0;
  std::atomic<std::uint64_t> limit_ = no_limit;
};

}  // namespace sheaf::detail
