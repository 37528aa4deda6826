// Batches of well-known shapes, on matrices of doubles.
#pragma once

#include <algorithm>
#include <cstdint>

#include "raw_batch.hpp"

namespace sheaf::test {

/// A matrix in an address range of its own.
struct Sheet {
  std::int64_t number;
  std::int64_t row_stride;
  std::int64_t col_stride = 1;

  [[nodiscard]] sheaf_operand part(std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) const {
    const std::uint64_t address = ((number + 1) << 40) + 8 * (row * row_stride + col * col_stride);
    return in_buffer(number, matrix(address, rows, cols, row_stride, col_stride));
  }
  [[nodiscard]] sheaf_operand tile(std::int64_t row, std::int64_t col, std::int64_t side = 2) const {
    return part(row * side, col * side, side, side);
  }
};

/// Packed 2 x 2 blocks.
inline sheaf_operand packed(std::int64_t sheet, std::int64_t index) { return Sheet{sheet, 2}.tile(index, 0); }

enum class Sweep { by_rows, by_diagonals };

/// Each tile gains the one above it and the one to its left, in one item or in two.
template <class Batch>
void add_wavefront(Batch& batch, std::int64_t side, Sweep sweep, int items_per_tile) {
  const auto add = [&](std::int64_t i, std::int64_t j) {
    const sheaf_operand above = packed(0, (i - 1) * side + j);
    const sheaf_operand left = packed(0, i * side + j - 1);
    const sheaf_operand tile = packed(0, i * side + j);
    if (items_per_tile == 1) return batch.add({above, left}, {tile});
    batch.add({above}, {tile});
    batch.add({left}, {tile});
  };
  if (sweep == Sweep::by_rows) {
    for (std::int64_t i = 1; i < side; ++i) {
      for (std::int64_t j = 1; j < side; ++j) add(i, j);
    }
    return;
  }
  for (std::int64_t sum = 2; sum < 2 * side; ++sum) {
    for (std::int64_t i = std::max<std::int64_t>(1, sum - side + 1); i < std::min(side, sum); ++i) add(i, sum - i);
  }
}

template <class Batch>
void add_pipeline(Batch& batch, std::int64_t layers, std::int64_t steps) {
  const auto state = [&](std::int64_t layer, std::int64_t step) { return packed(0, layer * (steps + 1) + step); };
  for (std::int64_t step = 1; step <= steps; ++step) {
    for (std::int64_t layer = 1; layer <= layers; ++layer) {
      batch.add({packed(1, layer), state(layer - 1, step)}, {state(layer, step)});
      batch.add({packed(1, layer), state(layer, step - 1)}, {state(layer, step)});
    }
  }
}

template <class Batch>
void add_gauss_seidel(Batch& batch, int sweeps, std::int64_t length) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (std::int64_t i = 1; i + 1 < length; ++i) {
      batch.add({packed(0, i - 1)}, {packed(0, i)});
      batch.add({packed(0, i + 1)}, {packed(0, i)});
    }
  }
}

template <class Batch>
void add_panel_cholesky(Batch& batch, Sheet a, std::int64_t tiles) {
  const auto panel = [&](std::int64_t top, std::int64_t col) { return a.part(2 * top, 2 * col, 2 * (tiles - top), 2); };
  for (std::int64_t k = 0; k < tiles; ++k) {
    batch.add({}, {a.tile(k, k)});
    if (k + 1 < tiles) batch.add({a.tile(k, k)}, {panel(k + 1, k)});
    for (std::int64_t j = k + 1; j < tiles; ++j) batch.add({panel(j, k), a.tile(j, k)}, {panel(j, j)});
  }
}

template <class Batch>
void add_tiled_cholesky(Batch& batch, Sheet a, std::int64_t tiles) {
  for (std::int64_t k = 0; k < tiles; ++k) {
    batch.add({}, {a.tile(k, k)});
    for (std::int64_t i = k + 1; i < tiles; ++i) batch.add({a.tile(k, k)}, {a.tile(i, k)});
    for (std::int64_t i = k + 1; i < tiles; ++i) {
      for (std::int64_t j = k + 1; j <= i; ++j) batch.add({a.tile(i, k), a.tile(j, k)}, {a.tile(i, j)});
    }
  }
}

template <class Batch>
void add_elimination(Batch& batch, std::int64_t side) {
  const Sheet a{0, side};
  for (std::int64_t k = 0; k < side; ++k) {
    const auto column = [&](std::int64_t col) { return a.part(k + 1, col, side - k - 1, 1); };
    for (std::int64_t j = k + 1; j < side; ++j) batch.add({column(k)}, {column(j)});
  }
}

/// Each element of L and U loses the product of the row to its left and the column above it.
template <class Batch>
void add_crout(Batch& batch, std::int64_t side) {
  const Sheet a{0, side};
  for (std::int64_t i = 0; i < side; ++i) {
    for (std::int64_t j = 0; j < side; ++j) {
      const std::int64_t length = std::min(i, j);
      batch.add({a.part(i, 0, 1, length), a.part(0, j, length, 1)}, {a.part(i, j, 1, 1)});
    }
  }
}

template <class Batch>
void add_rows_then_columns(Batch& batch, std::int64_t side) {
  const Sheet a{0, side};
  for (std::int64_t i = 0; i < side; ++i) batch.add({}, {a.part(i, 0, 1, side)});
  for (std::int64_t j = 0; j < side; ++j) batch.add({}, {a.part(0, j, side, 1)});
}

/// Square blocks are added into one matrix, at random multiples of `step`.
template <class Batch>
void add_assembly(Batch& batch, std::int64_t count, std::int64_t side, std::int64_t block, std::int64_t step) {
  Random random(1);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t row = step * random.between(0, (side - block) / step);
    const std::int64_t col = step * random.between(0, (side - block) / step);
    batch.add({packed(1, i)}, {Sheet{0, side}.part(row, col, block, block)});
  }
}

/// Element (i, j) of all matrices lies together.
template <class Batch>
void add_interleaved_gemms(Batch& batch, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    const auto member = [&](std::int64_t sheet) {
      sheaf_operand operand = Sheet{sheet, 4 * count, count}.part(0, 0, 4, 4);
      operand.address += 8 * i;
      return operand;
    };
    batch.add({member(0), member(1)}, {member(2)});
  }
}

/// Each tile is computed from itself and a rim of one element in another matrix, and the two matrices take turns.
template <class Batch>
void add_stencil(Batch& batch, int sweeps, std::int64_t tiles) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const Sheet from{sweep % 2, 4 * tiles + 2};
    const Sheet to{1 - sweep % 2, 4 * tiles + 2};
    for (std::int64_t i = 0; i < 4 * tiles; i += 4) {
      for (std::int64_t j = 0; j < 4 * tiles; j += 4) batch.add({from.part(i, j, 6, 6)}, {to.part(i + 1, j + 1, 4, 4)});
    }
  }
}

}  // namespace sheaf::test
