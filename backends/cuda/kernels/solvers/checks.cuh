// Looking for bad pivots, and keeping a large solve that has one from writing.
#pragma once

#include <cstdint>
#include <optional>

#include "kernels/solvers/tiles.cuh"
#include "sheaf/plugin/helpers/solvers/rules.hpp"

namespace sheaf::cuda::solvers {

/// Empty in a step of a large item, which leaves the report to a step that sees the whole matrix.
using Report = std::optional<FailureSlot>;

__device__ inline void report_failure(const Step& step, Report report, plugin::Failure failure) {
  if (report && step.part() == 0 && step.team().rank() == 0) step.fail(*report, {failure.code, failure.detail});
}

/// Where a large solve's first step notes that the item has failed. The steps of other items have none.
struct Guard {
  std::optional<Scratch<bool>> failed;

  [[nodiscard]] __device__ bool stops(const Step& step) const { return failed && *step.data(*failed); }
};

/// Reports the first entry of the pivots that is no row, or else the first 0 or NaN on the diagonal, and is then false.
template <class T>
__device__ bool is_solvable(const Step& step, const plugin::Solve& system, Report report) {
  const Team team = step.team();
  const std::int64_t size = system.size();
  const View<T, std::int64_t> a = elements_of<T>(system.a);
  std::int64_t first = INT64_MAX;  // The diagonal's elements are numbered on from the pivots' entries.
#pragma unroll 1
  for (std::int64_t i = team.rank(); i < size; i += team.size()) {
    if (system.reads_diagonal() && !plugin::is_usable_pivot(*global(&a(i, i)))) first = min(first, size + i);
    if (i < system.pivots.rows && !system.is_row(plugin::load_integer(system.pivots, i))) first = min(first, i);
  }
  if (!team.any(first != INT64_MAX)) return true;
  first = team.least(first);
  report_failure(step, report, first < size ? plugin::pivot_out_of_range(first) : plugin::bad_pivot(first - size));
  return false;
}

/// The first step of a large solve, and the last of a large Lu.
template <class T>
struct Check {
  static constexpr Family family = Family::large_solvers;

  plugin::Solve system;
  FailureSlot slot;
  Scratch<bool> failed;

  __device__ void run(const Step& step) const {
    const bool solvable = is_solvable<T>(step, system, slot);
    if (step.team().rank() == 0) *step.data(failed) = !solvable;
  }
};

/// For a block that reads the diagonal of a matrix of that size.
inline Work diagonal_work(std::int64_t size) {
  return {.threads = block_threads, .time = cost::of_trip * static_cast<double>(divide_up(size, block_threads))};
}

template <class T>
Guard record_check(const plugin::Solve& system, FailureSlot slot, Recorder& recorder) {
  const Scratch<bool> failed = recorder.scratch<bool>(1);
  recorder.add(Check<T>{system, slot, failed}, diagonal_work(system.size()));
  return {failed};
}

}  // namespace sheaf::cuda::solvers
