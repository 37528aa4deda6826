// c -= a b, which is most of the work of a large factorisation or solve. It runs on gemm's tiles.
#pragma once

#include <cstdint>

#include "kernels/gemm/tiling.cuh"
#include "kernels/solvers/checks.cuh"
#include "kernels/solvers/tiles.cuh"

namespace sheaf::cuda::solvers {

enum class Extent : std::uint8_t { whole, lower, upper };

template <class T>
struct Update {
  static constexpr Family family = Family::large_solvers;

  gemm::Tiling<T> tiling;  // Its k is one slice.
  Guard guard;
  Extent extent;  // Of c.

  __device__ void run(const Step& step) const {
    if (guard.stops(step)) return;
#pragma unroll 1
    for (unsigned number = step.part(); number < tiling.jobs; number += step.parts()) {
      const gemm::Job<T> job{tiling, number};
      const Region region = region_of(job);
      if (region.diagonals.first < region.rows && region.diagonals.last > -region.cols) run_job(step, job);
    }
  }

  __device__ void run_job(const Step& step, const gemm::Job<T>& job) const {
    gemm::Sums<T> sums = {};
    gemm::multiply<pack_length<T> / 2>(step, job, sums);
    const Team team = step.team();
    const Tile<T> c{step.shared<T>(), job.tile().cols(), 1};
    start_tile_load(team, region_of(job), job.c(), c);
    finish_loads(team);
    gemm::update_c(team, job.tile(), c.data, sums, [](T sum, T element) { return element - sum; });
    team.sync();
    store_tile(team, region_of(job), c, job.c());
    team.sync();
  }

  /// A c of which only a half counts is square, so an int holds its side.
  [[nodiscard]] __device__ Region region_of(const gemm::Job<T>& job) const {
    Region region{job.rows(), job.cols()};
    if (extent == Extent::lower) region.diagonals.first = static_cast<int>(job.col() - job.row());
    if (extent == Extent::upper) region.diagonals.last = static_cast<int>(job.col() - job.row());
    return region;
  }
};

/// `a` has at most `band_width` columns.
template <class T>
void record_update(const sheaf_operand& a, const sheaf_operand& b, const sheaf_operand& c, Extent extent, Guard guard,
                   Recorder& recorder) {
  gemm::Product<T> product{plugin::strided_matrix<const T>(a), plugin::strided_matrix<const T>(b),
                           plugin::strided_matrix<T>(c)};
  if (product.c.empty()) return;
  if (product.turn_to_rows() && extent != Extent::whole) {
    extent = extent == Extent::lower ? Extent::upper : Extent::lower;
  }
  const auto [tiling, work] = gemm::cut_into_jobs(product);
  recorder.add(Update<T>{tiling, guard, extent}, work);
}

}  // namespace sheaf::cuda::solvers
