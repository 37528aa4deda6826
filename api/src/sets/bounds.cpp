#include "sets/bounds.hpp"

#include <fmt/format.h>

namespace sheaf::detail {

std::string out_of_bounds(const Matrix& matrix, std::int64_t length) {
  const MatrixReach reach(matrix);
  std::string reached = fmt::format("reaches element {} of a buffer of length {}",
                                    reach.lowest < 0 ? reach.lowest : reach.highest, length);
  if (matrix.rows() == 1 && matrix.cols() == 1) return reached;
  if (matrix.cols() == 1) {
    return fmt::format("(length {}, offset {}, stride {}) {}", matrix.rows(), matrix.offset(), matrix.row_stride(),
                       reached);
  }
  return fmt::format("({} x {}, offset {}, strides {} and {}) {}", matrix.rows(), matrix.cols(), matrix.offset(),
                     matrix.row_stride(), matrix.col_stride(), reached);
}

}  // namespace sheaf::detail
