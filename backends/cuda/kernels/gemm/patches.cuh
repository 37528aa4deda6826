// Dealing a product's result out to threads, each of which sums a small patch of it in registers. Neighbouring threads
// read the same rows and columns, which the first cache serves.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"

namespace sheaf::cuda {

/// A job is as many patches as a team has threads.
template <int Rows, int Cols>
class Patches {
 public:
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;

  /// Even an empty matrix has one job.
  Patches(std::int64_t m, std::int64_t n)
      : m_(m),
        n_(n),
        across_(team_for(std::min<std::int64_t>(divide_up(n, Cols), m > Rows ? 8 : warp_threads))),
        down_(team_for(divide_up(std::max<std::int64_t>(m, 1), Rows) * across_) / across_),
        jobs_across_(std::max<std::int64_t>(divide_up(n, std::int64_t{Cols} * across_), 1)),
        jobs_(jobs_across_ * std::max<std::int64_t>(divide_up(m, std::int64_t{Rows} * down_), 1)) {}

  /// For a sum of `depth` terms, each of which takes so many instructions for an element.
  [[nodiscard]] Work work(std::int64_t depth, int instructions) const {
    const double time = cost::of_trip + static_cast<double>(depth) * cost::of_instruction * Rows * Cols * instructions;
    return Work{.threads = down_ * across_, .time = time}.repeated(jobs_);
  }

  /// Calls `visit(row, col)` with the first element of each of this thread's patches.
  template <class Visit>
  __device__ __forceinline__ void for_each(const Step& step, Visit visit) const {
    const int rank = step.team().rank();
    for (std::int64_t job = step.part(); job < jobs_; job += step.parts()) {
      const std::int64_t row = (job / jobs_across_ * down_ + rank / across_) * Rows;
      const std::int64_t col = (job % jobs_across_ * across_ + rank % across_) * Cols;
      if (row < m_ && col < n_) visit(row, col);
    }
  }

  /// `sums[i][j] += left(row + i) * right(col + j)`. Past the edge it repeats the last row or column.
  template <class T, class Left, class Right>
  __device__ __forceinline__ void add_term(T (&sums)[Rows][Cols], std::int64_t row, std::int64_t col, Left left,
                                           Right right) const {
    T across[Cols];
#pragma unroll
    for (int j = 0; j < Cols; ++j) across[j] = right(col + j < n_ ? col + j : n_ - 1);
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      const T factor = left(row + i < m_ ? row + i : m_ - 1);
#pragma unroll
      for (int j = 0; j < Cols; ++j) sums[i][j] = plugin::multiply_add(factor, across[j], sums[i][j]);
    }
  }

  /// Calls `take(sum, i, j)` for each element of the patch that lies in the matrix.
  template <class T, class Take>
  __device__ __forceinline__ void hand_over(const T (&sums)[Rows][Cols], std::int64_t row, std::int64_t col,
                                            Take take) const {
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
#pragma unroll
      for (int j = 0; j < Cols; ++j) {
        if (row + i < m_ && col + j < n_) take(sums[i][j], row + i, col + j);
      }
    }
  }

 private:
  std::int64_t m_;
  std::int64_t n_;
  int across_;  // threads
  int down_;
  std::int64_t jobs_across_;
  std::int64_t jobs_;
};

}  // namespace sheaf::cuda
