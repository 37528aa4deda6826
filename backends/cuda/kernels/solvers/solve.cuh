// The three solves. A tile only ever substitutes forwards: an upper triangle is a lower one with its rows and columns
// counted from their ends.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/solvers/checks.cuh"
#include "kernels/solvers/swaps.cuh"
#include "kernels/solvers/tiles.cuh"
#include "kernels/solvers/update.cuh"

namespace sheaf::cuda::solvers {

/// Solves for the rows of b's panel that starts at `first`. A thread takes a column.
template <class T>
__device__ void solve_panel(Team team, Tile<T> lower, bool unit_diagonal, int first, Tile<T> b, int rows, int cols) {
#pragma unroll 1
  for (int col = team.rank(); col < cols; col += team.size()) {
    T x[panel];
#pragma unroll
    for (int i = 0; i < panel; ++i) {
      if (first + i >= rows) break;
      const Quad<T> factors = quad_at(lower, first + i, first);
      x[i] = b(first + i, col);
#pragma unroll
      for (int p = 0; p < i; ++p) x[i] = fma(-factors.at[p], x[p], x[i]);
      if (!unit_diagonal) x[i] /= factors.at[i];  // A tiny pivot has no reciprocal.
      b(first + i, col) = x[i];
    }
  }
}

/// One panel of forward substitution: solves for its rows of b, and takes their share out of the rows below.
template <class T>
__device__ void substitute(Team team, Tile<T> lower, bool unit_diagonal, int first, Tile<T> b, int rows, int cols) {
  solve_panel(team, lower, unit_diagonal, first, b, rows, cols);
  team.sync();
  if (first + panel >= rows) return;
  const Seats seats(team, cols);
#pragma unroll 1
  for (int col = seats.col; col < cols; col += seats.cols) {
    const T x[panel] = {b(first, col), b(first + 1, col), b(first + 2, col), b(first + 3, col)};
#pragma unroll 2
    for (int row = first + panel + seats.row; row < rows; row += seats.rows) {
      const Quad<T> factors = quad_at(lower, row, first);
      T rest = b(row, col);
#pragma unroll
      for (int p = 0; p < panel; ++p) rest = fma(-factors.at[p], x[p], rest);
      b(row, col) = rest;
    }
  }
  team.sync();
}

/// A system whose matrix is one tile. A job is `width` columns of b, which stay in shared memory through the swaps and
/// both sweeps.
template <class T>
struct SolveTile {
  static constexpr Family family = Family::small_solvers;

  plugin::Solve system;
  Guard guard;
  Report report;
  int width;

  __device__ void run(const Step& step) const {
    if (guard.stops(step) || !is_solvable<T>(step, system, report)) return;
#pragma unroll 1
    for (std::int64_t col = step.part() * width; col < system.b.cols; col += step.parts() * width) run_job(step, col);
  }

  __device__ void run_job(const Step& step, std::int64_t first_col) const {
    const Team team = step.team();
    const Region region{size(), static_cast<int>(min(system.b.cols - first_col, std::int64_t{width}))};
    const Tile<T> t{step.shared<T>(), pitch_for<T>(size()), 1};
    const Tile<T> b{&t(size(), 0), b_pitch(width), 1};
    start_tile_load(team, region, elements_of<T>(system.b).from(0, first_col), b);
#pragma unroll 1
    for (int number = 0; number < system.sweep_count; ++number) {
      const plugin::Sweep sweep = system.sweeps[number];
      load_triangle(team, sweep, t);
      if (number == 0 && !system.swaps_last) swap_rows(team, b, region.cols);
      const Tile<T> forwards = sweep.lower ? b : Tile<T>{&b(region.rows - 1, 0), -b.row_stride, 1};
#pragma unroll 1
      for (int first = 0; first < region.rows; first += panel) {
        substitute(team, t, sweep.unit_diagonal, first, forwards, region.rows, region.cols);
      }
    }
    if (system.swaps_last) swap_rows(team, b, region.cols);
    store_tile(team, region, b, elements_of<T>(system.b).from(0, first_col));
    team.sync();
  }

  __device__ void load_triangle(Team team, plugin::Sweep sweep, Tile<T> to) const {
    View<T, std::int64_t> t = elements_of<T>(system.a);
    if (sweep.transposed) t = t.transposed();
    if (!sweep.lower) t = {&t(size() - 1, size() - 1), -t.row_stride, -t.col_stride};
    start_tile_load(team, {size(), size(), {.first = sweep.unit_diagonal ? 1 : 0}}, t, to);
    finish_loads(team);
  }

  __device__ void swap_rows(Team team, Tile<T> b, int cols) const {
    if (system.pivots.rows == 0) return;
    if (team.rank() < cols) swap_in_column(system, 0, size(), b, team.rank());
    team.sync();
  }

  [[nodiscard]] __device__ int size() const { return static_cast<int>(system.size()); }

  /// An odd one, so that the elements of a column lie in different banks.
  SHEAF_HOST_DEVICE static int b_pitch(int width) { return width | 1; }
};

/// The elements that a SolveTile takes up.
template <class T>
SHEAF_HOST_DEVICE std::int64_t room_to_solve(std::int64_t size, int width) {
  return room_for<T>(size, size) + size * SolveTile<T>::b_pitch(width);
}

/// The columns of b that a job should take: a warp's worth, or as many as fit. It is 0 if too few do, and the matrix
/// must be cut.
template <class T>
SHEAF_HOST_DEVICE int width_for(const plugin::Solve& system) {
  const auto wanted = static_cast<int>(std::clamp<std::int64_t>(system.b.cols, 1, warp_threads));
  const int fewer = std::min(wanted, warp_threads / 2);
  if (fits<T>(room_to_solve<T>(system.size(), wanted))) return wanted;
  return fits<T>(room_to_solve<T>(system.size(), fewer)) ? fewer : 0;
}

/// The matrix is one tile, as one with a side of `band_width` always is.
template <class T, class Steps>
SHEAF_HOST_DEVICE void record_solve_tile(const plugin::Solve& system, Guard guard, Report report, Steps& steps) {
  const int width = width_for<T>(system);
  const std::int64_t size = system.size();
  const Work work =
      tile_work<T>(std::max<std::int64_t>(size, width), room_to_solve<T>(size, width), size * system.sweep_count, 100);
  const std::int64_t jobs = std::max<std::int64_t>(divide_up(system.b.cols, width), 1);  // One must check the matrix.
  steps.add(SolveTile<T>{system, guard, report, width}, work.repeated(jobs));
}

/// Solves `t x = b` for a t on the diagonal of a large matrix.
template <class T>
void record_band_solve(const sheaf_operand& t, const sheaf_operand& b, plugin::Sweep sweep, Guard guard,
                       Recorder& recorder) {
  if (b.cols > 0) record_solve_tile<T>({t, b, {}, {sweep}, 1, false}, guard, std::nullopt, recorder);
}

/// Solves for a band of unknowns at a time, and takes their share out of the rows that are left.
template <class T>
void record_sweep(const sheaf_operand& a, const sheaf_operand& b, plugin::Sweep sweep, Guard guard,
                  Recorder& recorder) {
  const sheaf_operand t = sweep.transposed ? plugin::transposed(a) : a;
  for (std::int64_t done = 0; done < t.rows; done += band_width) {
    const std::int64_t count = std::min<std::int64_t>(t.rows - done, band_width);
    const std::int64_t left = t.rows - done - count;
    const std::int64_t first = sweep.lower ? done : left;
    const std::int64_t first_left = sweep.lower ? done + count : 0;
    const sheaf_operand x = block_of<T>(b, first, 0, count, b.cols);
    record_band_solve<T>(block_of<T>(a, first, first, count, count), x, sweep, guard, recorder);
    record_update<T>(block_of<T>(t, first_left, first, left, count), x, block_of<T>(b, first_left, 0, left, b.cols),
                     Extent::whole, guard, recorder);
  }
}

template <class T>
void encode_solve(const plugin::Item& item, Recorder& recorder) {
  const plugin::Solve system = plugin::solve_of(item);
  if (system.size() == 0) return;
  const FailureSlot slot = recorder.failure_slot(item);
  if (width_for<T>(system) > 0) return record_solve_tile<T>(system, {}, slot, recorder);

  const Guard guard = record_check<T>(system, slot, recorder);
  const Swaps<T> swaps{system, 0, system.pivots.rows, 0, guard};
  if (!system.swaps_last) record_swaps(swaps, recorder);
  for (int i = 0; i < system.sweep_count; ++i) record_sweep<T>(system.a, system.b, system.sweeps[i], guard, recorder);
  if (system.swaps_last) record_swaps(swaps, recorder);
}

}  // namespace sheaf::cuda::solvers
