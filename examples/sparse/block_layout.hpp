// Which blocks of a matrix are stored, and where in one array of values.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sparse/block_partition.hpp"
#include "sparse/sparse_matrix.hpp"

namespace sparse {

/// A dense, row-major block. `row` and `col` count blocks.
struct Block {
  std::int64_t row = 0;
  std::int64_t col = 0;
  std::int64_t offset = 0;  ///< Of its first value.
};

class BlockLayout {
 public:
  /// Has no blocks yet.
  explicit BlockLayout(BlockPartition partition) : partition_(std::move(partition)) {}

  /// Has each block that holds an entry of `matrix`, even one that is 0.
  BlockLayout(BlockPartition partition, const SparseMatrix& matrix);

  /// Stores a block after the others. Blocks must come in RowMajor order.
  void append(std::int64_t row, std::int64_t col);

  [[nodiscard]] const BlockPartition& partition() const noexcept { return partition_; }
  [[nodiscard]] const std::vector<Block>& blocks() const noexcept { return blocks_; }

  /// For each block, its numbers of rows and of columns. The blocks' values lie one after another.
  [[nodiscard]] const std::vector<std::int32_t>& heights() const noexcept { return heights_; }
  [[nodiscard]] const std::vector<std::int32_t>& widths() const noexcept { return widths_; }

  /// The place of one of this layout's own blocks among them.
  [[nodiscard]] std::uint32_t number_of(const Block& block) const noexcept {
    return static_cast<std::uint32_t>(&block - blocks_.data());
  }

  /// The length of the array of values.
  [[nodiscard]] std::int64_t length() const noexcept { return length_; }

  /// The block rows that have a block, ascending.
  [[nodiscard]] const std::vector<std::int64_t>& rows() const noexcept { return rows_; }

  /// The blocks of one block row.
  [[nodiscard]] std::span<const Block> row(std::int64_t row) const;

  /// Where a block's values hold the element at this row and column of the whole matrix.
  [[nodiscard]] std::int64_t offset_of(const Block& block, std::int64_t row, std::int64_t col) const {
    return block.offset + (row - partition_.start(block.row)) * partition_.size(block.col) +
           (col - partition_.start(block.col));
  }

  /// The array of values for the matrix that this layout was made from. Blocks are filled up with zeros.
  [[nodiscard]] std::vector<double> pack(const SparseMatrix& matrix) const;

 private:
  BlockPartition partition_;
  std::vector<Block> blocks_;
  std::vector<std::int32_t> heights_, widths_;
  std::vector<std::int64_t> rows_;
  std::int64_t length_ = 0;
};

}  // namespace sparse
