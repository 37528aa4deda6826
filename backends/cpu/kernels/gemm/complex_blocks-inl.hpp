// A complex product as a real one, after Van Zee's 1m method.
//
// A row of a or c is a real row of twice the length. Each row x of b becomes the two real rows `x` and `i x`, which
// meet the two parts of an element of a. Conjugations and a complex alpha go into that copy of b.
#if defined(SHEAF_CPU_COMPLEX_BLOCKS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_COMPLEX_BLOCKS
#undef SHEAF_CPU_COMPLEX_BLOCKS
#else
#define SHEAF_CPU_COMPLEX_BLOCKS
#endif

#include <algorithm>
#include <cstdint>

#include "kernels/core/complex_lanes-inl.hpp"
#include "kernels/gemm/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

template <class T>
class ComplexBlocks {
 public:
  static constexpr std::int64_t side = 48;

  static HWY_NOINLINE void multiply(plugin::InputMatrix<T> a, plugin::InputMatrix<T> b, HostMatrix<T> c, T alpha,
                                    T beta) {
    HWY_ALIGN T left[side * depth];
    HWY_ALIGN T right[2 * depth * side];
    HWY_ALIGN T sums[side * side];
    const bool is_direct = c.has_packed_rows() && beta.im == 0;
    const HostMatrix<T> result = is_direct ? c : HostMatrix<T>{sums, c.rows, c.cols, c.cols, 1};
    if (!is_direct && beta != T{0}) copy(c.as_const(), result, beta);

    R kept = is_direct || beta == T{0} ? beta.re : 1;
    for (std::int64_t first = 0; first < a.cols(); first += depth, kept = 1) {
      const std::int64_t steps = std::min(depth, a.cols() - first);
      HostMatrix<const T> rows = a.stored.block(0, first, c.rows, steps);
      if (!rows.has_packed_rows()) rows = copy(rows, {left, c.rows, steps, steps, 1}, 1).as_const();
      const HostMatrix<T> pairs{right, 2 * steps, c.cols, round_up(2 * c.cols, lanes<R>) / 2, 1};
      expand(b.block(first, 0, steps, c.cols), alpha.im == 0 ? 1 : alpha, a.is_conjugated, pairs);
      multiply_packed<R>(
          {parts_of<const R>(rows), parts_of<const R>(pairs), parts_of<R>(result), alpha.im == 0 ? alpha.re : 1, kept});
    }
    if (!is_direct) copy(result.as_const(), c, 1);
  }

 private:
  using R = plugin::RealOf<T>;
  static constexpr std::int64_t depth = 32;

  template <class Part, class Whole>
  static HWY_INLINE HostMatrix<Part> parts_of(HostMatrix<Whole> x) {
    return {reinterpret_cast<Part*>(x.data), x.rows, 2 * x.cols, 2 * x.row_stride, 1};
  }

  static HostMatrix<T> copy(HostMatrix<const T> from, HostMatrix<T> to, T factor) {
    for (std::int64_t i = 0; i < to.rows; ++i) {
      for (std::int64_t j = 0; j < to.cols; ++j) to(i, j) = plugin::scaled(factor, from(i, j));
    }
    return to;
  }

  /// For a conjugated a, the second row of each pair is `-i x`.
  static HWY_INLINE void expand(plugin::InputMatrix<T> b, T factor, bool turns_back, HostMatrix<T> pairs) {
#if HWY_TARGET != HWY_SCALAR
    if (b.stored.has_packed_rows()) return expand_packed(b, factor, turns_back, pairs);
#endif
    for (std::int64_t p = 0; p < b.rows(); ++p) {
      for (std::int64_t j = 0; j < b.cols(); ++j) {
        const T x = pairs(2 * p, j) = plugin::scaled(factor, b(p, j));
        pairs(2 * p + 1, j) = turns_back ? T(x.im, -x.re) : T(-x.im, x.re);
      }
    }
  }

#if HWY_TARGET != HWY_SCALAR
  static HWY_INLINE void expand_packed(plugin::InputMatrix<T> b, T factor, bool turns_back, HostMatrix<T> pairs) {
    using N = Numbers<T>;
    const auto conjugating = N::all({0, b.is_conjugated ? R{-0.0} : R{0}});
    const auto turning = N::all(turns_back ? T(0, -0.0) : T(-0.0, 0));
    const typename N::Factor of_b(factor);
    const std::int64_t whole = (b.cols() - 1) / N::count * N::count;
    const SomeLanes<Wide<R>> last(2 * (b.cols() - whole));
    for (std::int64_t p = 0; p < b.rows(); ++p) {
      const T* from = &b.stored(p, 0);
      T* to = &pairs(2 * p, 0);
      for (std::int64_t j = 0; j <= whole; j += N::count) {
        auto x = hn::Xor(conjugating, j < whole ? N::load(from + j) : last.load(reinterpret_cast<const R*>(from + j)));
        if (factor.im != 0) x = of_b.times(x);
        N::store(x, to + j);
        N::store(hn::Xor(turning, hn::Reverse2(Wide<R>(), x)), to + pairs.row_stride + j);
      }
    }
  }
#endif
};

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
