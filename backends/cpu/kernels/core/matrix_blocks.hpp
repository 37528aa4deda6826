// Walking matrices of one size together, in an order that suits the caches.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "sheaf/plugin/helpers/straighten.hpp"
#include "sheaf/plugin/host_operands.hpp"
#include "threads.hpp"

namespace sheaf::cpu {

/// Calls `body(y_block, x_block...)` for blocks of at most `size` elements, side by side. y leads, as in `straighten`.
template <class Body, class T, class... Inputs>
void for_matching_blocks(Threads& threads, std::int64_t size, const Body& body, plugin::HostMatrix<T> y,
                         plugin::HostMatrix<Inputs>... x) {
  // Where an input runs down the columns, narrow blocks use each of its cache lines while they have it.
  const bool crosses = y.rows > 1 && ((std::abs(x.col_stride) > std::abs(x.row_stride)) || ...);
  const std::int64_t width = std::min(y.cols, crosses ? 128 : size);
  threads.for_blocks(y.rows, y.cols, size / width, width,
                     [&](std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) {
                       body(y.block(row, col, rows, cols), x.block(row, col, rows, cols)...);
                     });
}

}  // namespace sheaf::cpu
