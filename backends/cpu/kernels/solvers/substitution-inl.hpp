// Triangular solves of any size. The diagonal is a unit one, or has reciprocals.
#if defined(SHEAF_CPU_SUBSTITUTION) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_SUBSTITUTION
#undef SHEAF_CPU_SUBSTITUTION
#else
#define SHEAF_CPU_SUBSTITUTION
#endif

#include <algorithm>
#include <cstdint>

#include "kernels/core/strided_copy-inl.hpp"
#include "kernels/gemm/products-inl.hpp"
#include "kernels/solvers/lines-inl.hpp"
#include "threads.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

template <class T>
struct Triangular {
  HostMatrix<const T> matrix;
  bool lower;
  bool unit_diagonal;

  [[nodiscard]] std::int64_t size() const { return matrix.rows; }

  [[nodiscard]] Triangular part(std::int64_t first, std::int64_t length) const {
    return {matrix.block(first, first, length, length), lower, unit_diagonal};
  }
};

/// Solves for the `Count` lines from `row` on. `t` is lower.
template <class D, int Vectors, int Count, class T>
HWY_INLINE void substitute_tile(const HostMatrix<const T>& t, bool unit_diagonal, Lines<T> lines, std::int64_t row) {
  LineTile<D, Vectors, Count> tile(lines.from(row, 0));
  tile.subtract(t.block(row, 0, Count, row), lines, row);
  tile.substitute(t.block(row, row, Count, Count), unit_diagonal);
  tile.store();
}

/// Line i holds unknown i of each right-hand side. An upper triangle is a lower one, read from its far corner.
template <class D, int Vectors, class T>
HWY_NOINLINE void substitute_lines(const Triangular<T>& triangle, Lines<T> lines) {
  HostMatrix<const T> t = triangle.matrix;
  const std::int64_t size = t.rows;
  if (!triangle.lower) {
    t = {&t(size - 1, size - 1), size, size, -t.row_stride, -t.col_stride};
    lines = {lines[size - 1], -lines.stride};
  }
  // The odd rows come first, where they have the least to subtract.
  if ((size & 1) != 0) substitute_tile<D, Vectors, 1>(t, triangle.unit_diagonal, lines, 0);
  if ((size & 2) != 0) substitute_tile<D, Vectors, 2>(t, triangle.unit_diagonal, lines, size & 1);
  for (std::int64_t row = size % tile_lines; row < size; row += tile_lines) {
    substitute_tile<D, Vectors, tile_lines>(t, triangle.unit_diagonal, lines, row);
  }
}

struct SubstituteInLines {
  template <int Vectors, class T>
  static HWY_INLINE void run(std::int64_t first, const Triangular<T>& t, Lines<T> lines) {
    substitute_lines<Wide<T>, Vectors>(t, lines.from(0, first));
  }
};

template <class T>
inline constexpr std::int64_t strip_width = max_tile_vectors* lanes<T>;

/// b has at most `max_unblocked_side` rows and `strip_width` columns.
template <class T>
HWY_NOINLINE void substitute_strip(const Triangular<T>& t, const HostMatrix<T>& b) {
  HWY_ALIGN T memory[max_unblocked_side * strip_width<T>];
  const HostMatrix<T> strip{memory, b.rows, b.cols, round_up(b.cols, lanes<T>), 1};
  const Lines<T> lines{memory, strip.row_stride};
  for (std::int64_t i = 0; i < b.rows; ++i) hn::Store(hn::Zero(Wide<T>()), Wide<T>(), lines[i + 1] - lanes<T>);
  copy_matrix(b.as_const(), strip);
  for_each_tile<SubstituteInLines, T>(0, b.cols, t, lines);
  copy_to_any(strip.as_const(), b);
}

template <class T>
HWY_INLINE double substitution_cost(std::int64_t size, std::int64_t count) {
  const auto side = static_cast<double>(size);
  return side * (2 + cost::of_multiply_add * side / 2) * static_cast<double>(divide_up(count, lanes<T>));
}

template <class T>
void substitute_strips(const Triangular<T>& t, const HostMatrix<T>& b, Threads& threads) {
  const auto solve_strips = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t col = begin * strip_width<T>; col < std::min(end * strip_width<T>, b.cols);
         col += strip_width<T>) {
      substitute_strip(t, b.block(0, col, b.rows, std::min(strip_width<T>, b.cols - col)));
    }
  };
  const std::int64_t strips = divide_up(b.cols, strip_width<T>);
  if (substitution_cost<T>(b.rows, b.cols) < cost::worth_sharing) return solve_strips(0, strips);
  threads.for_ranges(strips, solve_strips);
}

/// Where a side that is too long is cut: near its middle, and after whole vectors.
constexpr std::int64_t first_half_of(std::int64_t side) { return round_up(side / 2, side > 32 ? 16 : 1); }

/// Up to this size, one right-hand side is solved an element at a time, which waits least for each unknown.
inline constexpr std::int64_t max_scalar_side = 32;

template <class T>
void substitute_by_halves(const Triangular<T>& t, const HostMatrix<T>& b, Threads& threads);

/// Replaces b, which has elements, with the x of `t x = b`.
template <class T>
HWY_INLINE void substitute(const Triangular<T>& t, const HostMatrix<T>& b, Threads& threads) {
  if (b.cols == 1 && b.rows <= max_scalar_side) return substitute_lines<Single<T>, 1>(t, {b.data, b.row_stride});
  if (b.cols != 1 && b.rows <= max_unblocked_side) return substitute_strips(t, b, threads);
  substitute_by_halves(t, b, threads);
}

template <class T>
void substitute_by_halves(const Triangular<T>& t, const HostMatrix<T>& b, Threads& threads) {
  const std::int64_t early = first_half_of(t.size());
  const std::int64_t late = t.size() - early;
  const std::int64_t early_row = t.lower ? 0 : late;
  const std::int64_t late_row = t.lower ? early : 0;
  const HostMatrix<T> solved = b.block(early_row, 0, early, b.cols);
  const HostMatrix<T> rest = b.block(late_row, 0, late, b.cols);
  substitute(t.part(early_row, early), solved, threads);
  subtract_product(t.matrix.block(late_row, early_row, late, early), solved.as_const(), rest, threads);
  substitute(t.part(late_row, late), rest, threads);
}

/// Swaps row i with row `partner(i)`, for each i from `first` up to `end`, or down to it.
template <class T, class Partner>
HWY_INLINE void swap_rows(const HostMatrix<T>& b, std::int64_t first, std::int64_t end, const Partner& partner) {
  const std::int64_t step = first < end ? 1 : -1;
  if (b.col_stride == 1) {
    for (std::int64_t i = first; i != end; i += step) {
      const std::int64_t other = partner(i);
      if (other != i) std::swap_ranges(&b(i, 0), &b(i, 0) + b.cols, &b(other, 0));
    }
    return;
  }
  for (std::int64_t j = 0; j < b.cols; ++j) {
    for (std::int64_t i = first; i != end; i += step) std::swap(b(i, j), b(partner(i), j));
  }
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
