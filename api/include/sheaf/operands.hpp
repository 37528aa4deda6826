// The parts of a buffer that an item reads or writes. DataBuffer::matrix, vector and element make them.
//
// An operand only borrows its buffer's storage, which must live until Batch::add has taken the operand. Sizes, offsets
// and strides count elements. They are checked when the batch is prepared or run.
#pragma once

#include <cstdint>

#include "sheaf/export.hpp"
#include "sheaf/plugin/data_type.hpp"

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
    return Matrix(region_, cols_, rows_, offset_, col_stride_, row_stride_).conjugated_if(conjugated_);
  }

  /// The same elements, which an op reads as their complex conjugates. That changes nothing for a real type. A complex
  /// one must be an input of a built-in op.
  [[nodiscard]] Matrix conjugated() const noexcept { return conjugated_if(true); }
  /// Transposed and conjugated.
  [[nodiscard]] Matrix adjoint() const noexcept { return transposed().conjugated(); }
  [[nodiscard]] bool is_conjugated() const noexcept { return conjugated_; }

 private:
  friend class DataBuffer;
  friend class Scratch;
  friend class Scalar;
  friend class Vector;
  friend struct detail::Access;

  Matrix(const detail::Region& region, std::int64_t rows, std::int64_t cols, std::int64_t offset,
         std::int64_t row_stride, std::int64_t col_stride) noexcept
      : region_(region), rows_(rows), cols_(cols), offset_(offset), row_stride_(row_stride), col_stride_(col_stride) {}

  [[nodiscard]] Matrix conjugated_if(bool conjugates) const noexcept {
    Matrix result = *this;
    result.conjugated_ = conjugated_ != conjugates;
    return result;
  }

  detail::Region region_;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  std::int64_t offset_ = 0;
  std::int64_t row_stride_ = 0;
  std::int64_t col_stride_ = 0;
  bool conjugated_ = false;
};

/// An operand whose element i is at `offset + i * stride`. As a matrix it is one column, and `transposed()` is one row.
class Vector : public Matrix {
 public:
  Vector() = default;

  [[nodiscard]] std::int64_t length() const noexcept { return rows(); }
  [[nodiscard]] std::int64_t stride() const noexcept { return row_stride(); }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it only keeps the narrower type
  [[nodiscard]] Vector conjugated() const noexcept { return Vector(Matrix::conjugated()); }

 private:
  friend class DataBuffer;
  friend class Scratch;
  friend class Element;
  friend struct detail::Access;

  Vector(const detail::Region& region, std::int64_t length, std::int64_t offset, std::int64_t stride) noexcept
      : Matrix(region, length, 1, offset, stride, 1) {}
  explicit Vector(const Matrix& column) noexcept : Matrix(column) {}
};

/// One element, which is also a vector of length 1.
class Element : public Vector {
 public:
  Element() = default;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it only keeps the narrower type
  [[nodiscard]] Element conjugated() const noexcept { return Element(Vector::conjugated()); }

 private:
  friend class DataBuffer;
  friend class Scratch;
  friend struct detail::Access;

  Element(const detail::Region& region, std::int64_t index) noexcept : Vector(region, 1, index, 1) {}
  explicit Element(const Vector& single) noexcept : Vector(single) {}
};

/// An argument such as `alpha`: a number, or an f32 or f64 element that is read when the item runs. Either is rounded
/// to the item's type. A complex item of a built-in op also takes complex ones. Like an operand, it only borrows an
/// element's buffer.
class Scalar {
 public:
  // NOLINTBEGIN(google-explicit-constructor): they convert, as in `.alpha = 2`.
  Scalar(double value) noexcept : value_(value) {}
  template <detail::Complex Number>
  Scalar(const Number& value) noexcept : value_(value.real()), imaginary_(value.imag()) {}
  Scalar(const Element& element) noexcept
      : in_buffer_(true), conjugated_(element.conjugated_), region_(element.region_), index_(element.offset_) {}
  // NOLINTEND(google-explicit-constructor)

 private:
  friend struct detail::Access;

  double value_ = 0;
  double imaginary_ = 0;
  bool in_buffer_ = false;
  bool conjugated_ = false;
  detail::Region region_;
  std::int64_t index_ = 0;
};

}  // namespace sheaf
