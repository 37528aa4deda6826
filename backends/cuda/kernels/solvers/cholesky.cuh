// Cholesky's factorisation, of a lower triangle. An upper one is the lower triangle of the transpose.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/solvers/checks.cuh"
#include "kernels/solvers/solve.cuh"
#include "kernels/solvers/tiles.cuh"
#include "kernels/solvers/update.cuh"

namespace sheaf::cuda::solvers {

/// Takes the products of the finished columns out of the panel that starts at `first`. A thread takes a row.
template <class T>
__device__ void catch_up(Team team, Tile<T> a, int size, int first) {
#pragma unroll 1
  for (int row = first + team.rank(); row < size; row += team.size()) {
    Quad<T> rest = quad_at(a, row, first);
#pragma unroll 1
    for (int done = 0; done < first; done += panel) {
      const Quad<T> own = quad_at(a, row, done);
#pragma unroll
      for (int col = 0; col < panel; ++col) {
        const Quad<T> other = quad_at(a, first + col, done);
#pragma unroll
        for (int p = 0; p < panel; ++p) rest.at[col] = fma(-own.at[p], other.at[p], rest.at[col]);
      }
    }
    quad_at(a, row, first) = rest;
  }
}

/// The factor of the top of a panel. Every thread works out all of it, which is quicker than passing it round.
template <class T>
class Corner {
 public:
  /// Only the first `count` rows exist, if that is less than a panel.
  __device__ Corner(Tile<T> top, int count) {
#pragma unroll
    for (int i = 0; i < panel; ++i) {
      rows_[i] = i < count ? quad_at(top, i, 0) : Quad<T>{};
      solve(rows_[i], i);
      T pivot = i < count ? rows_[i].at[i] : 1;
#pragma unroll
      for (int p = 0; p < i; ++p) pivot = fma(-rows_[i].at[p], rows_[i].at[p], pivot);
      if (i < count && !(pivot > 0)) first_bad_ = min(first_bad_, i);
      rows_[i].at[i] = std::sqrt(pivot);
      reciprocals_[i] = 1 / rows_[i].at[i];  // No root is so small that this overflows.
    }
  }

  /// The first pivot that is not above 0, or `panel`.
  [[nodiscard]] __device__ int first_bad() const { return first_bad_; }

  /// The factor's row from the matrix's row, which is the panel's row `number`. What lies above the diagonal is noise.
  [[nodiscard]] __device__ Quad<T> finished(Quad<T> row, int number) const {
    solve(row, panel);
#pragma unroll
    for (int i = 0; i < panel; ++i) row.at[i] = i == number ? rows_[i].at[i] : row.at[i];
    return row;
  }

 private:
  __device__ void solve(Quad<T>& row, int cols) const {
#pragma unroll
    for (int col = 0; col < cols; ++col) {
#pragma unroll
      for (int p = 0; p < col; ++p) row.at[col] = fma(-row.at[p], rows_[col].at[p], row.at[col]);
      row.at[col] *= reciprocals_[col];
    }
  }

  Quad<T> rows_[panel];
  T reciprocals_[panel];
  int first_bad_ = panel;
};

/// Returns the first pivot that is not above 0, or `size`. The rows before that one are complete.
template <class T>
__device__ int factor_symmetric(Team team, Tile<T> a, int size) {
#pragma unroll 1
  for (int first = 0; first < size; first += panel) {
    catch_up(team, a, size, first);
    team.sync();
    const Corner<T> corner(a.from(first, first), size - first);
    team.sync();
#pragma unroll 1
    for (int row = first + team.rank(); row < size; row += team.size()) {
      quad_at(a, row, first) = corner.finished(quad_at(a, row, first), row - first);
    }
    team.sync();
    if (corner.first_bad() < panel) return first + corner.first_bad();
  }
  return size;
}

/// Fills the triangle with NaN from the row of the bad pivot on.
template <class T, class Index>
__device__ void mark_failed(const Step& step, View<T, Index> a, Index size, Index pivot, Report report) {
  report_failure(step, report, plugin::bad_pivot(pivot));
  const Team team = step.team();
#pragma unroll 1
  for (Index row = pivot; row < size; ++row) {
#pragma unroll 1
    for (Index col = team.rank(); col <= row; col += team.size()) a(row, col) = std::numeric_limits<T>::quiet_NaN();
  }
  team.sync();
}

template <class T>
struct CholeskyTile {
  static constexpr Family family = Family::small_solvers;

  View<T, std::int64_t> a;
  Report report;
  int size;

  __device__ void run(const Step& step) const {
    const Team team = step.team();
    const Region triangle{size, size, {.first = 0}};
    const Tile<T> tile{step.shared<T>(), pitch_for<T>(size), 1};
    start_tile_load(team, triangle, a, tile);
    finish_loads(team);
    const int pivot = factor_symmetric(team, tile, triangle.rows);
    if (pivot < triangle.rows) mark_failed(step, tile, triangle.rows, pivot, report);
    store_tile(team, triangle, tile, a);
  }
};

/// The last step of a large item. A tile that failed has left the first NaN on the diagonal, and the steps after it
/// have spoilt only rows from there on.
template <class T>
struct CholeskyEnd {
  static constexpr Family family = Family::large_solvers;

  View<T, std::int64_t> a;
  std::int64_t size;
  FailureSlot slot;

  __device__ void run(const Step& step) const {
    const Team team = step.team();
    std::int64_t pivot = team.rank();
    while (pivot < size && plugin::is_usable_pivot(a(pivot, pivot))) pivot += team.size();
    pivot = team.least(pivot);
    team.sync();
    if (pivot < size) mark_failed(step, a, size, pivot, slot);
  }
};

/// `catch_up` reads whole panels of rows.
template <class T>
SHEAF_HOST_DEVICE std::int64_t room_for_symmetric(std::int64_t size) {
  return room_for<T>(divide_up(size, panel) * panel, size);
}

template <class T, class Steps>
SHEAF_HOST_DEVICE void record_cholesky_tile(const sheaf_operand& a, Report report, Steps& steps) {
  steps.add(CholeskyTile<T>{elements_of<T>(a), report, static_cast<int>(a.rows)},
            tile_work<T>(a.rows, room_for_symmetric<T>(a.rows), a.rows, 150));
}

/// A large matrix loses a band of columns at a time, until the rest is one tile.
template <class T>
void encode_cholesky(const plugin::Item& item, Recorder& recorder) {
  const sheaf_operand a = plugin::lower_triangle_of(item);
  if (a.rows == 0) return;
  const FailureSlot slot = recorder.failure_slot(item);
  if (fits<T>(room_for_symmetric<T>(a.rows))) return record_cholesky_tile<T>(a, slot, recorder);

  sheaf_operand rest = a;
  while (!fits<T>(room_for_symmetric<T>(rest.rows))) {
    const std::int64_t left = rest.rows - band_width;
    const sheaf_operand corner = block_of<T>(rest, 0, 0, band_width, band_width);
    const sheaf_operand below = block_of<T>(rest, band_width, 0, left, band_width);
    rest = block_of<T>(rest, band_width, band_width, left, left);
    record_cholesky_tile<T>(corner, std::nullopt, recorder);
    record_band_solve<T>(corner, plugin::transposed(below),
                         {.transposed = false, .lower = true, .unit_diagonal = false}, {}, recorder);
    record_update<T>(below, plugin::transposed(below), rest, Extent::lower, {}, recorder);
  }
  record_cholesky_tile<T>(rest, std::nullopt, recorder);
  recorder.add(CholeskyEnd<T>{elements_of<T>(a), a.rows, slot}, diagonal_work(a.rows));
}

}  // namespace sheaf::cuda::solvers
