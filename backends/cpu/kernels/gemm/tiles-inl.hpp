// The core of gemm: a tile of c stays in registers while products are added to it.
//
// With alpha 1, an element of c starts as beta * c and takes one multiply-add per step of k, in order. Its bits are
// then the same however the work is cut, and whether or not c is stored between two products. That lets a chain of
// items stay in registers.
#if defined(SHEAF_CPU_GEMM_TILES) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_GEMM_TILES
#undef SHEAF_CPU_GEMM_TILES
#else
#define SHEAF_CPU_GEMM_TILES
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "kernels/core/register_tile-inl.hpp"
#include "kernels/gemm/problem.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// Computes one tile, `width` columns wide, of each output of a regular group whose operands are in the cache. Only the
/// three pointers change from term to term, which leaves little to do between the multiply-adds.
struct RegularTiles {
  /// A small tile takes two steps at a time, as moving its pointers is much of its work.
  template <class D, int Rows, int Vectors, class T>
  static HWY_INLINE void add_product(Tile<D, Rows, Vectors>& tile, RowStarts<const T, Rows> a, const T* b,
                                     std::int64_t b_row_stride, std::int64_t k) {
    const T* a_end = a[0] + k;
    constexpr int steps = Rows <= 8 && Vectors == 1 ? 2 : 1;
    if (k % steps != 0) {
      tile.add_step(a, 0, b);
      a.advance(1);
      b += b_row_stride;
    }
    for (; a[0] != a_end; a.advance(steps), b += steps * b_row_stride) {
      tile.add_step(a, 0, b);
      if constexpr (steps == 2) tile.add_step(a, 1, b + b_row_stride);
    }
  }

  template <class D, int Rows, int Vectors, class T = hn::TFromD<D>>
  static HWY_NOINLINE void multiply(const GemmWork<T>& work, std::int64_t row, std::int64_t col, int width) {
    const GemmGroup<T>& group = work.group;
    const std::int64_t k = work.begin->k;
    const std::int64_t a_row_stride = work.begin->a_row_stride;
    const std::int64_t b_row_stride = group.b_row_stride;
    const GemmTerm<T>* const end = work.end;
    const std::int64_t c_offset = row * group.c_row_stride + col;
    Tile<D, Rows, Vectors> tile(width);
    const GemmTerm<T>* term = work.begin;
    do {
      group.starts_from_c ? tile.load_scaled({term->c + c_offset, group.c_row_stride}, group.beta) : tile.clear();
      add_product(tile, RowStarts<const T, Rows>(term->a + row * a_row_stride, a_row_stride), term->b + col,
                  b_row_stride, k);
      tile.store({term->c + c_offset, group.c_row_stride});
    } while (++term != end);
  }
};

/// The same for any group, wherever its operands are.
struct AnyTiles {
  /// Each step asks for a later row of b, and for a line of what follows the rows of a: the next tile's rows, or often
  /// the next item's. Asking steadily keeps more loads under way than asking for a whole item at once.
  template <class D, int Rows, int Vectors, class T>
  static HWY_INLINE void add_product(Tile<D, Rows, Vectors>& tile, const GemmGroup<T>& group, const GemmTerm<T>& term,
                                     std::int64_t row, std::int64_t col) {
    RowStarts<const T, Rows> a(term.a + row * term.a_row_stride, term.a_row_stride);
    const T* b = term.b + col;
    auto after_a = reinterpret_cast<std::uintptr_t>(a[Rows - 1]) + term.k * group.a_col_stride * sizeof(T);
    for (std::int64_t steps = term.k; steps != 0; --steps) {
      prefetch(after_a += cache_line);
      if (Rows * sizeof(T) > cache_line) prefetch(after_a += cache_line);
      tile.prefetch_row(reinterpret_cast<std::uintptr_t>(b) + 8 * group.b_row_stride * sizeof(T));
      tile.add_step(a, 0, b);
      a.advance(group.a_col_stride);
      b += group.b_row_stride;
    }
  }

  template <class D, int Rows, int Vectors, class T = hn::TFromD<D>>
  static HWY_NOINLINE void multiply(const GemmWork<T>& work, std::int64_t row, std::int64_t col, int width) {
    const GemmGroup<T>& group = work.group;
    Tile<D, Rows, Vectors> tile(width);
    const GemmTerm<T>* term = work.begin;
    do {
      T* c = term->c + row * group.c_row_stride + col;
      if (group.starts_from_c) {
        tile.load_scaled({c, group.c_row_stride}, group.beta);
      } else {
        tile.clear();
        for (int i = 0; i < Rows; ++i) tile.prefetch_row(reinterpret_cast<std::uintptr_t>(c + i * group.c_row_stride));
      }
      do {
        add_product(tile, group, *term, row, col);
      } while (++term != work.end && term->c == nullptr);
      if (HWY_UNLIKELY(group.alpha != 1)) {
        tile.scale(group.alpha);
        if (group.beta != 0) tile.add_scaled({c, group.c_row_stride}, group.beta);
      }
      tile.store({c, group.c_row_stride});
    } while (term != work.end);
  }
};

/// The kernels for one width of tile, by height.
template <class T>
struct TileKernels {
  using Kernel = void (*)(const GemmWork<T>&, std::int64_t, std::int64_t, int);

  int max_rows;
  std::array<Kernel, 16> by_rows;  ///< From one row up.

  template <class Tiles, class D, int Vectors, int... Row>
  static constexpr TileKernels of(std::integer_sequence<int, Row...>) {
    return {sizeof...(Row), {&Tiles::template multiply<D, Row + 1, Vectors>...}};
  }
};

template <class Tiles, class D, int Vectors>
inline constexpr auto tile_kernels = TileKernels<hn::TFromD<D>>::template of<Tiles, D, Vectors>(
    std::make_integer_sequence<int, max_tile_rows<D>(Vectors)>());

template <class T>
inline constexpr int panel_width = max_tile_vectors* lanes<T>;

/// A narrow last vector crosses fewer cache lines than a wide one that is mostly masked off, and takes half the time on
/// processors that compute a wide one in two halves.
template <class Tiles, class T, int Vectors = 1>
constexpr const TileKernels<T>* kernels_for_width(int width) {
  using Quarter = hn::CappedTag<T, 16 / sizeof(T)>;
  using Half = hn::CappedTag<T, 32 / sizeof(T)>;
  if constexpr (Vectors < max_tile_vectors) {
    if (width > Vectors * lanes<T>) return kernels_for_width<Tiles, T, Vectors + 1>(width);
  }
  if (width <= lanes_of<Quarter> && Vectors == 1) return &tile_kernels<Tiles, Quarter, 1>;
  if (width <= (Vectors - 1) * lanes<T> + lanes_of<Half>) return &tile_kernels<Tiles, Half, Vectors>;
  return &tile_kernels<Tiles, Wide<T>, Vectors>;
}

/// A table, since branches on ragged widths are hard to predict.
template <class Tiles, class T>
inline constexpr auto kernels_by_width = [] {
  std::array<const TileKernels<T>*, panel_width<T> + 1> table{};
  for (int width = 0; width <= panel_width<T>; ++width) table[width] = kernels_for_width<Tiles, T>(width);
  return table;
}();

/// The last two tiles share their rows evenly, since a low tile has too few sums to keep the arithmetic busy.
template <class Tiles, class T>
HWY_INLINE void multiply_panel(const GemmWork<T>& work, int col, int width) {
  const TileKernels<T>& kernels = *kernels_by_width<Tiles, T>[width];
  const int m = work.group.m;
  int row = 0;
  while (m - row > kernels.max_rows) {
    const int rows = std::min(kernels.max_rows, (m - row + 1) / 2);
    kernels.by_rows[rows - 1](work, row, col, width);
    row += rows;
  }
  kernels.by_rows[m - row - 1](work, row, col, width);
}

template <class Tiles, class T>
HWY_INLINE void multiply_group(const GemmWork<T>& work) {
  int col = 0;
  while (work.group.n - col > panel_width<T>) {
    // A last panel of one vector would leave the arithmetic waiting for loads, so the one before it gives it another.
    const bool shares = work.group.n - col <= panel_width<T> + lanes<T>;
    const int width = shares ? panel_width<T> - lanes<T> : panel_width<T>;
    multiply_panel<Tiles>(work, col, width);
    col += width;
  }
  multiply_panel<Tiles>(work, col, work.group.n - col);
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
