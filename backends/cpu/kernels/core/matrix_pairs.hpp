// Walking two matrices of one size together, in an order that suits the caches.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "sheaf/plugin/helpers/straighten.hpp"
#include "sheaf/plugin/host_operands.hpp"
#include "threads.hpp"

namespace sheaf::cpu {

/// Calls `body(x_block, y_block)` for blocks of at most `size` elements, side by side.
template <class T, class Body>
void for_block_pairs(Threads& threads, plugin::HostMatrix<const T> x, plugin::HostMatrix<T> y, std::int64_t size,
                     const Body& body) {
  // Where x runs down the columns, narrow blocks use each of its cache lines while they have it.
  const bool crosses = y.rows > 1 && std::abs(x.col_stride) > std::abs(x.row_stride);
  const std::int64_t width = std::min(y.cols, crosses ? 128 : size);
  threads.for_blocks(y.rows, y.cols, size / width, width,
                     [&](std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) {
                       body(x.block(row, col, rows, cols), y.block(row, col, rows, cols));
                     });
}

}  // namespace sheaf::cpu
