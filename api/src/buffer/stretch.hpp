// Evenly spaced elements of a buffer, checked to lie inside it.
#pragma once

#include <cstdint>

#include "buffer/buffer_state.hpp"
#include "support/convert.hpp"

namespace sheaf::detail {

/// Borrows its buffer.
struct Stretch {
  const BufferState* buffer;
  std::int64_t start;  ///< Where element 0 is in the storage.
  std::int64_t length;
  std::int64_t stride;  ///< 1 if there are fewer than two elements.

  [[nodiscard]] Storage& storage() const { return *buffer->storage; }
  [[nodiscard]] DataType type() const { return storage().type(); }

  [[nodiscard]] Stretch part(std::int64_t first, std::int64_t count) const {
    return {buffer, start + first * stride, count, count > 1 ? stride : 1};
  }

  /// From its lowest address to its highest.
  [[nodiscard]] Interval bounds() const;

  /// True if they share a byte, or if `meets_through_mirror`. That is a matter of addresses, so two wraps of one array
  /// count.
  [[nodiscard]] bool overlaps(const Stretch& other) const;
  /// True if either is a wrap of a mirror of the other's storage. Both must have elements.
  [[nodiscard]] bool meets_through_mirror(const Stretch& other) const;

  /// Both convert between `as` and the buffer's type; the caller has checked that they can. Unless the stride is 1, the
  /// host's array must not be the buffer's memory.
  void read(DataType as, void* to, ConvertOptions options) const;
  void write(DataType as, const void* from, ConvertOptions options) const;
};

/// Comes before a copy. One to another backend is a read, and one within a backend passes unseen failures on to `to`.
void follow_copy(const Stretch& from, const Stretch& to);

inline constexpr Slice everything{};

/// Refuses an empty handle, a compressed buffer, and a slice that leaves the buffer.
Stretch readable(const DataBuffer& buffer, const Slice& slice);

/// Also refuses a constant, and a slice that has two elements in one place.
Stretch writable(const DataBuffer& buffer, const Slice& slice);

}  // namespace sheaf::detail
