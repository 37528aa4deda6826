#include "sparse/model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace sheaf::test {
namespace {

Ints starts_of(const Ints& sizes) {
  Ints starts(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  return starts;
}

void add_block_product(SparseModel& c, const SparseModel& a, const SparseModel& b, std::array<int, 3> ikj,
                       double alpha) {
  const int k = ikj[1];
  c.stored.emplace(ikj[0], ikj[2]);
  c.for_each_in(ikj[0], ikj[2], [&](int row, int col) {
    for (int inner = a.col_starts[k]; inner < a.col_starts[k + 1]; ++inner)
      c.at(row, col) += alpha * a.at(row, inner) * b.at(inner, col);
  });
}

}  // namespace

SparseModel::SparseModel(Ints heights, Ints widths)
    : row_blocks(std::move(heights)),
      col_blocks(std::move(widths)),
      row_starts(starts_of(row_blocks)),
      col_starts(starts_of(col_blocks)),
      dense(static_cast<std::size_t>(rows()) * cols()) {}

SparseModel::SparseModel(Ints heights, Ints widths, double filling, unsigned seed)
    : SparseModel(std::move(heights), std::move(widths)) {
  std::mt19937 random(seed);
  for (int i = 0; i < std::ssize(row_blocks); ++i) {
    for (int j = 0; j < std::ssize(col_blocks); ++j) {
      if (static_cast<double>(random() % 1000) >= 1000 * filling) continue;
      stored.emplace(i, j);
      for_each_in(i, j, [&](int row, int col) { at(row, col) = static_cast<int>(random() % 9) - 4; });
    }
  }
}

void SparseModel::for_each_in(int block_row, int block_col, const std::function<void(int, int)>& visit) const {
  for (int row = row_starts[block_row]; row < row_starts[block_row + 1]; ++row) {
    for (int col = col_starts[block_col]; col < col_starts[block_col + 1]; ++col) visit(row, col);
  }
}

double SparseModel::norm_of(int block_row, int block_col) const {
  double squares = 0;
  for_each_in(block_row, block_col, [&](int row, int col) { squares += at(row, col) * at(row, col); });
  return std::sqrt(squares);
}

void SparseModel::roughen(double decay) {
  for (const std::pair<int, int>& block : stored) {
    const double scale = std::pow(decay, std::abs(block.first - block.second));
    for_each_in(block.first, block.second,
                [&](int row, int col) { at(row, col) = scale * std::sin(at(row, col) + 3 * row + col); });
  }
}

SparseModel SparseModel::transposed() const {
  SparseModel other(col_blocks, row_blocks);
  for (const auto& [i, j] : stored) {
    other.stored.emplace(j, i);
    for_each_in(i, j, [&](int row, int col) { other.at(col, row) = at(row, col); });
  }
  return other;
}

BlockSparse SparseModel::on(const Grid& grid, DataType type) const {
  Ints block_rows, block_cols, heights, widths;  // NOLINT(readability-isolate-declaration)
  Doubles values;
  for (const auto& [i, j] : stored) {
    if ((i * 7 + j * 3) % grid.size() != grid.rank()) continue;
    block_rows.push_back(i);
    block_cols.push_back(j);
    heights.push_back(row_blocks[i]);
    widths.push_back(col_blocks[j]);
    for_each_in(i, j, [&](int row, int col) { values.push_back(at(row, col)); });
  }
  const Matrices blocks = grid.backend().upload(values).cast(type).matrices({.rows = heights, .cols = widths});
  return BlockSparse::from_blocks(grid, {row_blocks, col_blocks}, block_rows, block_cols, blocks);
}

SparseModel model_product(SparseModel c, const SparseModel& a, const SparseModel& b, const ProductOptions& options) {
  const double alpha = options.alpha.real();
  for (double& value : c.dense) value = options.beta == 0 ? 0 : options.beta.real() * value;
  for (const auto& [i, k] : a.stored) {
    const auto in_row = std::distance(a.stored.lower_bound({i, 0}), a.stored.lower_bound({i + 1, 0}));
    for (auto right = b.stored.lower_bound({k, 0}); right != b.stored.lower_bound({k + 1, 0}); ++right) {
      const int j = right->second;
      const bool is_small = options.filter > 0 && std::abs(alpha) * a.norm_of(i, k) * b.norm_of(k, j) <
                                                      options.filter / static_cast<double>(in_row);
      if (alpha == 0 || is_small || (options.retain_sparsity && !c.stored.contains({i, j}))) continue;
      add_block_product(c, a, b, {i, k, j}, alpha);
    }
  }
  std::erase_if(c.stored, [&](const std::pair<int, int>& block) {
    if (!(c.norm_of(block.first, block.second) < options.filter)) return false;
    c.for_each_in(block.first, block.second, [&](int row, int col) { c.at(row, col) = 0; });
    return true;
  });
  return c;
}

void check_same(const BlockSparse& matrix, const SparseModel& model) {
  CHECK(matrix.rows() == model.rows());
  CHECK(matrix.cols() == model.cols());
  CHECK(matrix.to_dense().to_vector<double>() == model.dense);
  BlockPattern own;
  for (const auto& [i, j] : model.stored) {
    if (matrix.owner(i, j) != matrix.grid().rank()) continue;
    own.rows.push_back(i);
    own.cols.push_back(j);
  }
  CHECK(matrix.pattern().rows == own.rows);
  CHECK(matrix.pattern().cols == own.cols);
  CHECK(matrix.blocks().size() == own.rows.size());
}

}  // namespace sheaf::test
