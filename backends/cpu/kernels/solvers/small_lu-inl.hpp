// LU of a matrix that fits the caches, in a workspace whose lines are its rows, so that they are quick to swap.
//
// A few columns at a time are transposed into a panel, where vectors search for the pivots. The rows to the right of
// the panel then lose their multiples of its pivot rows. Padding is zero, and is never a usable pivot.
#if defined(SHEAF_CPU_SMALL_LU) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_SMALL_LU
#undef SHEAF_CPU_SMALL_LU
#else
#define SHEAF_CPU_SMALL_LU
#endif

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/core/strided_copy-inl.hpp"
#include "kernels/solvers/lines-inl.hpp"
#include "kernels/solvers/read_ahead.hpp"
#include "kernels/solvers/substitution-inl.hpp"
#include "sheaf/plugin/helpers/solvers/rules.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// As many columns as a vector has lanes, each a line.
template <class T>
class LuPanel {
 public:
  using D = hn::CappedTag<T, 8>;
  static constexpr int width = lanes_of<D>;

  /// `height` is a multiple of `width`.
  HWY_INLINE LuPanel(T* memory, std::int64_t height) : columns_{memory, height}, height_(height) {}

  HWY_INLINE void load(Lines<T> rows) {
    for (std::int64_t row = 0; row < height_; row += width) copy_square(rows.from(row, 0), columns_.from(0, row));
    for (std::int64_t row = 0; row < height_; row += width) {
      largest_ = hn::Max(largest_, magnitudes(hn::Load(D(), columns_[0] + row)));
    }
  }

  HWY_INLINE void store(Lines<T> rows) const {
    for (std::int64_t row = 0; row < height_; row += width) copy_square(columns_.from(0, row), rows.from(row, 0));
  }

  /// The first row from k on with the largest magnitude in column k. It looks at 64 rows between branches.
  [[nodiscard]] HWY_INLINE std::int64_t pivot_row(int k) const {
    const auto largest = hn::MaxOfLanes(Bits(), largest_);
    for (std::int64_t first = 0;; first += 64) {
      std::uint64_t found = 0;
      for (std::int64_t row = first; row < std::min(first + 64, height_); row += width) {
        std::uint8_t equal[8] = {};
        hn::StoreMaskBits(Bits(), hn::Eq(magnitudes(hn::Load(D(), columns_[k] + row)), largest), equal);
        found |= std::uint64_t{equal[0]} << (row - first);
      }
      if (first == 0) found &= ~std::uint64_t{0} << k;
      if (found != 0) return first + std::countr_zero(found);
    }
  }

  [[nodiscard]] HWY_INLINE T at(std::int64_t row, int col) const { return columns_[col][row]; }

  /// Swaps the two rows and clears column k below its pivot, in one pass that also measures the next column.
  /// It divides, so that a copy of the pivot row becomes exactly zero.
  HWY_INLINE void eliminate(int k, std::int64_t pivot_row) {
    hn::Vec<D> pivots[width];
    hn::Vec<D> displaced[width];
#pragma GCC unroll 8
    for (int j = 0; j < width; ++j) {
      pivots[j] = hn::Set(D(), at(pivot_row, j));
      displaced[j] = hn::Set(D(), at(k, j));
    }
    largest_ = hn::Zero(Bits());
    eliminate_in<true>(0, k, pivot_row, pivots, displaced);
    for (std::int64_t row = width; row < height_; row += width) {
      eliminate_in<false>(row, k, pivot_row, pivots, displaced);
    }
  }

 private:
  using Bits = hn::RebindToSigned<D>;

  /// As integers they keep their order, and a NaN is the largest.
  static HWY_INLINE hn::Vec<Bits> magnitudes(hn::Vec<D> values) { return hn::BitCast(Bits(), hn::Abs(values)); }

  static HWY_INLINE hn::Mask<D> lane_number(std::int64_t lane) {
    return hn::RebindMask(D(), hn::Eq(hn::Iota(Bits(), 0), hn::Set(Bits(), static_cast<hn::TFromD<Bits>>(lane))));
  }

  static HWY_INLINE void copy_square(Lines<T> from, Lines<T> to) {
    hn::Vec<D> square[width];
#pragma GCC unroll 8
    for (int i = 0; i < width; ++i) square[i] = hn::Load(D(), from[i]);
    transpose<D>(square);
#pragma GCC unroll 8
    for (int i = 0; i < width; ++i) hn::Store(square[i], D(), to[i]);
  }

  /// One vector of each column. The top one also holds row k and the finished rows.
  template <bool Top>
  HWY_INLINE void eliminate_in(std::int64_t row, int k, std::int64_t pivot_row, const hn::Vec<D> (&pivots)[width],
                               const hn::Vec<D> (&displaced)[width]) {
    const auto swapped = lane_number(pivot_row - row);
    const auto finished = hn::FirstN(D(), Top ? k + 1 : 0);
    auto multiples = hn::Zero(D());
#pragma GCC unroll 8
    for (int j = 0; j < width; ++j) {
      const auto before = hn::IfThenElse(swapped, displaced[j], hn::Load(D(), columns_[j] + row));
      if (j == k) multiples = hn::Div(before, pivots[k]);
      auto after = j < k ? before : j == k ? multiples : hn::NegMulAdd(multiples, pivots[j], before);
      if (j == k + 1) largest_ = hn::Max(largest_, magnitudes(Top ? hn::IfThenZeroElse(finished, after) : after));
      if (Top) after = hn::IfThenElse(finished, hn::IfThenElse(lane_number(k), pivots[j], before), after);
      hn::Store(after, D(), columns_[j] + row);
    }
  }

  Lines<T> columns_;
  std::int64_t height_;
  hn::Vec<Bits> largest_ = hn::Zero(Bits());  // by lane, of the unfinished rows of the next column
};

/// The matrix has no more columns than rows.
template <class T>
class SmallLu {
 public:
  /// In elements.
  static constexpr std::int64_t workspace_size(std::int64_t rows, std::int64_t cols) {
    return padded_height(rows) * (stride_for(cols) + width);
  }

  /// `workspace` is aligned to a cache line.
  SmallLu(const HostMatrix<T>& a, T* workspace)
      : a_(a), height_(round_up(a.rows, width)), rows_{workspace, stride_for(a.cols)} {}

  /// Calls `set_pivot(k, row)` for each step. Returns false, with the matrix as it was, if a pivot is zero or NaN.
  template <class SetPivot>
  [[nodiscard]] HWY_INLINE bool run(const SetPivot& set_pivot, ReadAhead next) {
    load();
    next.spread_over(divide_up(a_.cols, width));
    for (std::int64_t col = 0; col < a_.cols; col += width) {
      next.read_share();
      if (!factor_panel(col, set_pivot)) return false;
      for_each_tile<UpdateRight, T>(col + width, a_.cols, rows_.from(col, 0), a_.rows - col, col);
    }
    copy_to_any(packed().as_const(), a_);
    return true;
  }

 private:
  static constexpr int width = LuPanel<T>::width;

  /// A tile may end past the last row, and past the last column.
  static constexpr std::int64_t padded_height(std::int64_t rows) {
    return round_up(rows, width) + (width < tile_lines ? tile_lines : 0);
  }
  static constexpr std::int64_t stride_for(std::int64_t cols) { return line_stride<T>(cols + lanes<T> - width); }

  [[nodiscard]] HostMatrix<T> packed() const { return {rows_.data, a_.rows, a_.cols, rows_.stride, 1}; }

  HWY_INLINE void load() {
    const Wide<T> d;
    const std::int64_t length = round_up(a_.cols + lanes<T> - width, lanes<T>);
    for (std::int64_t row = a_.col_stride == 1 ? a_.rows : 0; row < padded_height(a_.rows); ++row) {
      for (std::int64_t col = 0; col < length; col += lanes<T>) hn::Store(hn::Zero(d), d, rows_[row] + col);
    }
    if (a_.col_stride != 1) return copy_matrix(a_.as_const(), packed());
    const std::int64_t whole = (a_.cols - 1) / lanes<T> * lanes<T>;
    const SomeLanes<Wide<T>> last(a_.cols - whole);
    for (std::int64_t row = 0; row < a_.rows; ++row) {
      const T* from = &a_(row, 0);
      for (std::int64_t col = 0; col < whole; col += lanes<T>) hn::Store(hn::LoadU(d, from + col), d, rows_[row] + col);
      if constexpr (lanes < T >> width) hn::Store(hn::Zero(d), d, rows_[row] + length - lanes<T>);
      hn::Store(last.load(from + whole), d, rows_[row] + whole);
    }
  }

  template <class SetPivot>
  HWY_INLINE bool factor_panel(std::int64_t col, const SetPivot& set_pivot) {
    LuPanel<T> panel(rows_[padded_height(a_.rows)], height_ - col);
    panel.load(rows_.from(col, col));
#pragma GCC unroll 8
    for (int k = 0; k < width; ++k) {
      if (col + k == a_.cols) break;
      const std::int64_t row = panel.pivot_row(k);
      if (HWY_UNLIKELY(!plugin::is_usable_pivot(panel.at(row, k)))) return false;
      panel.eliminate(k, row);
      set_pivot(col + k, col + row);
      swap(rows_[col + k], rows_[col + row]);
    }
    panel.store(rows_.from(col, col));
    return true;
  }

  HWY_INLINE void swap(T* row, T* other) const {
    const Wide<T> d;
    for (std::int64_t col = 0; col < a_.cols; col += lanes<T>) {
      const auto kept = hn::Load(d, row + col);
      hn::Store(hn::Load(d, other + col), d, row + col);
      hn::Store(kept, d, other + col);
    }
  }

  /// `rows` start with the pivot rows of the panel at `col`.
  struct UpdateRight {
    template <int Vectors>
    static HWY_NOINLINE void run(std::int64_t first, Lines<T> rows, std::int64_t height, std::int64_t col) {
      const HostMatrix<const T> multiples{rows[0] + col, height, width, rows.stride, 1};
      const Lines<T> lines = rows.from(0, first);
#pragma GCC unroll 2
      for (int row = 0; row + tile_lines <= width; row += tile_lines) {
        substitute_tile<Wide<T>, Vectors, tile_lines>(multiples, true, lines, row);
      }
      for (std::int64_t row = width; row < height; row += tile_lines) {
        LineTile<Wide<T>, Vectors> tile(lines.from(row, 0));
        tile.subtract(multiples.block(row, 0, tile_lines, width), lines, width);
        tile.store();
      }
    }
  };

  HostMatrix<T> a_;
  std::int64_t height_;
  Lines<T> rows_;
};

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
