// Gemm: from an item to its step.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "kernels/core/recorder.hpp"
#include "kernels/gemm/steps.cuh"
#include "kernels/gemm/tiling.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::cuda {
namespace gemm {

/// True if an int holds the offset of every element.
template <class T>
bool is_near(const plugin::StridedMatrix<T>& matrix) {
  return matrix.rows * std::abs(matrix.row_stride) + matrix.cols * std::abs(matrix.col_stride) <= INT32_MAX;
}

template <class T, class Index>
bool is_same(const plugin::StridedMatrix<T>& c, const View<T, Index>& other, std::int64_t rows, std::int64_t cols) {
  return other.data == c.data && other.row_stride == c.row_stride && other.col_stride == c.col_stride &&
         rows == c.rows && cols == c.cols;
}

template <class T>
void record_small(const Product<T>& product, Tile<T> tile, Real<T> alpha, Real<T> beta, Recorder& recorder) {
  const auto& [a, b, c] = product;
  int threads = fit_team(tile, a.cols, least_team(tile));
  auto* previous = recorder.previous<Small<T>>();
  if (previous != nullptr && is_same(c, previous->result, previous->m, previous->n)) {
    Tile<T> beside_c = tile;
    beside_c.c_apart = true;
    if (const int team = fit_team(beside_c, a.cols, least_team(tile), std::max(threads, warp_threads)); team != 0) {
      previous->leaves_c = true;
      tile = beside_c;
      threads = team;
    }
  }
  recorder.add(Small<T>{.k = static_cast<int>(a.cols),
                        .m = static_cast<std::uint8_t>(c.rows),
                        .n = static_cast<std::uint8_t>(c.cols),
                        .chunk = static_cast<std::uint8_t>(tile.chunk),
                        .alpha_source = alpha.source,
                        .beta_source = beta.source,
                        .b_by_columns = tile.b_by_columns,
                        .takes_c = tile.c_apart,
                        .leaves_c = false,
                        .alpha_bits = alpha.bits,
                        .beta_bits = beta.bits,
                        .left = view_of<int>(a),
                        .result = view_of<int>(c),
                        .right = view_of<int>(b)},
               work_for(tile, threads, a.cols));
}

template <class T>
void record_large(const Product<T>& product, Real<T> alpha, Real<T> beta, Recorder& recorder) {
  auto [tiling, work] = cut_into_jobs(product);
  Large<T> large{tiling, alpha, beta, {}, {}};
  if (tiling.slices > 1) {
    large.finished = recorder.counters(tiling.jobs / tiling.slices);
    large.slice_sums = recorder.scratch<Pack<T>>(tiling.jobs * tiling.tile.threads() * Large<T>::packs);
  } else if (const auto* previous = recorder.previous<Large<T>>()) {
    const Tiling<T>& before = previous->tiling;
    work.follows_by_part = before.slices == 1 && is_same(product.c, before.c, before.m, before.n);
  }
  recorder.add(large, work);
}

}  // namespace gemm

struct GemmOps {
  using Kernels = List<gemm::Small<float>, gemm::Small<double>, gemm::Large<float>, gemm::Large<double>>;

  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    const auto op = plugin::arguments<schema::Gemm>(item);
    gemm::Product<T> product{op.a.as<T>(), op.b.as<T>(), op.c.as<T>()};
    auto& [a, b, c] = product;
    if (c.empty()) return;
    if (op.alpha.address == 0 && static_cast<T>(op.alpha.value) == 0) a.cols = b.rows = 0;
    product.turn_to_rows();

    const Real<T> alpha = recorder.real<T>(op.alpha);
    const Real<T> beta = recorder.real<T>(op.beta);
    const gemm::Tile<T> tile = gemm::tile_for(product);
    const bool one_job = c.rows <= tile.rows() && c.cols <= tile.cols() && gemm::slices_for(1, a.cols) == 1;
    if (one_job && gemm::is_near(a) && gemm::is_near(b) && gemm::is_near(c)) {
      return gemm::record_small(product, tile, alpha, beta, recorder);
    }
    gemm::record_large(product, alpha, beta, recorder);
  }

  static constexpr auto ops = typed_ops<f32_f64, GemmOps>(SHEAF_OP_GEMM);
};

}  // namespace sheaf::cuda
