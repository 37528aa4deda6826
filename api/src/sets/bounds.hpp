// Whether a matrix lies inside its buffer.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "sheaf/operands.hpp"

namespace sheaf::detail {

__extension__ using Wide = __int128;  // holds the sum of two products of 64-bit numbers

/// The lowest and highest index that a matrix with elements touches.
struct MatrixReach {
  Wide lowest;
  Wide highest;

  explicit MatrixReach(const Matrix& matrix) {
    const Wide down = Wide{matrix.rows() - 1} * matrix.row_stride();
    const Wide across = Wide{matrix.cols() - 1} * matrix.col_stride();
    lowest = matrix.offset() + std::min<Wide>(down, 0) + std::min<Wide>(across, 0);
    highest = matrix.offset() + std::max<Wide>(down, 0) + std::max<Wide>(across, 0);
  }
};

/// Whether the matrix, which has elements, lies in the first `length` of them.
inline bool fits(const Matrix& matrix, std::int64_t length) {
  const std::int64_t rows = matrix.rows() - 1;
  const std::int64_t cols = matrix.cols() - 1;
  // Numbers from 0 to 2^31 - 1, which nearly all are, need no wide arithmetic.
  if (static_cast<std::uint64_t>(rows | cols | matrix.row_stride() | matrix.col_stride()) >> 31U == 0) {
    return matrix.offset() >= 0 && rows * matrix.row_stride() + cols * matrix.col_stride() < length - matrix.offset();
  }
  const MatrixReach reach(matrix);
  return reach.lowest >= 0 && reach.highest < length;
}

/// Says how far a matrix reaches that does not fit.
std::string out_of_bounds(const Matrix& matrix, std::int64_t length);

}  // namespace sheaf::detail
