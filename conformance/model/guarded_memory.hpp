// Host memory between two pages that fault.
#pragma once

#include <cstddef>
#include <span>

namespace sheaf::check {

/// Zeroed, and takes no room until it is touched.
class GuardedMemory {
 public:
  explicit GuardedMemory(std::size_t bytes);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  /// Whole pages, so the bytes just before and just after fault.
  template <class T>
  [[nodiscard]] std::span<T> elements() const {
    return {reinterpret_cast<T*>(usable_.data()), usable_.size() / sizeof(T)};
  }

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> usable_;
};

}  // namespace sheaf::check
