// An operand as a typed matrix, in any backend's memory.
#pragma once

#include <cstdint>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/helpers/host_device.hpp"

namespace sheaf::plugin {

/// Borrows a strided matrix. A vector is one column. Only code that runs where `data` points may use its elements.
template <class T>
struct StridedMatrix {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;

  constexpr T& operator()(std::int64_t row, std::int64_t col) const noexcept {
    return data[row * row_stride + col * col_stride];
  }

  [[nodiscard]] constexpr bool empty() const noexcept { return rows == 0 || cols == 0; }
  [[nodiscard]] constexpr StridedMatrix transposed() const noexcept {
    return {data, cols, rows, col_stride, row_stride};
  }
  [[nodiscard]] constexpr StridedMatrix<const T> as_const() const noexcept {
    return {data, rows, cols, row_stride, col_stride};
  }

  /// The `height` x `width` part whose first element is (row, col).
  [[nodiscard]] constexpr StridedMatrix block(std::int64_t row, std::int64_t col, std::int64_t height,
                                              std::int64_t width) const noexcept {
    return {data + row * row_stride + col * col_stride, height, width, row_stride, col_stride};
  }

  /// True if the elements of each row lie one after another.
  [[nodiscard]] constexpr bool has_packed_rows() const noexcept { return cols == 1 || col_stride == 1; }
};

/// The operand as a matrix of T, which must be its type. It borrows the buffer's memory.
template <class T>
SHEAF_HOST_DEVICE StridedMatrix<T> strided_matrix(const sheaf_operand& operand) noexcept {
  return {reinterpret_cast<T*>(operand.address), operand.rows, operand.cols, operand.row_stride, operand.col_stride};
}

}  // namespace sheaf::plugin
