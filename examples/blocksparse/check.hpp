// Checks a square against a plain sparse product, which knows nothing of gemms or of Sheaf.
#pragma once

#include <cstdint>
#include <sheaf/sheaf.hpp>
#include <span>

#include "sparse/sparse_matrix.hpp"

namespace blocksparse {

/// How many rows were checked, of those that an entry or a stored block touches.
struct Coverage {
  std::int64_t checked = 0;
  std::int64_t rows = 0;
};

/// Throws a std::runtime_error if an entry is not finite in `type`. Its product with the zeros that fill up a block
/// would be NaN, where the true square has a number.
void require_finite(const sparse::SparseMatrix& matrix, sheaf::DataType type);

/// Throws a std::runtime_error that names an element of the square that has overflowed, or that is further from the
/// plain product than rounding in its type explains.
///
/// Every row is checked if that takes at most `max_terms` multiplications. Otherwise evenly spaced rows are, along with
/// any that hold a NaN or an infinity.
///
/// `starts` has the first row in `matrix` of each of the square's block rows.
Coverage check_square(const sparse::SparseMatrix& matrix, const sheaf::BlockSparse& square,
                      std::span<const std::int64_t> starts, std::int64_t max_terms = 500'000'000);

}  // namespace blocksparse
