// One team's share of a gemm: a tile of c, summed over a range of k.
//
// The team copies a and b to shared memory, a chunk of k at a time, with all loads in flight at once and neighbouring
// lanes on neighbouring addresses, whatever the strides. Each thread sums 8 x 4 elements in registers. The tile of c
// goes through shared memory too. An element's products are added in the order of k, so the tile's shape, the chunks
// and the size of the team change no bit.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/core/recorder.hpp"
#include "kernels/core/shared_matrix.cuh"
#include "kernels/core/step.cuh"

namespace sheaf::cuda::gemm {

inline constexpr int thread_rows = 8;
inline constexpr int thread_cols = 4;

template <class T>
using Sums = T[thread_rows][thread_cols];

/// How a tile is divided among threads, and where its operands lie in shared memory. All three are stored by rows.
/// Thread (i, j) has the rows i, i + down and so on, and the packs j, j + across of each.
template <class T>
struct Tile {
  int down;
  int across;
  int chunk;
  bool b_by_columns;
  bool c_apart;  ///< c is in shared memory already. Otherwise it takes the place of a and b once they are used.

  [[nodiscard]] SHEAF_HOST_DEVICE int threads() const { return down * across; }
  [[nodiscard]] SHEAF_HOST_DEVICE int rows() const { return down * thread_rows; }
  [[nodiscard]] SHEAF_HOST_DEVICE int cols() const { return across * thread_cols; }
  [[nodiscard]] SHEAF_HOST_DEVICE int a_start() const { return c_apart ? rows() * cols() : 0; }
  [[nodiscard]] SHEAF_HOST_DEVICE int a_pitch() const { return padded<T>(chunk); }
  [[nodiscard]] SHEAF_HOST_DEVICE int b_start() const { return a_start() + rows() * a_pitch(); }
  [[nodiscard]] SHEAF_HOST_DEVICE int b_pitch() const { return b_by_columns ? padded<T>(cols()) : cols(); }
  [[nodiscard]] SHEAF_HOST_DEVICE int bytes() const {
    return std::max(b_start() + chunk * b_pitch(), rows() * cols()) * sizeof(T);
  }
};

/// Adds the products of `Steps` consecutive values of k. `a` and `b` point at this thread's first elements.
template <int Steps, class T>
__device__ void add_products(const Tile<T>& tile, T* a, T* b, Sums<T>& sums) {
  constexpr int length = pack_length<T>;
  Pack<T> right[Steps][thread_cols / length];
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
#pragma unroll
    for (int pack = 0; pack < thread_cols / length; ++pack) {
      right[step][pack] = pack_at(b + step * tile.b_pitch() + pack * tile.across * length);
    }
  }
#pragma unroll
  for (int row = 0; row < thread_rows; ++row) {
    const auto left = *reinterpret_cast<const Pack<T, Steps>*>(a + row * tile.down * tile.a_pitch());
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
#pragma unroll
      for (int col = 0; col < thread_cols; ++col) {
        sums[row][col] = fma(left.at[step], right[step][col / length].at[col % length], sums[row][col]);
      }
    }
  }
}

/// This thread's (i, j) in the tile. With an i of `down` or more, it only helps to move memory.
struct Seat {
  int row;
  int col;

  __device__ Seat(Team team, int across)
      : row(SmallDivisor(across).divide(team.rank())), col(team.rank() - row * across) {}
};

template <int Steps, class T>
__device__ void multiply_chunk(Team team, const Tile<T>& tile, T* shared, int count, Sums<T>& sums) {
  const Seat seat(team, tile.across);
  if (seat.row >= tile.down) return;
  T* a = shared + tile.a_start() + seat.row * tile.a_pitch();
  T* b = shared + tile.b_start() + seat.col * pack_length<T>;
#pragma unroll 1
  for (; count >= Steps; count -= Steps, a += Steps, b += Steps * tile.b_pitch()) add_products<Steps>(tile, a, b, sums);
  if constexpr (Steps > 1) {
#pragma unroll 1
    for (; count > 0; --count, ++a, b += tile.b_pitch()) add_products<1>(tile, a, b, sums);
  }
}

// A Job says what a team is to compute. It has `tile()`; the `rows()`, `cols()` and `depth()` that exist; and the views
// `a()`, `b()` and `c()`. They are asked again after each barrier, since the sums leave no registers to keep them in.
// Sums outside those rows and columns are of whatever lay in shared memory, and are dropped.

/// More `Steps` at a time take fewer instructions and more registers.
template <int Steps, class T, class Job>
__device__ void multiply(const Step& step, const Job& job, Sums<T>& sums) {
#pragma unroll 1
  for (decltype(job.depth()) done = 0; done < job.depth(); done += job.tile().chunk) {
    const Team team = step.team();
    T* shared = step.shared<T>();
    const Tile<T> tile = job.tile();
    const auto count = static_cast<int>(job.depth() - done < tile.chunk ? job.depth() - done : tile.chunk);
    const auto a = job.a().from(0, done);
    const auto b = job.b().from(done, 0);
    const int rows = job.rows();
    const int cols = job.cols();
    start_load(team, rows, count, a, shared + tile.a_start(), tile.a_pitch());
    start_load(team, count, cols, b, shared + tile.b_start(), tile.b_pitch());
    finish_loads(team);
    multiply_chunk<Steps>(team, job.tile(), shared, count, sums);
    step.team().sync();
  }
}

/// Makes each of this thread's elements of the tile in shared memory `update(sum, element)`.
template <class T, class Update>
__device__ void update_c(Team team, const Tile<T>& tile, T* shared, const Sums<T>& sums, Update update) {
  constexpr int length = pack_length<T>;
  const Seat seat(team, tile.across);
  if (seat.row >= tile.down) return;
  T* first = shared + seat.row * tile.cols() + seat.col * length;
#pragma unroll
  for (int row = 0; row < thread_rows; ++row, first += tile.down * tile.cols()) {
#pragma unroll
    for (int pack = 0; pack < thread_cols / length; ++pack) {
      Pack<T>& place = pack_at(first + pack * tile.across * length);
      Pack<T> c = place;
#pragma unroll
      for (int i = 0; i < length; ++i) c.at[i] = update(sums[row][pack * length + i], c.at[i]);
      place = c;
    }
  }
}

/// Leaves `alpha * sums + beta * c` in shared memory. An `alpha` of -0 leaves even the sign of a zero `beta * c`.
template <class T, class Job>
__device__ void add_to_c(const Step& step, const Job& job, const Sums<T>& sums, T alpha, T beta) {
  T* shared = step.shared<T>();
  if (beta == 0) {
    return update_c(step.team(), job.tile(), shared, sums, [=](T sum, T) { return fma(alpha, sum, T{0}); });
  }
  if (!job.tile().c_apart) {
    start_load(step.team(), job.rows(), job.cols(), job.c(), shared, job.tile().cols());
    finish_loads(step.team());
  }
  update_c(step.team(), job.tile(), shared, sums, [=](T sum, T c) { return fma(alpha, sum, beta * c); });
}

template <class T, class Job>
__device__ void store_c(const Step& step, const Job& job) {
  step.team().sync();
  store(step.team(), job.rows(), job.cols(), step.shared<T>(), job.tile().cols(), job.c());
}

}  // namespace sheaf::cuda::gemm
