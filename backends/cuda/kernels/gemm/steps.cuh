// The steps of a gemm: a short record for a product that is one tile, and a general one.
#pragma once

#include <cstdint>
#include <utility>

#include "kernels/core/step.cuh"
#include "kernels/gemm/tile.cuh"
#include "kernels/gemm/tiling.cuh"

namespace sheaf::cuda::gemm {

/// One tile, with 32-bit offsets. It is its own Job, and its record has 80 bytes.
template <class T>
struct Small {
  static constexpr Family family = sizeof(T) == 4 ? Family::small_gemms_f32 : Family::small_gemms_f64;

  // In this order, the loads of the header, of a and of b bring all of the record into the cache.
  int k;  // 0 if alpha is the number 0
  std::uint8_t m, n, chunk;
  RealSource alpha_source : 2;
  RealSource beta_source : 2;
  bool b_by_columns : 1;
  bool takes_c : 1;  // A chain that adds into one block hands it on in shared memory.
  bool leaves_c : 1;
  std::uint64_t alpha_bits;  // With their sources, these two are Reals.
  std::uint64_t beta_bits;
  View<const T, int> left;
  View<T, int> result;
  View<const T, int> right;

  __device__ void run(const Step& step) const {
    Sums<T> sums = {};
    const bool has_products = k != 0 && (alpha_source == RealSource::number || alpha() != 0);
    if (has_products) multiply<pack_length<T> / 2>(step, *this, sums);
    add_to_c(step, *this, sums, has_products ? alpha() : -T{0}, Step::value(Real<T>{beta_bits, beta_source}));
    if (!leaves_c) store_c<T>(step, *this);
  }

  [[nodiscard]] __device__ T alpha() const { return Step::value(Real<T>{alpha_bits, alpha_source}); }
  [[nodiscard]] __device__ Tile<T> tile() const {
    return {divide_up<int>(m, thread_rows), divide_up<int>(n, thread_cols), chunk, b_by_columns, takes_c};
  }
  [[nodiscard]] __device__ int rows() const { return m; }
  [[nodiscard]] __device__ int cols() const { return n; }
  [[nodiscard]] __device__ int depth() const { return k; }
  [[nodiscard]] __device__ View<const T, int> a() const { return left; }
  [[nodiscard]] __device__ View<const T, int> b() const { return right; }
  [[nodiscard]] __device__ View<T, int> c() const { return result; }
};

static_assert(sizeof(Record<Small<float>>) == 80);

/// Any gemm. The last team to finish a slice of a tile adds all of them up, in the order of k.
template <class T>
struct Large {
  static constexpr Family family = Family::large_gemms;

  Tiling<T> tiling;
  Real<T> alpha, beta;
  Counters finished;  // For each tile, if there are several slices.
  Scratch<Pack<T>> slice_sums;

  __device__ void run(const Step& step) const {
#pragma unroll 1
    for (unsigned number = step.part(); number < tiling.jobs; number += step.parts()) {
      run_job(step, {tiling, number});
      step.team().sync();
    }
  }

  __device__ void run_job(const Step& step, const Job<T>& job) const {
    Sums<T> sums = {};
    if (has_products()) multiply<pack_length<T>>(step, job, sums);
    if (tiling.slices > 1 && !gather_slices(step, job, sums)) return;
    add_to_c(step, job, sums, has_products() ? Step::value(alpha) : -T{0}, Step::value(beta));
    store_c<T>(step, job);
  }

  [[nodiscard]] __device__ bool has_products() const { return tiling.k != 0 && Step::value(alpha) != 0; }

  /// True for the team that finishes last, whose sums are then those of the whole tile.
  __device__ bool gather_slices(const Step& step, const Job<T>& job, Sums<T>& sums) const {
    const bool has_sums = step.team().rank() < tiling.tile.threads();
    if (has_sums) save_slice(step, job.number, sums);
    if (!step.arrives_last(finished, job.tile_number(), tiling.slices)) return false;
    if (has_sums) add_slices(step, job.tile_number() * tiling.slices, sums);
    return true;
  }

  static constexpr int length = pack_length<T>;
  static constexpr int packs = thread_rows * thread_cols / length;

  /// This thread's first pack of a job's sums. The threads' packs are interleaved, so a warp moves whole lines.
  [[nodiscard]] __device__ Pack<T>* first_pack(const Step& step, unsigned job) const {
    return step.data(slice_sums) + (job * packs * tiling.tile.threads() + step.team().rank());
  }

  __device__ static T& sum_at(Sums<T>& sums, int index) { return sums[index / thread_cols][index % thread_cols]; }

  /// Leaves the sums zero.
  __device__ void save_slice(const Step& step, unsigned job, Sums<T>& sums) const {
    const int threads = tiling.tile.threads();
    Pack<T>* place = first_pack(step, job);
#pragma unroll
    for (int pack = 0; pack < packs; ++pack, place += threads) {
      Pack<T> saved;
#pragma unroll
      for (int i = 0; i < length; ++i) saved.at[i] = std::exchange(sum_at(sums, pack * length + i), 0);
      *place = saved;
    }
  }

  __device__ void add_slices(const Step& step, unsigned first_job, Sums<T>& sums) const {
    const int threads = tiling.tile.threads();
    const Pack<T>* place = first_pack(step, first_job);
#pragma unroll 1
    for (unsigned left = tiling.slices; left > 0; --left) {
#pragma unroll
      for (int pack = 0; pack < packs; ++pack, place += threads) {
        const Pack<T> saved = *place;
#pragma unroll
        for (int i = 0; i < length; ++i) sum_at(sums, pack * length + i) += saved.at[i];
      }
    }
  }
};

}  // namespace sheaf::cuda::gemm
