// Ways to name some of a buffer's elements. Offsets, lengths and strides count elements.
#pragma once

#include <cstdint>
#include <optional>

namespace sheaf {

/// The contiguous elements that a view covers. Without a length, it reaches the end of the buffer.
struct Window {
  std::int64_t offset = 0;
  std::optional<std::int64_t> length = std::nullopt;
};

/// Evenly spaced elements, of which the i-th is at `offset + i * stride`. The stride may be zero or negative. Without a
/// length, the slice goes on until it leaves the buffer.
struct Slice {
  std::int64_t offset = 0;
  std::optional<std::int64_t> length = std::nullopt;
  std::int64_t stride = 1;
};

}  // namespace sheaf
