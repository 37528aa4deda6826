#include "sparse/generate.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "sparse/block_partition.hpp"

namespace sparse {
namespace {

// The band is bounded both ways, so that the work stays modest for tiny blocks and for large ones.
constexpr std::int64_t band_in_blocks = 20;
constexpr std::int64_t band_in_elements = 200;
constexpr double share_of_band = 0.4;

/// From 0 up to 1. The standard distributions differ between libraries.
double uniform(std::mt19937_64& random) { return std::ldexp(static_cast<double>(random() >> 11U), -53); }

std::vector<std::int64_t> choose_columns(const BlockPartition& partition, std::int64_t block_row,
                                         std::mt19937_64& random) {
  std::vector<std::int64_t> columns;
  const std::int64_t last = std::min(partition.count() - 1, block_row + band_in_blocks);
  for (std::int64_t block = std::max<std::int64_t>(0, block_row - band_in_blocks); block <= last; ++block) {
    if (std::abs(partition.start(block) - partition.start(block_row)) > band_in_elements) continue;
    if (block != block_row && uniform(random) >= share_of_band) continue;
    for (std::int64_t j = 0; j < partition.size(block); ++j) columns.push_back(partition.start(block) + j);
  }
  return columns;
}

}  // namespace

SparseMatrix generate(std::int64_t size, const std::vector<std::int64_t>& block_sizes) {
  const BlockPartition partition(size, block_sizes);
  std::mt19937_64 random(1);
  std::vector<Entry> entries;
  for (std::int64_t block = 0; block < partition.count(); ++block) {
    const std::vector<std::int64_t> columns = choose_columns(partition, block, random);
    for (std::int64_t i = 0; i < partition.size(block); ++i) {
      for (const std::int64_t col : columns)
        entries.push_back({partition.start(block) + i, col, 2 * uniform(random) - 1});
    }
  }
  return {size, std::move(entries)};
}

}  // namespace sparse
