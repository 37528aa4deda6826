// Gemm in f16 and bf16, on the tensor cores. A warp sums a tile of 32 x 32 in f32, and loads its fragments straight
// from the operands, so any strides will do.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"
#include "sheaf/plugin/helpers/gemm/rules.hpp"

namespace sheaf::cuda {

/// A warp's `c += a b` for a of 16 x 8 and b of 8 x 8, with the fragments of PTX's `mma.m16n8k8`. Lane `4 g + t` holds
/// the columns `2 t` and `2 t + 1` of the rows g and `g + 8` of a and of c, and those rows of column g of b.
template <class Half>
struct Fragments {
  using Pair = std::uint32_t;  ///< The first element is in the low half.

  [[nodiscard]] __device__ static int g() { return static_cast<int>(threadIdx.x) % warp_threads / 4; }
  [[nodiscard]] __device__ static int t() { return static_cast<int>(threadIdx.x) % 4; }

  /// This lane's part of the 8 x 8 block at (row, col), with zeros past the matrix's edge.
  __device__ __forceinline__ static Pair load(plugin::StridedMatrix<const Half> x, std::int64_t row, std::int64_t col) {
    const auto element = [&](std::int64_t i, std::int64_t j) {
      return i < x.rows && j < x.cols ? Pair{x(i, j).bits()} : 0;
    };
    return element(row + g(), col + 2 * t()) | element(row + g(), col + 2 * t() + 1) << 16U;
  }

  __device__ __forceinline__ static void multiply(Pair upper, Pair lower, Pair b, float (&c)[4]) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
    if constexpr (std::is_same_v<Half, Float16>) {
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(upper), "r"(lower), "r"(b));
    } else if constexpr (__CUDA_ARCH__ >= 800) {
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(upper), "r"(lower), "r"(b));
    } else {
      multiply_by_shuffles(upper, lower, b, c);
    }
#else
    multiply_by_shuffles(upper, lower, b, c);
#endif
  }

 private:
  /// For cards whose tensor cores lack the type.
  __device__ __forceinline__ static void multiply_by_shuffles(Pair upper, Pair lower, Pair b, float (&c)[4]) {
    const auto part = [](Pair pair, unsigned shift) -> float {
      return Half::from_bits(static_cast<std::uint16_t>(pair >> shift));
    };
    const auto add = [&](Pair x, Pair y, float& sum) {
      sum = fma(part(x, 16), part(y, 16), fma(part(x, 0), part(y, 0), sum));
    };
    const Team warp(warp_threads);
#pragma unroll 1
    for (int pair = 0; pair < 4; ++pair) {
      const std::uint64_t rows = warp.broadcast(std::uint64_t{lower} << 32U | upper, 4 * g() + pair);
#pragma unroll
      for (int j = 0; j < 2; ++j) {
        const Pair column = warp.broadcast(b, 4 * (2 * t() + j) + pair);
        add(static_cast<Pair>(rows), column, c[j]);
        add(static_cast<Pair>(rows >> 32U), column, c[2 + j]);
      }
    }
  }
};

template <class Half>
struct HalfGemm {
  static constexpr Family family = Family::half_gemms;
  static constexpr int side = 32;
  using Lanes = Fragments<Half>;
  using Sums = float[side / 16][side / 8][4];

  plugin::Arguments<schema::Gemm> op;
  std::int64_t tiles_across;
  std::int64_t tiles;

  __device__ __forceinline__ void run(const Step& step) const {
    const std::int64_t depth = op.alpha.now<float>() == 0 ? 0 : op.a.cols;
    for (std::int64_t tile = step.part(); tile < tiles; tile += step.parts()) {
      const std::int64_t row = tile / tiles_across * side;
      const std::int64_t col = tile % tiles_across * side;
      Sums sums = {};
#pragma unroll 1
      for (std::int64_t first = 0; first < depth; first += 8) add_step(row, col, first, sums);
      write(row, col, depth == 0, sums);
    }
  }

 private:
  __device__ __forceinline__ void add_step(std::int64_t row, std::int64_t col, std::int64_t first, Sums& sums) const {
    typename Lanes::Pair a[side / 8];
#pragma unroll
    for (int i = 0; i < side / 8; ++i) a[i] = Lanes::load(op.a.as<Half>(), row + 8 * i, first);
#pragma unroll
    for (int j = 0; j < side / 8; ++j) {
      const typename Lanes::Pair b = Lanes::load(op.b.as<Half>().transposed(), col + 8 * j, first);
#pragma unroll
      for (int i = 0; i < side / 16; ++i) {
        if (row + 16 * i < op.c.rows && col + 8 * j < op.c.cols) Lanes::multiply(a[2 * i], a[2 * i + 1], b, sums[i][j]);
      }
    }
  }

  __device__ __forceinline__ void write(std::int64_t row, std::int64_t col, bool is_empty, const Sums& sums) const {
    const auto alpha = op.alpha.now<float>();
    const auto beta = op.beta.now<float>();
#pragma unroll
    for (int at = 0; at < side * side / warp_threads; ++at) {
      const std::int64_t i = row + 16 * (at / 16) + 8 * (at / 2 % 2) + Lanes::g();
      const std::int64_t j = col + 8 * (at / 4 % 4) + at % 2 + 2 * Lanes::t();
      const float sum = sums[at / 16][at / 4 % 4][at % 4];
      if (i >= op.c.rows || j >= op.c.cols) continue;
      op.c.data_type() == DataType::f32 ? plugin::finish_sum(sum, is_empty, alpha, beta, op.c.as<float>()(i, j))
                                        : plugin::finish_sum(sum, is_empty, alpha, beta, op.c.as<Half>()(i, j));
    }
  }
};

template <>
struct KernelsOf<Family::half_gemms> : List<HalfGemm<Float16>, HalfGemm<BFloat16>> {};

struct HalfGemmOps {
  template <class Half>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    const auto op = plugin::arguments<schema::Gemm>(item);
    if (op.c.address == 0) return;
    const std::int64_t across = divide_up(op.c.cols, HalfGemm<Half>::side);
    const std::int64_t tiles = across * divide_up(op.c.rows, HalfGemm<Half>::side);
    const Work work{.time = cost::of_trip + 16 * cost::of_instruction * static_cast<double>(op.a.cols)};
    recorder.add(HalfGemm<Half>{op, across, tiles}, work.repeated(tiles));
  }

  static constexpr auto ops = typed_ops<f16_bf16, HalfGemmOps>(SHEAF_OP_HALF_GEMM);
};

}  // namespace sheaf::cuda
