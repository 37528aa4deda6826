// Cholesky up to `max_unblocked_side`, four columns at a time, in a workspace whose lines are the factor's columns.
//
// A line starts with the vector that holds its diagonal element. The lanes before that element, and those past the last
// row, hold numbers that nothing uses.
#if defined(SHEAF_CPU_SMALL_CHOLESKY) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_SMALL_CHOLESKY
#undef SHEAF_CPU_SMALL_CHOLESKY
#else
#define SHEAF_CPU_SMALL_CHOLESKY
#endif

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/core/strided_copy-inl.hpp"
#include "kernels/solvers/lines-inl.hpp"
#include "kernels/solvers/read_ahead.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

template <class T>
class SmallCholesky {
 public:
  /// In elements.
  static constexpr std::int64_t workspace_size(std::int64_t size) {
    return line_stride<T>(size) * (round_up(size, std::max(width, tile_lines)) + 1);
  }

  /// `workspace` is aligned to a cache line.
  SmallCholesky(const HostMatrix<T>& a, T* workspace)
      : a_(a), roots_(workspace), columns_{workspace + line_stride<T>(a.rows), line_stride<T>(a.rows)} {}

  /// Factors the lower triangle. Returns false, having written nothing, if a pivot is bad or has an extreme size.
  [[nodiscard]] HWY_INLINE bool run(ReadAhead next) {
    a_.col_stride == 1 ? load<true>() : a_.row_stride == 1 ? load<false>() : load_strided();
    next.spread_over(divide_up(a_.rows, tile_lines));
    for (std::int64_t col = 0; col < a_.rows; col += tile_lines) {
      next.read_share();
      if (!factor_columns(col)) return false;
    }
    a_.col_stride == 1 ? store<true>() : a_.row_stride == 1 ? store<false>() : store_strided();
    for (std::int64_t i = 0; i < a_.rows; ++i) a_(i, i) = roots_[i];
    return true;
  }

 private:
  using D = Wide<T>;
  static constexpr int width = lanes<T>;

  /// No product with the reciprocal of such a pivot overflows, or underflows while it matters.
  static constexpr T min_pivot = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();

  struct SubtractEarlierColumns {
    template <int Vectors>
    static HWY_INLINE void run(std::int64_t row, Lines<T> columns, std::int64_t col) {
      LineTile<D, Vectors> tile(columns.from(col, row));
      tile.subtract({columns[0] + col, tile_lines, col, 1, columns.stride}, columns.from(0, row), col);
      tile.store();
    }
  };

  HWY_INLINE bool factor_columns(std::int64_t col) {
    const std::int64_t top = col / width * width;
    if (col != 0) for_each_tile<SubtractEarlierColumns, T>(top, a_.rows, columns_, col);

    T multiples[tile_lines][tile_lines] = {};
    T scales[tile_lines] = {};
    if (!factor_corner(col, multiples, scales)) return false;
    for (std::int64_t row = top; row < a_.rows; row += width) {
      LineTile<D, 1> tile(columns_.from(col, row));
#pragma GCC unroll 4
      for (int j = 0; j < tile_lines; ++j) {
        tile.subtract_from_later(j, {multiples[0], tile_lines, tile_lines, tile_lines, 1});
        tile.scale(j, scales[j]);
      }
      tile.store();
    }
    return true;
  }

  /// Finds the multiples of each column that the later ones lose, and what then scales it. This is the L D Lᵀ form, in
  /// which the next pivot need not wait for a square root.
  HWY_INLINE bool factor_corner(std::int64_t col, T (&multiples)[tile_lines][tile_lines], T (&scales)[tile_lines]) {
    const Lines<T> corner = columns_.from(col, col);
    T reciprocals[tile_lines];
    T rows[tile_lines][tile_lines];
#pragma GCC unroll 4
    for (int i = 0; i < tile_lines; ++i) {
      if (col + i == a_.rows) break;
#pragma GCC unroll 4
      for (int j = 0; j <= i; ++j) {
        rows[i][j] = corner[j][i];
#pragma GCC unroll 4
        for (int p = 0; p < j; ++p) rows[i][j] = minus_product(rows[i][j], multiples[j][p], rows[i][p]);
        if (j < i) multiples[i][j] = rows[i][j] * reciprocals[j];
      }
      const T pivot = rows[i][i];
      if (HWY_UNLIKELY(!(pivot >= min_pivot && pivot <= 1 / min_pivot))) return false;
      reciprocals[i] = 1 / pivot;
      roots_[col + i] = std::sqrt(pivot);
      scales[i] = 1 / roots_[col + i];
    }
    return true;
  }

  static HWY_INLINE T minus_product(T from, T x, T y) {
    if constexpr (width == 1) return from - x * y;
    return std::fma(-x, y, from);
  }

  /// The triangle, a square of vectors at a time. At an edge, the last row or column is read again.
  template <bool PackedRows>
  HWY_INLINE void load() {
    const std::int64_t stride = PackedRows ? a_.row_stride : a_.col_stride;
    for (std::int64_t col = 0; col < a_.rows; col += width) {
      for (std::int64_t row = col; row < a_.rows; row += width) {
        const SomeLanes<D> some(extent(PackedRows ? col : row));
        const std::int64_t last = extent(PackedRows ? row : col) - 1;
        hn::Vec<D> square[width];
#pragma GCC unroll 16
        for (std::int64_t i = 0; i < width; ++i) square[i] = some.load(&a_(row, col) + std::min(i, last) * stride);
        if (PackedRows) transpose<D>(square);
#pragma GCC unroll 16
        for (int j = 0; j < width; ++j) hn::Store(square[j], D(), columns_[col + j] + row);
      }
    }
  }

  template <bool PackedRows>
  HWY_INLINE void store() const {
    for (std::int64_t col = 0; col < a_.rows; col += width) {
      for (std::int64_t row = col; row < a_.rows; row += width) store_square<PackedRows>(row, col);
    }
  }

  template <bool PackedRows>
  HWY_INLINE void store_square(std::int64_t row, std::int64_t col) const {
    hn::Vec<D> square[width];
#pragma GCC unroll 16
    for (int j = 0; j < width; ++j) square[j] = hn::Load(D(), columns_[col + j] + row);
    if (PackedRows) transpose<D>(square);
    T* to = &a_(row, col);
    const std::int64_t stride = PackedRows ? a_.row_stride : a_.col_stride;
    const std::int64_t length = extent(PackedRows ? col : row);
    const std::int64_t count = extent(PackedRows ? row : col);
    const bool diagonal = row == col;
#pragma GCC unroll 16
    for (int i = 0; i < width; ++i) {
      if (i == count) break;
      SomeLanes<D>(diagonal && !PackedRows ? i : 0, diagonal && PackedRows ? i + 1 : length)
          .store(square[i], to + i * stride);
    }
  }

  void load_strided() {
    std::fill_n(roots_, workspace_size(a_.rows), T{0});
    for (std::int64_t j = 0; j < a_.rows; ++j) {
      for (std::int64_t i = j; i < a_.rows; ++i) columns_[j][i] = a_(i, j);
    }
  }

  void store_strided() const {
    for (std::int64_t j = 0; j < a_.rows; ++j) {
      for (std::int64_t i = j; i < a_.rows; ++i) a_(i, j) = columns_[j][i];
    }
  }

  /// Of the square that starts at this row or column.
  [[nodiscard]] HWY_INLINE std::int64_t extent(std::int64_t first) const {
    return std::min<std::int64_t>(width, a_.rows - first);
  }

  HostMatrix<T> a_;
  T* roots_;  // the diagonal, correctly rounded
  Lines<T> columns_;
};

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
