// The loop of the reference kernels.
#pragma once

#include <cstdint>

#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::plugin::reference {

/// Calls `visit(i, j)` for each element, row by row.
template <class T, class Visit>
void for_each_index(const StridedMatrix<T>& matrix, Visit visit) {
  if (matrix.empty()) return;
  for (std::int64_t i = 0; i < matrix.rows; ++i) {
    for (std::int64_t j = 0; j < matrix.cols; ++j) visit(i, j);
  }
}

}  // namespace sheaf::plugin::reference
