// A block-sparse matrix on the host, as a dense array and a set of blocks.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "sparse/ranks.hpp"

namespace sheaf::test {

using Ints = std::vector<int>;

struct SparseModel {
  /// Stores no block.
  SparseModel(Ints heights, Ints widths);
  /// Small integers, whose sums are exact, in about this share of the blocks.
  SparseModel(Ints heights, Ints widths, double filling, unsigned seed);

  [[nodiscard]] int rows() const { return row_starts.back(); }
  [[nodiscard]] int cols() const { return col_starts.back(); }
  double& at(int row, int col) { return dense[static_cast<std::size_t>(row) * cols() + col]; }
  [[nodiscard]] double at(int row, int col) const { return dense[static_cast<std::size_t>(row) * cols() + col]; }
  [[nodiscard]] double norm_of(int block_row, int block_col) const;

  /// Calls `visit(row, col)` for each element of a block.
  void for_each_in(int block_row, int block_col, const std::function<void(int, int)>& visit) const;
  /// Makes the values inexact, and smaller by `decay` for each block from the diagonal.
  void roughen(double decay);

  [[nodiscard]] SparseModel transposed() const;
  /// Each rank gives some of the blocks, whoever owns them.
  [[nodiscard]] BlockSparse on(const Grid& grid, DataType type = DataType::f64) const;

  Ints row_blocks, col_blocks, row_starts, col_starts;
  std::set<std::pair<int, int>> stored;
  Doubles dense;
};

/// `c = alpha * a * b + beta * c`, with the options' filter and retain_sparsity, by the steps of their description.
SparseModel model_product(SparseModel c, const SparseModel& a, const SparseModel& b, const ProductOptions& options);

/// Collective. Checks the values, and that this rank stores its own of the model's blocks, in order.
void check_same(const BlockSparse& matrix, const SparseModel& model);

}  // namespace sheaf::test
