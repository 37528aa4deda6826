// A buffer's elements in host memory, for the length of a scope.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "sheaf/export.hpp"

namespace sheaf {

class DataBuffer;

namespace detail {

/// A buffer's elements as a contiguous range, from DataBuffer::map. It is read-only if T is const. It is the buffer's
/// own memory if the host can address that, and a host mirror if not. It keeps the storage alive, and until it ends, a
/// batch that uses any of that storage is refused. It is move-only, and access to its elements is not synchronised.
class MappingState;

SHEAF_API std::span<std::byte> bytes_of(const MappingState& mapping) noexcept;
SHEAF_API void write_back(MappingState& mapping);

}  // namespace detail

/// From DataBuffer::map: a contiguous range that reads if T is const, and reads and writes otherwise. It is the
/// buffer's own memory if the host can address that, and a host mirror if not. It keeps the storage alive, and until it
/// ends, a batch that uses any of that storage is refused.
template <class T>
class Mapping {
 public:
  /// Has no elements, as has a mapping that was moved from or has ended.
  Mapping() = default;
  Mapping(Mapping&& other) noexcept : state_(std::move(other.state_)), elements_(std::exchange(other.elements_, {})) {}
  Mapping& operator=(Mapping other) noexcept {
    std::swap(state_, other.state_);
    std::swap(elements_, other.elements_);
    return *this;
  }
  /// Like `unmap`, but cannot report a failure.
  ~Mapping() = default;

  /// Ends the mapping, and sends a mirror's writes to the device. If that throws, the mapping stays as it was.
  void unmap() {
    if (state_) detail::write_back(*state_);
    *this = {};
  }

  [[nodiscard]] std::span<T> span() const& noexcept { return elements_; }
  /// The span would outlive the mapping.
  void span() const&& = delete;

  [[nodiscard]] T* data() const noexcept { return elements_.data(); }
  [[nodiscard]] std::size_t size() const noexcept { return elements_.size(); }
  [[nodiscard]] bool empty() const noexcept { return elements_.empty(); }
  [[nodiscard]] T* begin() const noexcept { return data(); }
  [[nodiscard]] T* end() const noexcept { return data() + size(); }
  [[nodiscard]] T& operator[](std::size_t index) const noexcept { return elements_[index]; }

 private:
  friend class DataBuffer;

  explicit Mapping(std::shared_ptr<detail::MappingState> state) noexcept : state_(std::move(state)) {
    const std::span<std::byte> bytes = detail::bytes_of(*state_);
    elements_ = {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  std::shared_ptr<detail::MappingState> state_;
  std::span<T> elements_;
};

}  // namespace sheaf
