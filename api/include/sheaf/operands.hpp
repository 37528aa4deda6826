// The parts of a buffer that an item reads or writes. DataBuffer::matrix, vector and element make them.
//
// An operand only borrows its buffer's storage, which must live until Batch::add has taken the operand. Sizes, offsets
// and strides count elements. They are checked when the batch is prepared or run.
#pragma once

#include <cstdint>

#include "sheaf/export.hpp"

namespace sheaf {

class DataBuffer;
class Scratch;

/// Whether a matrix is stored row after row, or column after column.
enum class Layout : std::uint8_t { row_major, column_major };

namespace detail {

/// The elements of a storage that one DataBuffer covers.
struct Region {
  Storage* storage = nullptr;
  std::int64_t start = 0;
  std::int64_t length = 0;
};

}  // namespace detail

/// An operand whose element (i, j) is at `offset + i * row_stride + j * col_stride`. An input's strides may be zero or
/// negative; an output's must not put two elements in one place. It is a plain value, and does not keep its buffer
/// alive.
class Matrix {
 public:
  /// Belongs to no buffer. It leaves out an optional operand, and is refused as any other.
  Matrix() = default;

  [[nodiscard]] std::int64_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::int64_t cols() const noexcept { return cols_; }
  [[nodiscard]] std::int64_t offset() const noexcept { return offset_; }
  [[nodiscard]] std::int64_t row_stride() const noexcept { return row_stride_; }
  [[nodiscard]] std::int64_t col_stride() const noexcept { return col_stride_; }

  /// The same elements, with rows and columns swapped.
  [[nodiscard]] Matrix transposed() const noexcept {
    return {region_, cols_, rows_, offset_, col_stride_, row_stride_};
  }

 private:
  friend class DataBuffer;
  friend class Scratch;
  friend class Scalar;
  friend class Vector;
  friend struct detail::Access;

  Matrix(const detail::Region& region, std::int64_t rows, std::int64_t cols, std::int64_t offset,
         std::int64_t row_stride, std::int64_t col_stride) noexcept
      : region_(region), rows_(rows), cols_(cols), offset_(offset), row_stride_(row_stride), col_stride_(col_stride) {}

  detail::Region region_;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  std::int64_t offset_ = 0;
  std::int64_t row_stride_ = 0;
  std::int64_t col_stride_ = 0;
};

/// An operand whose element i is at `offset + i * stride`. As a matrix it is one column, and `transposed()` is one row.
class Vector : public Matrix {
 public:
  Vector() = default;

  [[nodiscard]] std::int64_t length() const noexcept { return rows(); }
  [[nodiscard]] std::int64_t stride() const noexcept { return row_stride(); }

 private:
  friend class DataBuffer;
  friend class Scratch;
  friend class Element;
  friend struct detail::Access;

  Vector(const detail::Region& region, std::int64_t length, std::int64_t offset, std::int64_t stride) noexcept
      : Matrix(region, length, 1, offset, stride, 1) {}
};

/// One element, which is also a vector of length 1.
class Element : public Vector {
 public:
  Element() = default;

 private:
  friend class DataBuffer;
  friend class Scratch;
  friend struct detail::Access;

  Element(const detail::Region& region, std::int64_t index) noexcept : Vector(region, 1, index, 1) {}
};

/// An argument such as `alpha`: a number, or an f32 or f64 element that is read when the item runs. Either is rounded
/// to the item's type. Like an operand, it only borrows an element's buffer.
class Scalar {
 public:
  // NOLINTBEGIN(google-explicit-constructor): both convert, as in `.alpha = 2`.
  Scalar(double value) noexcept : value_(value) {}
  Scalar(const Element& element) noexcept : in_buffer_(true), region_(element.region_), index_(element.offset_) {}
  // NOLINTEND(google-explicit-constructor)

 private:
  friend struct detail::Access;

  double value_ = 0;
  bool in_buffer_ = false;
  detail::Region region_;
  std::int64_t index_ = 0;
};

}  // namespace sheaf
