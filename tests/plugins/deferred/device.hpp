// A pretend device: memory that the host cannot address, and a queue that moves only when someone waits.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "probe.hpp"
#include "settings.hpp"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::deferred {

/// Added to a host pointer, gives a device address, which faults if it is dereferenced.
inline constexpr std::uint64_t address_bias = 0x4040'0000'0000'0000;

/// Aborts if the host has broken a promise of abi.h. An exception could be swallowed, or taken for an expected one.
void require(bool kept, const char* promise) noexcept;

/// What the queue holds.
class Work : public plugin::Plan {
 public:
  virtual void execute(const plugin::Submission& submission) const = 0;
  [[nodiscard]] virtual bool uses(std::uint64_t buffer_address) const = 0;
};

/// A copy between buffers. It keeps their memory alive, unless that is adopted.
struct QueuedCopy {
  std::shared_ptr<std::byte> from;
  std::shared_ptr<std::byte> to;
  std::uint64_t bytes;
  std::uint64_t after_ticket = 0;
};

class Device {
 public:
  /// Held during a run, read, write or copy, of which the host makes one at a time.
  class QueueCall {
   public:
    QueueCall(Device& device, std::string_view name);

   private:
    Counted counted_;
  };

  explicit Device(const plugin::KeyValues& options);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Probe& probe() { return settings_.probe != nullptr ? *settings_.probe : own_probe_; }
  /// How far its addresses are from host pointers.
  [[nodiscard]] std::uint64_t bias() const { return settings_.host_addressable ? 0 : address_bias; }

  /// Throws if this is the first call of the name that the option "throw_in" gives.
  void enter(std::string_view call);

  void enqueue(const Work& work, const plugin::Submission& submission);
  void enqueue(QueuedCopy copy);

  /// Runs the queued work up to this ticket, and no further.
  void finish(std::uint64_t ticket = SHEAF_ALL_WORK);

  [[nodiscard]] std::uint64_t finished() const { return finished_; }
  [[nodiscard]] bool is_queued(const Work& work);
  [[nodiscard]] bool is_in_use(std::uint64_t buffer_address);

 private:
  struct Run {
    const Work* work;
    plugin::Submission submission;
  };

  /// Makes the copies that were queued before the run with this ticket. Needs the lock.
  void finish_copies(std::uint64_t ticket);

  Settings settings_;
  Probe own_probe_;
  std::atomic<bool> has_thrown_ = false;
  std::atomic<int> queue_calls_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
  std::mutex mutex_;  // guards what follows
  std::vector<Run> queue_;
  std::deque<QueuedCopy> copies_;
  std::uint64_t last_ticket_ = 0;
};

}  // namespace sheaf::deferred
