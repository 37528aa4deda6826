#include "sparse/block_layout.hpp"

#include <algorithm>

namespace sparse {

BlockLayout::BlockLayout(BlockPartition partition, const SparseMatrix& matrix) : partition_(std::move(partition)) {
  std::vector<std::pair<std::int64_t, std::int64_t>> places;
  for (const Entry& entry : matrix.entries()) {
    const std::pair place(partition_.block_of(entry.row), partition_.block_of(entry.col));
    if (places.empty() || places.back() != place) places.push_back(place);
  }
  std::sort(places.begin(), places.end());
  places.erase(std::unique(places.begin(), places.end()), places.end());
  for (const auto& [row, col] : places) append(row, col);
}

void BlockLayout::append(std::int64_t row, std::int64_t col) {
  blocks_.push_back({row, col, length_});
  heights_.push_back(static_cast<std::int32_t>(partition_.size(row)));
  widths_.push_back(static_cast<std::int32_t>(partition_.size(col)));
  if (rows_.empty() || rows_.back() != row) rows_.push_back(row);
  length_ += std::int64_t{heights_.back()} * widths_.back();
}

std::span<const Block> BlockLayout::row(std::int64_t row) const {
  const auto [first, last] = std::equal_range(blocks_.begin(), blocks_.end(), Block{.row = row},
                                              [](const Block& a, const Block& b) { return a.row < b.row; });
  return {first, last};
}

std::vector<double> BlockLayout::pack(const SparseMatrix& matrix) const {
  std::vector<double> values(length_);
  for (const Entry& entry : matrix.entries()) {
    const Block place{partition_.block_of(entry.row), partition_.block_of(entry.col)};
    const Block& block = *std::lower_bound(blocks_.begin(), blocks_.end(), place, RowMajor{});
    values[offset_of(block, entry.row, entry.col)] = entry.value;
  }
  return values;
}

}  // namespace sparse
