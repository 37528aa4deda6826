// A product of f16 or bf16 matrices, as one in f32. A result in their own type is rounded once, at the end.
#if defined(SHEAF_CPU_HALF_BLOCKS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_HALF_BLOCKS
#undef SHEAF_CPU_HALF_BLOCKS
#else
#define SHEAF_CPU_HALF_BLOCKS
#endif

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/core/half_floats-inl.hpp"
#include "kernels/gemm/next_operands.hpp"
#include "kernels/gemm/products-inl.hpp"
#include "sheaf/plugin/complex.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

template <class Half>
class HalfBlocks {
 public:
  static constexpr std::int64_t side = 96;

  template <class Result>
  static HWY_NOINLINE void multiply(plugin::InputMatrix<Half> a, plugin::InputMatrix<Half> b, HostMatrix<Result> c,
                                    float alpha, float beta, NextOperands next) {
    HWY_ALIGN float left[side * depth];
    HWY_ALIGN float right[depth * side];
    HWY_ALIGN float sums[side * side];
    HostMatrix<float> result = packed(sums, c.rows, c.cols);
    if constexpr (std::is_same_v<Result, float>) result = c.has_packed_rows() ? c : result;
    const bool is_direct = result.data != sums;
    if (!is_direct && beta != 0) convert(c.as_const(), result);

    for (std::int64_t first = 0; first < a.cols(); first += depth, beta = 1) {
      const std::int64_t steps = std::min(depth, a.cols() - first);
      const HostMatrix<float> rows = convert(a.stored.block(0, first, c.rows, steps), packed(left, c.rows, steps));
      const HostMatrix<float> cols = convert(b.stored.block(first, 0, steps, c.cols), packed(right, steps, c.cols));
      next.fetch(steps);
      multiply_packed<float>({rows.as_const(), cols.as_const(), result, alpha, beta});
    }
    if (!is_direct) convert(result.as_const(), c);
  }

 private:
  static constexpr std::int64_t depth = 64;

  static HWY_INLINE HostMatrix<float> packed(float* memory, std::int64_t rows, std::int64_t cols) {
    return {memory, rows, cols, cols, 1};
  }

  /// Returns `to`. Matrices that are both packed are one long row.
  template <class From, class To>
  static HWY_NOINLINE HostMatrix<To> convert(HostMatrix<const From> from, HostMatrix<To> to) {
    const bool has_packed_rows = from.has_packed_rows() && to.has_packed_rows();
    const bool is_one_row = has_packed_rows && from.row_stride == to.cols && to.row_stride == to.cols;
    const std::int64_t length = is_one_row ? to.rows * to.cols : to.cols;
    const std::int64_t from_step = has_packed_rows ? 1 : from.col_stride;
    const std::int64_t to_step = has_packed_rows ? 1 : to.col_stride;
    for (std::int64_t i = 0; i < (is_one_row ? 1 : to.rows); ++i) {
      if (has_packed_rows && convert_in_vectors(&from(i, 0), &to(i, 0), length)) continue;
      for (std::int64_t j = 0; j < length; ++j)
        (&to(i, 0))[j * to_step] = static_cast<To>(static_cast<float>((&from(i, 0))[j * from_step]));
    }
    return to;
  }

  /// False if it cannot. The last vector overlaps the one before it.
  template <class From, class To>
  static HWY_INLINE bool convert_in_vectors([[maybe_unused]] const From* from, [[maybe_unused]] To* to,
                                            [[maybe_unused]] std::int64_t length) {
#if HWY_TARGET == HWY_SCALAR
    return false;
#else
    if (std::is_same_v<From, To> || length < lanes<float>) return false;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < length - lanes<float>; i += lanes<float>) store(load(from + i), to + i);
    store(load(from + length - lanes<float>), to + length - lanes<float>);
    return true;
#endif
  }

#if HWY_TARGET != HWY_SCALAR
  static HWY_INLINE hn::Vec<Words> load(const float* from) { return hn::BitCast(Words(), hn::LoadU(Floats(), from)); }
  static HWY_INLINE void store(hn::Vec<Words> bits, float* to) {
    hn::StoreU(hn::BitCast(Floats(), bits), Floats(), to);
  }

  /// A NaN need not be made quiet, since arithmetic follows.
  static HWY_INLINE hn::Vec<Words> load(const Half* from) {
    const auto bits = hn::LoadU(Halves(), reinterpret_cast<const std::uint16_t*>(from));
    return std::is_same_v<Half, Float16> ? from_f16(bits) : hn::ShiftLeft<16>(hn::PromoteTo(Words(), bits));
  }

  static HWY_INLINE void store(hn::Vec<Words> bits, Half* to) {
    hn::StoreU(std::is_same_v<Half, Float16> ? to_f16(bits) : to_bf16(bits), Halves(),
               reinterpret_cast<std::uint16_t*>(to));
  }
#endif
};

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
