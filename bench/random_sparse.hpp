// Seeded block-sparse matrices, of which each rank makes only its own blocks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "sheaf/sheaf.hpp"

namespace sheaf::bench {

struct RandomSparse {
  std::vector<std::int64_t> cycle;  ///< The block sizes, which repeat.
  int block_rows = 0;
  double filling = 1;  ///< The share of the blocks within the band.
  std::optional<int> half_band{};

  [[nodiscard]] std::vector<int> sizes() const {
    std::vector<int> all(block_rows);
    for (int i = 0; i < block_rows; ++i) all[i] = static_cast<int>(cycle[i % cycle.size()]);
    return all;
  }

  /// Its elements are small integers, so every order of summation gives the same result.
  [[nodiscard]] BlockSparse on(const Grid& grid, std::uint64_t seed) const {
    const std::vector<int> all = sizes();
    const BlockSparse none = BlockSparse::zeros(grid, DataType::f64, {all, all});
    const int reach = half_band.value_or(block_rows);
    BlockPattern own;
    std::int64_t length = 0;
    for (int i = 0; i < block_rows; ++i) {
      for (int j = std::max(0, i - reach); j < std::min(block_rows, i + reach + 1); ++j) {
        if (static_cast<double>(mix(seed, i, j) % 10000) >= 10000 * filling || none.owner(i, j) != grid.rank())
          continue;
        own.rows.push_back(i);
        own.cols.push_back(j);
        length += std::int64_t{all[i]} * all[j];
      }
    }
    const DataBuffer values = grid.backend().allocate(DataType::f64, length);
    Mapping mapping = values.map<double>();
    double* next = mapping.data();
    for (std::size_t block = 0; block < own.rows.size(); ++block) {
      const std::uint64_t first = mix(seed + 1, own.rows[block], own.cols[block]) % 1000;
      for (int i = 0; i < all[own.rows[block]] * all[own.cols[block]]; ++i)
        *next++ = static_cast<double>((first + i) % 7) - 2;
    }
    mapping.unmap();
    return BlockSparse::from_pattern(grid, {all, all}, own.rows, own.cols, values);
  }

 private:
  static std::uint64_t mix(std::uint64_t seed, std::uint64_t i, std::uint64_t j) {
    std::uint64_t bits = (seed << 48U) + (i << 24U) + j;
    for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29U) * 0xBF58476D1CE4E5B9;
    return bits >> 16U;
  }
};

}  // namespace sheaf::bench
