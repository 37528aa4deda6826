// How a product is cut into jobs, and which team runs each. The choices follow from the product alone.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/core/recorder.hpp"
#include "kernels/core/shared_matrix.cuh"
#include "kernels/gemm/tile.cuh"
#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::cuda::gemm {

/// Any product, as jobs of one tile of c and one slice of k.
template <class T>
struct Tiling {
  View<const T, std::int64_t> a;
  View<const T, std::int64_t> b;
  View<T, std::int64_t> c;
  std::int64_t m, n, k;
  Tile<T> tile;
  std::int64_t slice_depth;
  unsigned slices;
  unsigned tiles_across;
  unsigned jobs;
};

template <class T>
struct Job {
  const Tiling<T>& whole;
  unsigned number;

  [[nodiscard]] __device__ unsigned tile_number() const { return number / whole.slices; }
  [[nodiscard]] __device__ unsigned slice() const { return number % whole.slices; }
  [[nodiscard]] __device__ std::int64_t row() const {
    return std::int64_t{tile_number() / whole.tiles_across} * tile().rows();
  }
  [[nodiscard]] __device__ std::int64_t col() const {
    return std::int64_t{tile_number() % whole.tiles_across} * tile().cols();
  }
  [[nodiscard]] __device__ std::int64_t first() const { return slice() * whole.slice_depth; }

  [[nodiscard]] __device__ Tile<T> tile() const { return whole.tile; }
  [[nodiscard]] __device__ int rows() const { return min(whole.m - row(), std::int64_t{tile().rows()}); }
  [[nodiscard]] __device__ int cols() const { return min(whole.n - col(), std::int64_t{tile().cols()}); }
  [[nodiscard]] __device__ std::int64_t depth() const { return min(whole.k - first(), whole.slice_depth); }
  [[nodiscard]] __device__ View<const T, std::int64_t> a() const { return whole.a.from(row(), first()); }
  [[nodiscard]] __device__ View<const T, std::int64_t> b() const { return whole.b.from(first(), col()); }
  [[nodiscard]] __device__ View<T, std::int64_t> c() const { return whole.c.from(row(), col()); }
};

template <class T>
struct Product {
  plugin::StridedMatrix<const T> a;
  plugin::StridedMatrix<const T> b;
  plugin::StridedMatrix<T> c;

  /// If c lies by columns, turns to its transpose and returns true. That is the product of those of b and a, bit for
  /// bit.
  SHEAF_HOST_DEVICE bool turn_to_rows() {
    if (!view_of(c).by_columns()) return false;
    *this = {b.transposed(), a.transposed(), c.transposed()};
    return true;
  }
};

/// Lets a warp hold all of a 32 x 32 x 32 product in f32, and a multiprocessor of a recent card hold five blocks.
inline constexpr int shared_bytes_per_thread = 288;

/// The sides of a tile, in threads. Tiles are square where c allows it, and as equal as they can be.
template <class T>
SHEAF_HOST_DEVICE Tile<T> tile_for(const Product<T>& product) {
  constexpr std::int64_t most_down = longest_side / thread_rows;
  constexpr std::int64_t most_across = longest_side / thread_cols;
  const std::int64_t all_down = divide_up(product.c.rows, thread_rows);
  const std::int64_t all_across = divide_up(product.c.cols, thread_cols);
  const auto tile = [&](std::int64_t down, std::int64_t across) {
    return Tile<T>{static_cast<int>(down), static_cast<int>(across), 0, view_of(product.b).by_columns(), false};
  };
  if (all_down <= most_down && all_across <= most_across && all_down * all_across <= block_threads) {
    return tile(all_down, all_across);
  }
  const auto evened = [](std::int64_t all, std::int64_t most) { return divide_up(all, divide_up(all, most)); };
  const std::int64_t across =
      evened(all_across, std::min(+most_across, block_threads / std::min<std::int64_t>(all_down, 8)));
  return tile(evened(all_down, std::min(+most_down, block_threads / across)), across);
}

template <class T>
SHEAF_HOST_DEVICE int least_team(const Tile<T>& tile) {
  return team_for(std::max(tile.threads(), 4));
}

/// Picks the smallest team, of at least `threads`, that has room for a good chunk, and sets that chunk. Returns 0 if
/// there is none.
template <class T>
SHEAF_HOST_DEVICE int fit_team(Tile<T>& tile, std::int64_t depth, int threads, int most_threads = block_threads) {
  constexpr int length = pack_length<T>;
  const int wanted = static_cast<int>(std::clamp<std::int64_t>(depth, 1, longest_side));
  for (; threads <= most_threads; threads = team_for(2 * threads)) {
    tile.chunk = wanted;
    const int room = threads * shared_bytes_per_thread;
    if (tile.bytes() <= room) return threads;
    if (threads < warp_threads) continue;
    // A row of a is padded by at most one pack, and only if it has an even number of them.
    tile.chunk =
        (room / static_cast<int>(sizeof(T)) - tile.a_start()) / (tile.rows() + tile.b_pitch()) / length * length;
    if (tile.chunk > 0 && tile.bytes() > room) tile.chunk -= length;
    if (tile.chunk >= 2 * length) return threads;
  }
  return 0;
}

template <class T>
SHEAF_HOST_DEVICE Work work_for(const Tile<T>& tile, int threads, std::int64_t depth) {
  const auto steps = static_cast<double>(depth);
  const double moved = (tile.rows() + tile.cols()) * steps + tile.rows() * tile.cols();
  const double instructions = 300 + 38 * steps + 6 * moved / threads;
  return {.threads = threads,
          .shared_bytes = tile.bytes(),
          .time = cost::of_instruction * instructions + cost::of_trip * steps / tile.chunk};
}

/// Of a slice.
inline constexpr std::int64_t least_depth = 512;

/// Enough slices to give a large card work, but none shallow, and no more than their last team can add up quickly.
inline int slices_for(std::int64_t tiles, std::int64_t k) {
  constexpr std::int64_t enough_jobs = 1024;
  if (k < 2 * least_depth) return 1;
  const auto balanced = static_cast<std::int64_t>(std::sqrt(static_cast<double>(k)) / 4);
  return static_cast<int>(std::max<std::int64_t>(std::min({enough_jobs / tiles, k / least_depth, balanced}), 1));
}

template <class T>
struct TiledWork {
  Tiling<T> tiling;
  Work work;
};

/// c is not empty.
template <class T>
TiledWork<T> cut_into_jobs(const Product<T>& product) {
  const auto& [a, b, c] = product;
  Tile<T> tile = tile_for(product);
  const std::int64_t k = a.cols;
  const std::int64_t tiles_across = divide_up(c.cols, tile.cols());
  const std::int64_t tiles = divide_up(c.rows, tile.rows()) * tiles_across;
  const std::int64_t depth = divide_up(k, std::int64_t{8} * slices_for(tiles, k)) * 8;  // so slices stay aligned
  const std::int64_t slices = k == 0 ? 1 : divide_up(k, depth);
  const std::int64_t jobs = tiles * slices;
  const int threads = fit_team(tile, depth, tiles > 1 ? block_threads : least_team(tile));
  return {{.a = view_of(a),
           .b = view_of(b),
           .c = view_of(c),
           .m = c.rows,
           .n = c.cols,
           .k = k,
           .tile = tile,
           .slice_depth = depth,
           .slices = static_cast<unsigned>(slices),
           .tiles_across = static_cast<unsigned>(tiles_across),
           .jobs = static_cast<unsigned>(jobs)},
          work_for(tile, threads, depth).repeated(jobs)};
}

}  // namespace sheaf::cuda::gemm
