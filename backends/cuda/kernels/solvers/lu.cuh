// LU with partial pivoting.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/core/reduction.cuh"
#include "kernels/core/strips.cuh"
#include "kernels/solvers/checks.cuh"
#include "kernels/solvers/solve.cuh"
#include "kernels/solvers/swaps.cuh"
#include "kernels/solvers/tiles.cuh"
#include "kernels/solvers/update.cuh"

namespace sheaf::cuda::solvers {

/// The best pivot so far: the first NaN, or else the first of the largest elements.
template <class T, class Index>
struct Candidate {
  /// The bits of a magnitude, which have its order. All NaNs have the highest.
  using Weight = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

  Weight weight = 0;
  Index row = std::numeric_limits<Index>::max();

  __device__ void add(T element, Index in_row) {
    add({std::isnan(element) ? ~Weight{0} : __builtin_bit_cast(Weight, std::abs(element)), in_row});
  }

  __device__ void add(Candidate other) {
    if (other.weight > weight || (other.weight == weight && other.row < row)) *this = other;
  }

  /// The team's best. All of its threads have then finished reading.
  [[nodiscard]] __device__ Candidate over(Team team) const {
    const Weight most = ~team.least(~weight);
    const Index first = team.least(weight == most ? row : Candidate{}.row);
    team.sync();
    return {most, first};
  }
};

template <class T, class Index>
__device__ void swap_two_rows(Team team, View<T, Index> a, Index cols, Index row, Index other) {
#pragma unroll 1
  for (Index col = team.rank(); col < cols; col += team.size()) std::swap(a(row, col), a(other, col));
}

/// Below a pivot of 0 all is 0, and stays so.
template <class T>
__device__ T multiplier(T element, T pivot) {
  return pivot == 0 ? element : element / pivot;
}

/// Where a band's pivots go.
struct Pivots {
  sheaf_operand vector;
  std::int64_t first;  ///< The band's first row and column in the whole matrix.

  __device__ void set(Team team, std::int64_t col, std::int64_t row) const {
    if (team.rank() == 0) plugin::store_integer(vector, first + col, first + row);
  }
};

/// A matrix, or a band of its columns, that is one tile. Each panel is factored a column at a time, and is then a panel
/// of forward substitution for the columns to its right.
template <class T>
struct LuTile {
  static constexpr Family family = Family::small_solvers;

  View<T, std::int64_t> a;
  Pivots pivots;
  Report report;
  int rows;
  int cols;

  __device__ void run(const Step& step) const {
    const Team team = step.team();
    const Region all{rows, cols};
    const Tile<T> tile{step.shared<T>(), pitch_for<T>(cols), 1};
    start_tile_load(team, all, a, tile);
    finish_loads(team);
    const int steps = min(all.rows, all.cols);
    int first_bad = steps;
#pragma unroll 1
    for (int k = 0; k < steps; ++k) {
      choose_pivot(team, tile, all, k);
      if (!plugin::is_usable_pivot(tile(k, k))) first_bad = min(first_bad, k);
      eliminate(team, tile, all.rows, k);
      const int end = (k / panel + 1) * panel;
      if (k + 1 == min(end, steps) && end < all.cols) {
        substitute(team, tile, true, end - panel, tile.from(0, end), all.rows, all.cols - end);
      }
    }
    if (first_bad < steps) report_failure(step, report, plugin::bad_pivot(first_bad));
    store_tile(team, all, tile, a);
  }

  /// Moves it to the diagonal.
  __device__ void choose_pivot(Team team, Tile<T> tile, Region all, int k) const {
    Candidate<T, int> own;
#pragma unroll 1
    for (int row = k + team.rank(); row < all.rows; row += team.size()) own.add(tile(row, k), row);
    const int chosen = own.over(team).row;
    pivots.set(team, k, chosen);
    if (chosen == k) return;
    swap_two_rows(team, tile, all.cols, k, chosen);
    team.sync();
  }

  /// Only within the panel. A thread takes a row.
  __device__ static void eliminate(Team team, Tile<T> tile, int rows, int k) {
    const int first = k / panel * panel;
    const Quad<T> top = quad_at(tile, k, first);
#pragma unroll 1
    for (int row = k + 1 + team.rank(); row < rows; row += team.size()) {
      const T factor = multiplier(tile(row, k), tile(k, k));
      Quad<T> own = quad_at(tile, row, first);
#pragma unroll
      for (int i = 0; i < panel; ++i) {
        if (first + i == k) own.at[i] = factor;
        if (first + i > k) own.at[i] = fma(-factor, top.at[i], own.at[i]);
      }
      quad_at(tile, row, first) = own;
    }
    team.sync();
  }
};

/// One column of a band that is too tall for a tile, in device memory. The parts share out the rows: they eliminate
/// with the pivot before, and look for this one. The last to finish moves it to the diagonal.
template <class T>
struct LuColumn {
  static constexpr Family family = Family::large_solvers;

  using Best = Candidate<T, std::int64_t>;

  View<T, std::int64_t> a;
  Pivots pivots;
  std::int64_t rows;
  int cols;
  int k;  // From 0 to `cols`, where only the elimination is left.
  Reduction<Best> search;

  __device__ void run(const Step& step) const {
    const Team team = step.team();
    Best own;
#pragma unroll 1
    for (std::int64_t row = k + step.part() * team.size() + team.rank(); row < rows;
         row += step.parts() * team.size()) {
      if (k > 0) eliminate(row);
      if (k < cols) own.add(a(row, k), row);
    }
    if (k == cols || !search.finish(step, own)) return;
    pivots.set(team, k, own.row);
    swap_two_rows<T, std::int64_t>(team, a, cols, k, own.row);
  }

  __device__ void eliminate(std::int64_t row) const {
    const T factor = multiplier(a(row, k - 1), a(k - 1, k - 1));
    a(row, k - 1) = factor;
#pragma unroll 1
    for (int col = k; col < cols; col += strip_length<T>) {
      T top[strip_length<T>] = {};
      T own[strip_length<T>] = {};
      load_strip(&a(k - 1, col), a.col_stride, cols - col, top);
      load_strip(&a(row, col), a.col_stride, cols - col, own);
#pragma unroll
      for (int i = 0; i < strip_length<T>; ++i) own[i] = fma(-factor, top[i], own[i]);
      store_strip(&a(row, col), a.col_stride, cols - col, own);
    }
  }
};

template <class T, class Steps>
SHEAF_HOST_DEVICE void record_lu_tile(const sheaf_operand& a, const Pivots& pivots, Report report, Steps& steps) {
  steps.add(LuTile<T>{elements_of<T>(a), pivots, report, static_cast<int>(a.rows), static_cast<int>(a.cols)},
            tile_work<T>(std::max(a.rows, a.cols), room_for<T>(a.rows, a.cols), std::min(a.rows, a.cols), 500));
}

template <class T>
void record_lu_columns(const sheaf_operand& band, const Pivots& pivots, Recorder& recorder) {
  const Work one{.threads = block_threads, .time = 6 * cost::of_trip};
  const Work work = one.repeated(divide_up(band.rows, block_threads));
  const auto search = Reduction<typename LuColumn<T>::Best>::of(work, recorder);
  const auto cols = static_cast<int>(band.cols);
  for (int k = 0; k <= cols; ++k) {
    recorder.add(LuColumn<T>{elements_of<T>(band), pivots, band.rows, cols, k, search}, work);
  }
}

/// Factors the first columns of `rest`, and returns how many. They are as many as fit a tile, unless that is so few
/// that the update after them would be slow.
template <class T>
std::int64_t record_lu_band(const sheaf_operand& rest, const Pivots& pivots, Recorder& recorder) {
  const auto band = [&](std::int64_t width) {
    return block_of<T>(rest, 0, 0, rest.rows, std::min({width, rest.rows, rest.cols}));
  };
  for (int width = band_width; width >= 2 * panel; width -= panel) {
    if (!fits<T>(room_for<T>(rest.rows, band(width).cols))) continue;
    record_lu_tile<T>(band(width), pivots, std::nullopt, recorder);
    return band(width).cols;
  }
  record_lu_columns<T>(band(band_width / 2), pivots, recorder);
  return band(band_width / 2).cols;
}

/// A large matrix loses a band of columns, and as many rows, at a time.
template <class T>
void encode_lu(const plugin::Item& item, Recorder& recorder) {
  const auto [a, pivots] = plugin::arguments<schema::Lu>(item);
  const std::int64_t steps = pivots.rows;
  if (steps == 0) return;
  const FailureSlot slot = recorder.failure_slot(item);
  if (fits<T>(room_for<T>(a.rows, a.cols))) return record_lu_tile<T>(a, {pivots, 0}, slot, recorder);

  for (std::int64_t first = 0, end = 0; first < steps; first = end) {
    const sheaf_operand rest = block_of<T>(a, first, first, a.rows - first, a.cols - first);
    const std::int64_t width = record_lu_band<T>(rest, {pivots, first}, recorder);
    end = first + width;
    const sheaf_operand right = block_of<T>(a, first, end, width, a.cols - end);
    record_swaps(Swaps<T>{{a, a, pivots, {}, 0, false}, first, width, width, {}}, recorder);
    record_band_solve<T>(block_of<T>(a, first, first, width, width), right,
                         {.transposed = false, .lower = true, .unit_diagonal = true}, {}, recorder);
    record_update<T>(block_of<T>(a, end, first, a.rows - end, width), right,
                     block_of<T>(a, end, end, a.rows - end, a.cols - end), Extent::whole, {}, recorder);
  }
  const plugin::Sweep with_u{.transposed = false, .lower = false, .unit_diagonal = false};
  record_check<T>({block_of<T>(a, 0, 0, steps, steps), {}, {}, {with_u}, 1, false}, slot, recorder);
}

}  // namespace sheaf::cuda::solvers
