// Swapping rows as a vector of pivots says. Each thread keeps to its own columns, so none waits for another.
#pragma once

#include <cstdint>
#include <utility>

#include "kernels/solvers/checks.cuh"
#include "kernels/solvers/tiles.cuh"

namespace sheaf::cuda::solvers {

/// Applies `count` of the system's pivots, from `first` on, to one column of b, in the order that the system asks for.
template <class T, class Index>
__device__ void swap_in_column(const plugin::Solve& system, Index first, Index count, View<T, Index> b, Index col) {
#pragma unroll 1
  for (Index done = 0; done < count; ++done) {
    const Index row = first + (system.swaps_last ? count - 1 - done : done);
    const auto partner = static_cast<Index>(system.partner(row));
    if (partner != row) std::swap(b(row, col), b(partner, col));
  }
}

/// Swaps rows of the system's b, in device memory.
template <class T>
struct Swaps {
  static constexpr Family family = Family::large_solvers;

  plugin::Solve system;
  std::int64_t first;
  std::int64_t count;
  std::int64_t skipped;  // That many columns, from the column `first` on, have had these swaps.
  Guard guard;

  __device__ void run(const Step& step) const {
    if (guard.stops(step)) return;
    const int threads = step.team().size();
#pragma unroll 1
    for (std::int64_t at = step.part() * threads + step.team().rank(); at < cols(); at += step.parts() * threads) {
      swap_in_column(system, first, count, elements_of<T>(system.b), at < first ? at : at + skipped);
    }
  }

  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t cols() const { return system.b.cols - skipped; }
};

template <class T>
void record_swaps(const Swaps<T>& swaps, Recorder& recorder) {
  if (swaps.count == 0 || swaps.cols() == 0) return;
  const Work work{.threads = team_for(swaps.cols()), .time = cost::of_trip * static_cast<double>(swaps.count)};
  recorder.add(swaps, work.repeated(divide_up(swaps.cols(), work.threads)));
}

}  // namespace sheaf::cuda::solvers
