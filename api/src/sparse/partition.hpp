// How a matrix's rows, or its columns, are cut into blocks and dealt to the ranks.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "sheaf/block_sparse.hpp"
#include "sparse/grid.hpp"

namespace sheaf::detail::sparse {

/// A program's integers, widened.
std::vector<std::int64_t> numbers_of(const Integers& array, std::string_view name);

/// Does not change once made. The owners depend only on the sizes and the grid's shape, so two matrices with equal
/// sizes have their blocks on the same ranks.
class Partition {
 public:
  /// Messages call the sizes `name`.
  Partition(const Integers& sizes, std::string_view name, const GridState& grid);

  [[nodiscard]] std::uint32_t count() const { return static_cast<std::uint32_t>(sizes_.size()); }
  [[nodiscard]] std::span<const std::int32_t> sizes() const { return sizes_; }
  [[nodiscard]] std::int64_t size(std::uint32_t block) const { return sizes_[block]; }
  [[nodiscard]] std::int64_t start(std::uint32_t block) const { return starts_[block]; }
  [[nodiscard]] std::int64_t length() const { return starts_.back(); }

  /// The block that holds an index below `length()`. It is quick if that is `guess`.
  [[nodiscard]] std::uint32_t block_of(std::int64_t index, std::uint32_t guess) const;

  /// The grid's row that holds a block row of this size and number, and its column that holds such a block column.
  [[nodiscard]] int grid_row(std::uint32_t block) const { return grid_rows_.empty() ? 0 : grid_rows_[block]; }
  [[nodiscard]] int grid_col(std::uint32_t block) const { return grid_cols_.empty() ? 0 : grid_cols_[block]; }

 private:
  std::vector<std::int32_t> sizes_;
  std::vector<std::int64_t> starts_{0};
  std::vector<int> grid_rows_;  // empty if the grid has one
  std::vector<int> grid_cols_;
};

/// Throws unless the sizes are equal. The names are as in "the columns of a".
void require_equal(std::string_view call, const Partition& x, std::string_view x_name, const Partition& y,
                   std::string_view y_name);

/// Where a matrix may have blocks, and on which ranks.
struct Frame {
  std::shared_ptr<GridState> grid;
  DataType type = DataType::f64;
  std::shared_ptr<const Partition> rows;
  std::shared_ptr<const Partition> cols;

  [[nodiscard]] const Backend& backend() const { return grid->backend(); }
  [[nodiscard]] Frame transposed() const { return {grid, type, cols, rows}; }
  [[nodiscard]] int owner(std::uint32_t row, std::uint32_t col) const {
    return rows->grid_row(row) * grid->cols() + cols->grid_col(col);
  }
  [[nodiscard]] std::int64_t elements_of(std::uint32_t row, std::uint32_t col) const {
    return rows->size(row) * cols->size(col);
  }

  /// Throws unless this is the place of a block.
  void require_block(std::int64_t row, std::int64_t col) const;
  /// Throws unless the diagonal blocks are square.
  void require_diagonal(std::string_view call) const;
  /// Throws if the coefficient has an imaginary part, and the matrix is real.
  void require_coefficient(std::string_view call, std::string_view name, RealOrComplex coefficient) const;
};

/// Collective. Checks the type and the sizes, and that all ranks have the same.
Frame make_frame(std::string_view call, const Grid& grid, DataType type, const BlockSizes& sizes);

/// Cuts `weights` into at most `parts` stretches of about equal weight. Gives their starts, and then the end.
std::vector<std::uint32_t> cut_evenly(std::span<const std::uint64_t> weights, std::size_t parts);

}  // namespace sheaf::detail::sparse
