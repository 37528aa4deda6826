// A tile is as much of a matrix as one team holds in shared memory. It lies there by rows, and is worked on in panels
// of four columns, so that one load of a row's quad feeds four multiplications.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/core/recorder.hpp"
#include "kernels/core/shared_matrix.cuh"
#include "kernels/core/step.cuh"
#include "sheaf/plugin/abi.h"

namespace sheaf::cuda::solvers {

inline constexpr int panel = 4;

/// A matrix that is too large for one tile is taken this many columns at a time.
inline constexpr int band_width = 64;

template <class T>
struct alignas(Pack<T>) Quad {
  T at[panel];
};

template <class T>
using Tile = View<T, int>;

/// `col` is a multiple of `panel`, and the tile has a pitch from `pitch_for`.
template <class T>
__device__ Quad<T>& quad_at(Tile<T> tile, int row, int col) {
  return reinterpret_cast<Quad<T>&>(tile(row, col));
}

SHEAF_HOST_DEVICE inline int whole_panels(int count) { return divide_up(count, panel) * panel; }

template <class T>
SHEAF_HOST_DEVICE int pitch_for(int cols) {
  return padded<T>(whole_panels(cols));
}

/// A team as a grid that is as wide as some rows, or as wide as it can be.
struct Seats {
  int row, col;    ///< This thread's.
  int rows, cols;  ///< Of the grid.

  __device__ Seats(Team team, int row_length) {
    const int shift = min(warp_threads - __clz(row_length - 1), __ffs(team.size()) - 1);
    cols = 1 << shift;
    rows = team.size() >> shift;
    col = team.rank() & (cols - 1);
    row = team.rank() >> shift;
  }
};

/// The elements whose `row - col` lies in a range.
struct Diagonals {
  int first = -INT32_MAX;
  int last = INT32_MAX;

  [[nodiscard]] __device__ bool has(int row, int col) const { return first <= row - col && row - col <= last; }
  [[nodiscard]] __device__ Diagonals transposed() const { return {-last, -first}; }
};

/// What a tile and its place in device memory exchange. Neither side's other elements are touched.
struct Region {
  int rows;
  int cols;
  Diagonals diagonals{};
};

/// Calls `move(in_memory, in_tile)` for each element, with neighbouring lanes on neighbours in device memory.
template <class T, class Move>
__device__ void pair_elements(Team team, Region region, View<T, std::int64_t> memory, Tile<T> tile, Move move) {
  if (memory.by_columns()) {
    region = {region.cols, region.rows, region.diagonals.transposed()};
    memory = memory.transposed();
    tile = tile.transposed();
  }
  const Seats seats(team, region.cols);
#pragma unroll 1
  for (int col = seats.col; col < region.cols; col += seats.cols) {
    T* in_memory = &memory(seats.row, col);
#pragma unroll 2
    for (int row = seats.row; row < region.rows; row += seats.rows, in_memory += seats.rows * memory.row_stride) {
      if (region.diagonals.has(row, col)) move(global(in_memory), &tile(row, col));
    }
  }
}

/// `finish_loads` completes it.
template <class T>
__device__ void start_tile_load(Team team, Region region, View<T, std::int64_t> from, Tile<T> to) {
  pair_elements(team, region, from, to,
                [](const T* source, T* target) { __pipeline_memcpy_async(target, source, sizeof(T)); });
}

template <class T>
__device__ void store_tile(Team team, Region region, Tile<T> from, View<T, std::int64_t> to) {
  pair_elements(team, region, to, from, [](T* target, const T* source) { *target = *source; });
}

template <class T>
SHEAF_HOST_DEVICE View<T, std::int64_t> elements_of(const sheaf_operand& matrix) {
  return {reinterpret_cast<T*>(matrix.address), matrix.row_stride, matrix.col_stride};
}

// ---- The host's choices ----

/// The `rows` x `cols` part whose first element is (row, col).
template <class T>
sheaf_operand block_of(sheaf_operand matrix, std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) {
  matrix.address += (row * matrix.row_stride + col * matrix.col_stride) * sizeof(T);
  matrix.rows = rows;
  matrix.cols = cols;
  return matrix;
}

/// The elements that a tile of that size takes up. Past any that fits, it is only sure to be too many.
template <class T>
SHEAF_HOST_DEVICE std::int64_t room_for(std::int64_t rows, std::int64_t cols) {
  const auto limited = [](std::int64_t count) { return std::min<std::int64_t>(count, max_shared_bytes); };
  return limited(rows) * pitch_for<T>(static_cast<int>(limited(cols)));
}

template <class T>
SHEAF_HOST_DEVICE bool fits(std::int64_t elements) {
  return elements * sizeof(T) <= max_shared_bytes;
}

/// A team with a lane for each of `lanes` rows or columns, up to a warp, and with room for the elements. Each panel
/// takes it about `serial` instructions that it cannot share out.
template <class T>
SHEAF_HOST_DEVICE Work tile_work(std::int64_t lanes, std::int64_t elements, std::int64_t depth, int serial) {
  const auto bytes = static_cast<int>(elements * sizeof(T));
  const int threads = team_for(std::max<std::int64_t>(std::min<std::int64_t>(lanes, warp_threads),
                                                      divide_up(bytes, max_shared_bytes_per_thread)));
  const std::int64_t instructions = 200 + serial * divide_up(depth, panel) + (16 + depth / 2) * elements / threads;
  return {.threads = threads,
          .shared_bytes = bytes,
          .time = cost::of_trip + cost::of_instruction * static_cast<double>(instructions)};
}

}  // namespace sheaf::cuda::solvers
