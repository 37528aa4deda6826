// Gemm: from an item to its step.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "kernels/core/member.cuh"
#include "kernels/core/recorder.hpp"
#include "kernels/gemm/steps.cuh"
#include "kernels/gemm/tiling.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::cuda {
namespace gemm {

/// True if an int holds the offset of every element.
template <class T>
SHEAF_HOST_DEVICE bool is_near(const plugin::StridedMatrix<T>& matrix) {
  return matrix.rows * std::abs(matrix.row_stride) + matrix.cols * std::abs(matrix.col_stride) <= INT32_MAX;
}

template <class T, class Index>
bool is_same(const plugin::StridedMatrix<T>& c, const View<T, Index>& other, std::int64_t rows, std::int64_t cols) {
  return other.data == c.data && other.row_stride == c.row_stride && other.col_stride == c.col_stride &&
         rows == c.rows && cols == c.cols;
}

/// The product that an item asks for, with c by rows.
template <class T>
SHEAF_HOST_DEVICE Product<T> product_of(const plugin::Arguments<schema::Gemm>& op) {
  Product<T> product{op.a.as<T>(), op.b.as<T>(), op.c.as<T>()};
  if (op.alpha.address == 0 && static_cast<T>(op.alpha.value) == 0) product.a.cols = product.b.rows = 0;
  product.turn_to_rows();
  return product;
}

template <class T>
SHEAF_HOST_DEVICE bool is_small(const Product<T>& product, const Tile<T>& tile) {
  const bool is_one_job =
      product.c.rows <= tile.rows() && product.c.cols <= tile.cols() && product.a.cols < 2 * least_depth;
  return is_one_job && is_near(product.a) && is_near(product.b) && is_near(product.c);
}

template <class T>
SHEAF_HOST_DEVICE Small<T> small_step(const Product<T>& product, const Tile<T>& tile, Real<T> alpha, Real<T> beta) {
  return Small<T>{.k = static_cast<int>(product.a.cols),
                  .m = static_cast<std::uint8_t>(product.c.rows),
                  .n = static_cast<std::uint8_t>(product.c.cols),
                  .chunk = static_cast<std::uint8_t>(tile.chunk),
                  .alpha_source = alpha.source,
                  .beta_source = beta.source,
                  .b_by_columns = tile.b_by_columns,
                  .takes_c = tile.c_apart,
                  .leaves_c = false,
                  .alpha_bits = alpha.bits,
                  .beta_bits = beta.bits,
                  .left = view_of<int>(product.a),
                  .result = view_of<int>(product.c),
                  .right = view_of<int>(product.b)};
}

template <class T>
void record_small(const Product<T>& product, Tile<T> tile, Real<T> alpha, Real<T> beta, Recorder& recorder) {
  const std::int64_t depth = product.a.cols;
  int threads = fit_team(tile, depth, least_team(tile));
  auto* previous = recorder.previous<Small<T>>();
  if (previous != nullptr && is_same(product.c, previous->result, previous->m, previous->n)) {
    Tile<T> beside_c = tile;
    beside_c.c_apart = true;
    if (const int team = fit_team(beside_c, depth, least_team(tile), std::max(threads, warp_threads)); team != 0) {
      previous->leaves_c = true;
      tile = beside_c;
      threads = team;
    }
  }
  recorder.add(small_step(product, tile, alpha, beta), work_for(tile, threads, depth));
}

/// A member cannot see its neighbours. So a chain hands c on only if a product of any depth and layout fits beside it.
template <class T>
SHEAF_HOST_DEVICE bool always_fits_beside_c(Tile<T> tile) {
  tile.c_apart = tile.b_by_columns = true;
  const int threads = std::max(least_team(tile), +warp_threads);
  return fit_team(tile, longest_side, threads, threads) != 0;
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

template <>
struct KernelsOf<Family::small_gemms_f32> : List<gemm::Small<float>> {};
template <>
struct KernelsOf<Family::small_gemms_f64> : List<gemm::Small<double>> {};
template <>
struct KernelsOf<Family::large_gemms> : InBothTypes<gemm::Large> {};

struct GemmOps {
  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    const auto op = plugin::arguments<schema::Gemm>(item);
    const gemm::Product<T> product = gemm::product_of<T>(op);
    if (product.c.empty()) return;
    const Real<T> alpha = recorder.real<T>(op.alpha);
    const Real<T> beta = recorder.real<T>(op.beta);
    const gemm::Tile<T> tile = gemm::tile_for(product);
    if (gemm::is_small(product, tile)) return gemm::record_small(product, tile, alpha, beta, recorder);
    gemm::record_large(product, alpha, beta, recorder);
  }

  template <class T>
  using MemberKernels = List<gemm::Small<T>>;

  SHEAF_HOST_DEVICE static bool takes_members(std::uint32_t op) { return op == SHEAF_OP_GEMM; }

  template <class T, class Steps>
  SHEAF_HOST_DEVICE static void encode_member(const Member& member, Steps& steps) {
    const auto op = member.arguments<schema::Gemm>();
    const gemm::Product<T> product = gemm::product_of<T>(op);
    if (product.c.empty()) return;
    gemm::Tile<T> tile = gemm::tile_for(product);
    if (!gemm::is_small(product, tile)) return steps.refuse();
    const bool hands_on = member.may_be_chained() && gemm::always_fits_beside_c(tile);
    tile.c_apart = hands_on;  // for the first too, so that its team is the one that the host expects
    const int threads = gemm::fit_team(tile, product.a.cols, gemm::least_team(tile));
    tile.c_apart = hands_on && member.follows;
    gemm::Small<T> small = gemm::small_step(product, tile, real_of<T>(op.alpha), real_of<T>(op.beta));
    small.leaves_c = hands_on && member.is_followed;
    steps.add(small, gemm::work_for(tile, threads, product.a.cols));
  }

  static constexpr auto ops = typed_ops<f32_f64, GemmOps>(SHEAF_OP_GEMM);
};

}  // namespace sheaf::cuda
