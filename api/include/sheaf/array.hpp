// A buffer with a shape.
#pragma once

#include <cstdint>
#include <memory>

#include "sheaf/data_buffer.hpp"
#include "sheaf/export.hpp"
#include "sheaf/matrices.hpp"
#include "sheaf/operands.hpp"
#include "sheaf/shape_info.hpp"

namespace sheaf {

/// A buffer with a shape, as files and DLPack carry. Element (i, j, ...) is at `offset + i * strides[0] + j *
/// strides[1] + ...` in the buffer. Copies share the buffer's storage, and threads may share an Array that none assigns
/// to.
class SHEAF_API Array {
 public:
  /// Holds nothing, and is no operand.
  Array() = default;

  /// Throws unless both have one backend and one type, and every element lies inside the buffer, which is not
  /// compressed. Negative strides need an `offset`.
  Array(DataBuffer buffer, ShapeInfo shape, std::int64_t offset = 0);

  explicit operator bool() const noexcept { return static_cast<bool>(shape_); }

  [[nodiscard]] const DataBuffer& buffer() const noexcept { return buffer_; }
  [[nodiscard]] const ShapeInfo& shape() const noexcept { return shape_; }
  [[nodiscard]] std::int64_t offset() const noexcept { return offset_; }

  /// The array as an operand. Throws unless its rank is 2.
  [[nodiscard]] Matrix matrix() const;

  /// The array as an operand. Throws unless its rank is 1.
  [[nodiscard]] Vector vector() const;

  /// The array as a set, without a copy: member i is `array[i, :, :]`. Throws unless its rank is 3.
  [[nodiscard]] Matrices matrices() const;

  /// The same values, in a buffer that holds only them, one after another in `layout`. It is a view if they lie so
  /// already, and otherwise a copy.
  [[nodiscard]] Array packed(Layout layout = Layout::row_major) const;

 private:
  DataBuffer buffer_;
  ShapeInfo shape_;
  std::int64_t offset_ = 0;
};

namespace detail {

/// Like Backend::adopt, for all that the shape reaches when element (0, 0, ...) is at `address`.
[[nodiscard]] SHEAF_API Array adopt_array(const ShapeInfo& shape, std::uint64_t address, bool writable,
                                          std::shared_ptr<const void> owner);

/// An array's memory, for another library.
struct Loan {
  /// Keeps the memory alive. It holds no handle to the backend, so it may become the `owner` of adopted memory.
  std::shared_ptr<const void> owner;
  std::uint64_t first = 0;  ///< The address of element (0, 0, ...).
  bool copied = false;      ///< The array is in a cached constant, which others share.
};

/// Refuses a mapped buffer. Waits for submitted work, and throws the unseen failures of runs that wrote the buffer.
[[nodiscard]] SHEAF_API Loan lend_array(const Array& array, bool may_be_constant);

}  // namespace detail
}  // namespace sheaf
