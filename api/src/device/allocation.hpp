// Bytes on a backend, and where they came from.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "device/device.hpp"
#include "sheaf/allocation_mode.hpp"
#include "sheaf/plugin/abi.h"

namespace sheaf::detail {

/// Owns the bytes, counts them as live, and keeps their device open. Thread-safe. Offsets count bytes, and callers have
/// checked them.
class Allocation {
 public:
  /// No `mode` means the device's default.
  static Allocation allocate(const std::shared_ptr<Device>& device, std::uint64_t bytes, bool zeroed,
                             std::optional<AllocationMode> mode = {});
  /// Uses the memory at `address`, and holds `owner` for as long as it does.
  static Allocation adopt(const std::shared_ptr<Device>& device, std::uint64_t address, std::uint64_t bytes,
                          std::shared_ptr<const void> owner);
  /// Copies into the backend's space for constants, or for shapes. The result must never be written.
  static Allocation place_constant(const std::shared_ptr<Device>& device, std::span<const std::byte> bytes);
  static Allocation place_shape(const std::shared_ptr<Device>& device, std::span<const std::int64_t> words);
  /// The bytes of `whole` from `offset` on. It holds `whole` for as long as it lives.
  static Allocation slice(const std::shared_ptr<Allocation>& whole, std::uint64_t offset);
  /// Addresses that stand for memory which a plan has yet to give them. It has no device.
  static Allocation stand_in(std::uint64_t address) { return {nullptr, {nullptr, address}}; }

  Allocation(Allocation&& other) noexcept;
  Allocation& operator=(Allocation&&) = delete;
  ~Allocation();

  [[nodiscard]] Device& device() const { return *device_; }
  /// The plugin's buffer that holds the bytes. Slices of one allocation share it.
  [[nodiscard]] const sheaf_memory& memory() const { return memory_; }
  [[nodiscard]] bool is_stand_in() const { return device_ == nullptr; }
  [[nodiscard]] bool adopted() const { return adopted_; }
  /// Of the first byte.
  [[nodiscard]] std::uint64_t address() const { return memory_.address + start_; }

  /// Persistent bytes go back to the system when they are freed, and not to the pool. A slice that ends persistent
  /// makes its whole so.
  [[nodiscard]] bool persistent() const { return persistent_; }
  void set_persistent(bool persistent) { persistent_ = persistent; }

  /// Another library may have queued work on the device that uses exported bytes, even after it has let go of them. So
  /// they are never reused, and are freed like persistent ones. A slice marks its whole.
  [[nodiscard]] bool exported() const { return exported_; }
  void set_exported() { (whole_ ? *whole_ : *this).exported_ = true; }

  /// All three take effect after earlier work. `from` is on the same device, and an overlap is read first.
  void read(std::uint64_t offset, std::span<std::byte> to) const { device_->read(memory_.buffer, start_ + offset, to); }
  void write(std::uint64_t offset, std::span<const std::byte> from) {
    device_->write(memory_.buffer, start_ + offset, from);
  }
  void copy(std::uint64_t offset, const Allocation& from, std::uint64_t from_offset, std::uint64_t bytes) {
    in_a_copy_ = true;
    from.in_a_copy_ = true;
    device_->copy(from.memory_.buffer, from.start_ + from_offset, memory_.buffer, start_ + offset, bytes);
  }

 private:
  Allocation(std::shared_ptr<Device> device, sheaf_memory memory);

  /// What `make` returns, with its charge counted against the memory limit.
  template <class Make>
  static Allocation counted(Device& device, const Charge& charge, Make make);

  /// `placed`, or an ordinary copy of the bytes if the plugin had no special place for them.
  static Allocation placed_or_copied(const std::shared_ptr<Device>& device, sheaf_memory placed,
                                     std::span<const std::byte> bytes);

  std::shared_ptr<Device> device_;  // null once moved from
  std::shared_ptr<const void> owner_;
  std::shared_ptr<Allocation> whole_;  // null unless this is a slice
  sheaf_memory memory_;
  std::uint64_t start_ = 0;  // of the bytes, in the plugin's buffer
  Charge charge_;
  bool adopted_ = false;
  mutable std::atomic<bool> in_a_copy_ = false;  // which may be unfinished
  std::atomic<bool> persistent_ = false;
  std::atomic<bool> exported_ = false;
};

}  // namespace sheaf::detail
