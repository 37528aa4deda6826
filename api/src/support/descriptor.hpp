// An open file. Failures throw std::system_error.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <span>
#include <system_error>
#include <utility>

namespace sheaf::detail {

/// For a call that has set errno if it failed.
inline void require_success(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

class Descriptor {
 public:
  /// Owns `number`, unless that is negative.
  explicit Descriptor(int number = -1) noexcept : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const noexcept { return number_ >= 0; }
  [[nodiscard]] int get() const noexcept { return number_; }

  /// Waits until all the bytes are taken, even by a pipe that another program has made non-blocking.
  void write(std::span<const std::byte> bytes) const;

 private:
  int number_;
};

}  // namespace sheaf::detail
