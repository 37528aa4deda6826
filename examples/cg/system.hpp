// The system A x = b on the host: what A must be, and plain arithmetic that does not rely on the backend.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sparse/block_partition.hpp"
#include "sparse/sparse_matrix.hpp"

namespace cg {

/// Has more digits than f64, and room for the product of any two.
using Wide = long double;

/// Symmetric and positive definite, but close to singular, as a diffusion problem is.
[[nodiscard]] sparse::SparseMatrix generate_definite(std::int64_t size, const std::vector<std::int64_t>& block_sizes);

/// Throws unless the matrix is finite, is symmetric but for rounding, and has an entry on the diagonal of each row.
/// It needs no memory, so a false size costs nothing.
void require_solvable(const sparse::SparseMatrix& a, const sparse::BlockPartition& partition);

/// The start of a message. Blocks and rows count from 1, as Matrix Market does.
[[nodiscard]] std::string not_definite(const sparse::BlockPartition& partition, std::int64_t block);

/// 0 where there is no entry.
[[nodiscard]] double element(const sparse::SparseMatrix& a, std::int64_t row, std::int64_t col);

/// A times a vector of ones. Throws if that overflows.
[[nodiscard]] std::vector<double> row_sums(const sparse::SparseMatrix& a);

/// xᵀ A x / xᵀ D x, where D is A's diagonal. The least eigenvalue of A, scaled to a diagonal of ones, is at most this.
[[nodiscard]] Wide scaled_curvature(const sparse::SparseMatrix& a, const std::vector<double>& x);

/// b - A x
[[nodiscard]] std::vector<Wide> residual(const sparse::SparseMatrix& a, const std::vector<double>& x,
                                         const std::vector<double>& b);

[[nodiscard]] Wide norm(const std::vector<Wide>& values);

}  // namespace cg
