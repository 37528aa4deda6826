// How the threads of an element-wise step share out its elements. Each takes a strip of a few at a time, and loads
// them all before it uses one, so that their trips to memory overlap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"
#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::cuda {

/// 32 bytes of each operand, which is what memory delivers at once.
template <class T>
inline constexpr int strip_length = 32 / sizeof(T);

/// Where `count` elements lie in each of two operands.
template <class Stride>
struct Strip {
  std::int64_t x;
  std::int64_t y;
  Stride x_stride;
  Stride y_stride;
  int count;
};

/// Leaves the values after the first `count` as they are.
template <class T, class Value, int Length, class Stride>
__device__ void load_strip(const T* from, Stride stride, int count, Value (&values)[Length]) {
#pragma unroll
  for (int i = 0; i < Length; ++i, from += stride) {
    if (i < count) values[i] = *global(from);
  }
}

template <class T, class Value, int Length, class Stride>
__device__ void store_strip(T* to, Stride stride, int count, const Value (&values)[Length]) {
#pragma unroll
  for (int i = 0; i < Length; ++i, to += stride) {
    if (i < count) *global(to) = static_cast<T>(values[i]);
  }
}

/// A team, or several, for that many strips.
SHEAF_HOST_DEVICE inline Work work_for_strips(std::int64_t strips) {
  constexpr int fewest_threads = 4;
  constexpr int most_parts = 4096;  // a few for each block that a large card runs at once
  Work work{.threads = block_threads};
  if (strips <= 4 * warp_threads) {
    work.threads = team_for(std::clamp<std::int64_t>(strips, fewest_threads, warp_threads));
  } else if (strips > 4 * block_threads) {
    work.parts = static_cast<int>(std::min<std::int64_t>(divide_up(strips, 2 * block_threads), most_parts));
  }
  const std::int64_t teams_worth = divide_up(strips, work.threads);
  work.time = cost::of_trip * static_cast<double>(work.parts == 1 ? teams_worth : divide_up(teams_worth, work.parts));
  return work;
}

/// Two packed vectors. A team takes consecutive elements at each step of its strips.
template <int Length>
struct Line {
  std::int64_t length;

  [[nodiscard]] SHEAF_HOST_DEVICE Work work() const { return work_for_strips(divide_up(length, Length)); }

  template <class Visit>
  __device__ void for_each_strip(const Step& step, Visit visit) const {
    const int threads = step.team().size();
    const int chunk = Length * threads;
    const std::int64_t end = length;
    const int stride = step.parts() * chunk;
#pragma unroll 1
    for (std::int64_t at = step.part() * chunk + step.team().rank(); at < end; at += stride) {
      const auto left = static_cast<int>(min(end - at, std::int64_t{chunk}));
      visit(Strip<int>{at, at, threads, threads, (left + threads - 1) >> (__ffs(threads) - 1)});
    }
  }
};

/// Two matrices with any strides. Neighbouring threads take neighbours in a row of y.
template <int Length>
struct Grid {
  /// Strips along a row are interleaved, a warp's worth at a time, over this many columns.
  static constexpr int chunk = Length * warp_threads;

  std::int64_t rows, cols;
  std::int64_t x_row_stride, x_col_stride;
  std::int64_t y_row_stride, y_col_stride;
  bool down;  ///< Strips run down the columns.

  /// The matrices have been straightened.
  template <class X, class Y>
  SHEAF_HOST_DEVICE static Grid of(const plugin::StridedMatrix<X>& x, const plugin::StridedMatrix<Y>& y) {
    // Where x runs down the columns, a strip that does so too uses all of the memory that it loads.
    const bool crosses = x.row_stride != 0 && std::abs(x.row_stride) < std::abs(x.col_stride);
    const bool down = y.rows > 1 && (crosses || y.cols < chunk);
    return {y.rows, y.cols, x.row_stride, x.col_stride, y.row_stride, y.col_stride, down};
  }

  /// The strips that lie side by side.
  [[nodiscard]] SHEAF_HOST_DEVICE std::uint64_t width() const {
    const auto all = static_cast<std::uint64_t>(cols);
    return down ? all : all / chunk * warp_threads + (all % chunk < warp_threads ? all % chunk : warp_threads);
  }
  [[nodiscard]] SHEAF_HOST_DEVICE std::uint64_t strips() const {
    return (down ? divide_up<std::uint64_t>(rows, Length) : rows) * width();
  }
  [[nodiscard]] SHEAF_HOST_DEVICE Work work() const { return work_for_strips(static_cast<std::int64_t>(strips())); }

  template <class Visit>
  __device__ void for_each_strip(const Step& step, Visit visit) const {
    const int threads = step.team().size();
#pragma unroll 1
    for (std::uint64_t at = step.part() * threads + step.team().rank(); at < strips(); at += step.parts() * threads) {
      const std::uint64_t band = at / width();
      visit(strip_at(band, at - band * width()));
    }
  }

  [[nodiscard]] __device__ Strip<std::int64_t> strip_at(std::uint64_t band, std::uint64_t place) const {
    const auto row = static_cast<std::int64_t>(down ? band * Length : band);
    const auto col = static_cast<std::int64_t>(down ? place : place / warp_threads * chunk + place % warp_threads);
    const std::uint64_t left = down ? rows - row : divide_up<std::uint64_t>(cols - col, warp_threads);
    return {.x = row * x_row_stride + col * x_col_stride,
            .y = row * y_row_stride + col * y_col_stride,
            .x_stride = down ? x_row_stride : warp_threads * x_col_stride,
            .y_stride = down ? y_row_stride : warp_threads * y_col_stride,
            .count = static_cast<int>(min(left, std::uint64_t{Length}))};
  }
};

}  // namespace sheaf::cuda
