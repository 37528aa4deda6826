// A complex product in register tiles. A row of b, with its parts side by side, is multiplied by the real and by the
// imaginary part of an element of a. The two sums stay apart until the end, where the conjugations are a few signs.
#if defined(SHEAF_CPU_COMPLEX_BLOCKS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_COMPLEX_BLOCKS
#undef SHEAF_CPU_COMPLEX_BLOCKS
#else
#define SHEAF_CPU_COMPLEX_BLOCKS
#endif

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/core/complex_lanes-inl.hpp"
#include "kernels/core/register_tile-inl.hpp"
#include "kernels/gemm/next_operands.hpp"
#include "sheaf/plugin/helpers/gemm/rules.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// `c = alpha * a * b + beta * c`, where b and c have packed rows.
template <class T>
struct ComplexProduct {
  plugin::InputMatrix<T> a;
  plugin::InputMatrix<T> b;
  HostMatrix<T> c;
  T alpha;
  T beta;
};

#if HWY_TARGET == HWY_SCALAR

template <class T>
void multiply_tiles(const ComplexProduct<T>& product, NextOperands /*next*/) {
  plugin::share_elements(plugin::Alone{}, product.c.rows, product.c.cols, [&](std::int64_t i, std::int64_t j) {
    T sum = 0;
    for (std::int64_t p = 0; p < product.a.cols(); ++p) sum += product.a(i, p) * product.b(p, j);
    plugin::finish_sum(sum, false, product.alpha, product.beta, product.c(i, j));
  });
}

#else

/// `Rows` x `Vectors` vectors of c. A single one may be partial, and a second may overlap the first.
template <class T, int Rows, int Vectors>
class ComplexTile {
 public:
  static HWY_NOINLINE void multiply(const ComplexProduct<T>& product, std::int64_t row, std::int64_t col, int width) {
    ComplexTile tile(width);
    tile.sum(product.a.stored.block(row, 0, Rows, product.a.cols()), &product.b.stored(0, col),
             product.b.stored.row_stride);
    tile.combine(product.a.is_conjugated, product.b.is_conjugated);
    const HostMatrix<T> c = product.c.block(row, col, Rows, width);
    if (product.alpha != T{1} || product.beta != T{0}) tile.scale_and_add(product.alpha, product.beta, c);
    tile.store(c);
  }

 private:
  using N = Numbers<T>;
  using R = typename N::R;
  using Vector = typename N::Vector;

  HWY_INLINE explicit ComplexTile(int width)
      : last_lanes_(2 * (width - (Vectors - 1) * N::count)), last_(last_lanes_) {}

  HWY_INLINE Vector load(const T* row, int vector) const {
    const T* from = row + vector * N::count;
    return vector + 1 < Vectors ? N::load(from) : last_.load(reinterpret_cast<const R*>(from));
  }

  HWY_INLINE void sum(HostMatrix<const T> a, const T* b, std::int64_t b_row_stride) {
#pragma GCC unroll 16
    for (int at = 0; at < Rows * Vectors; ++at) by_re_[at] = by_im_[at] = N::zeros();
    RowStarts<const T, Rows> rows(a.data, a.row_stride);
    for (std::int64_t steps = a.cols; steps != 0; --steps, b += b_row_stride, rows.advance(a.col_stride)) {
      const Vector across[2] = {load(b, 0), load(b, Vectors - 1)};
#pragma GCC unroll 16
      for (int i = 0; i < Rows; ++i) {
        add_step(rows[i]->re, across, by_re_ + i * Vectors);
        add_step(rows[i]->im, across, by_im_ + i * Vectors);
      }
    }
  }

  static HWY_INLINE void add_step(R part, const Vector (&across)[2], Vector* sums) {
    const Vector factor = hn::Set(Wide<R>(), part);
    sums[0] = hn::MulAdd(factor, across[0], sums[0]);
    if constexpr (Vectors == 2) sums[1] = hn::MulAdd(factor, across[1], sums[1]);
  }

  /// Leaves the products in `by_re_`. With a conjugated b, they are the conjugates of those with a conjugated instead.
  HWY_INLINE void combine(bool conjugates_a, bool conjugates_b) {
    const Vector turn = N::all(conjugates_a == conjugates_b ? T(-1, 1) : T(1, -1));
    const Vector flip = N::all(T(0, conjugates_b ? -0.0 : 0));
#pragma GCC unroll 16
    for (int at = 0; at < Rows * Vectors; ++at) {
      by_re_[at] = hn::Xor(flip, hn::MulAdd(turn, hn::Reverse2(Wide<R>(), by_im_[at]), by_re_[at]));
    }
  }

  /// As plugin::scaled.
  static HWY_INLINE Vector scaled(T factor, Vector x) {
    return factor.im == 0 ? hn::Mul(hn::Set(Wide<R>(), factor.re), x) : typename N::Factor(factor).times(x);
  }

  HWY_INLINE void scale_and_add(T alpha, T beta, HostMatrix<T> c) {
#pragma GCC unroll 16
    for (int at = 0; at < Rows * Vectors; ++at) {
      by_re_[at] = scaled(alpha, by_re_[at]);
      if (beta != T{0}) by_re_[at] = hn::Add(by_re_[at], scaled(beta, load(&c(at / Vectors, 0), at % Vectors)));
    }
  }

  HWY_INLINE void store(HostMatrix<T> c) const {
    const RowStarts<R, Rows> to(reinterpret_cast<R*>(c.data), 2 * c.row_stride);
    if constexpr (Vectors == 1) {
      if (last_lanes_ != lanes<R>) return store_in_pieces<Wide<R>>(by_re_, to, last_lanes_);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) {
      hn::StoreU(by_re_[i * Vectors], Wide<R>(), to[i]);
      if constexpr (Vectors == 2) last_.store(by_re_[2 * i + 1], to[i] + lanes<R>);
    }
  }

  int last_lanes_;
  std::conditional_t<Vectors == 2, EndingLanes<Wide<R>>, SomeLanes<Wide<R>>> last_;
  Vector by_re_[Rows * Vectors];
  Vector by_im_[Rows * Vectors];
};

/// Tiles of three rows and two vectors keep twelve sums under way. A last row alone would have too few, so four rows
/// are two and two.
template <class T, int Vectors>
HWY_INLINE void multiply_panel(const ComplexProduct<T>& product, std::int64_t col, int width, NextOperands& next) {
  constexpr decltype(&ComplexTile<T, 1, 1>::multiply) by_rows[] = {
      ComplexTile<T, 1, Vectors>::multiply, ComplexTile<T, 2, Vectors>::multiply, ComplexTile<T, 3, Vectors>::multiply};
  for (std::int64_t row = 0; row < product.c.rows;) {
    const std::int64_t left = product.c.rows - row;
    const std::int64_t rows = left == 4 ? 2 : std::min<std::int64_t>(left, 3);
    next.fetch(product.a.cols() * sizeof(T) / cache_line);
    by_rows[rows - 1](product, row, col, width);
    row += rows;
  }
}

template <class T>
HWY_INLINE void multiply_tiles(const ComplexProduct<T>& product, NextOperands next) {
  constexpr int count = Numbers<T>::count;
  for (std::int64_t col = 0; col < product.c.cols; col += 2 * count) {
    const auto width = static_cast<int>(std::min<std::int64_t>(2 * count, product.c.cols - col));
    width > count ? multiply_panel<T, 2>(product, col, width, next) : multiply_panel<T, 1>(product, col, width, next);
  }
}

#endif

template <class T>
class ComplexBlocks {
 public:
  static constexpr std::int64_t side = 48;

  /// b and c are copied if their rows are not packed.
  static HWY_NOINLINE void multiply(plugin::InputMatrix<T> a, plugin::InputMatrix<T> b, HostMatrix<T> c, T alpha,
                                    T beta, NextOperands next) {
    HWY_ALIGN T right[depth * side];
    HWY_ALIGN T sums[side * side];
    const HostMatrix<T> result = c.has_packed_rows() ? c : HostMatrix<T>{sums, c.rows, c.cols, c.cols, 1};
    if (!c.has_packed_rows() && beta != T{0}) copy(c.as_const(), result);
    for (std::int64_t first = 0; first < a.cols(); first += depth, beta = 1) {
      const std::int64_t steps = std::min(depth, a.cols() - first);
      plugin::InputMatrix<T> rows = b.block(first, 0, steps, c.cols);
      if (!rows.stored.has_packed_rows()) rows.stored = copy(rows.stored, {right, steps, c.cols, c.cols, 1}).as_const();
      multiply_tiles<T>({a.block(0, first, c.rows, steps), rows, result, alpha, beta}, next);
    }
    if (!c.has_packed_rows()) copy(result.as_const(), c);
  }

 private:
  static constexpr std::int64_t depth = 64;

  static HWY_NOINLINE HostMatrix<T> copy(HostMatrix<const T> from, HostMatrix<T> to) {
    plugin::share_elements(plugin::Alone{}, to.rows, to.cols,
                           [&](std::int64_t i, std::int64_t j) { to(i, j) = from(i, j); });
    return to;
  }
};

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
