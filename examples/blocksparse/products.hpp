// The block products that square a matrix.
#pragma once

#include <cstdint>
#include <vector>

#include "sparse/block_layout.hpp"

namespace blocksparse {

/// One gemm for each pair of stored blocks (i, k) and (k, j), which adds into the output's block (i, j).
struct Products {
  sparse::BlockLayout output;
  /// For each gemm, the numbers of its two blocks of the input, and of its block of the output.
  std::vector<std::uint32_t> a{}, b{}, c{};
  double flops = 0;
};

/// The block columns in which a block row of the square has a block, ascending.
[[nodiscard]] std::vector<std::int64_t> output_columns(const sparse::BlockLayout& input, std::int64_t row);

/// The list may be far larger than `input`: call `require_room` first.
[[nodiscard]] Products list_products(const sparse::BlockLayout& input);

}  // namespace blocksparse
