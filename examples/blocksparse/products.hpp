// The block products that square a matrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sparse/block_layout.hpp"

namespace blocksparse {

/// One gemm for each pair of stored blocks (i, k) and (k, j), in the arrays that sheaf::Gemms takes. Those that add
/// into one output block (i, j) are a chain, and stand together.
struct Products {
  sparse::BlockLayout output;
  std::vector<std::size_t> chain_ends{};  ///< One for each output block: where the next chain begins.
  std::vector<std::int32_t> m{}, n{}, k{};
  std::vector<std::int64_t> a_offsets{}, b_offsets{}, c_offsets{};
  double flops = 0;
};

/// The list may be far larger than `input`: call `require_room` first.
[[nodiscard]] Products list_products(const sparse::BlockLayout& input);

}  // namespace blocksparse
