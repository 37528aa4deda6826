// A tile of a matrix, held in vector registers.
#if defined(SHEAF_CPU_REGISTER_TILE) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_REGISTER_TILE
#undef SHEAF_CPU_REGISTER_TILE
#else
#define SHEAF_CPU_REGISTER_TILE
#endif

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/core/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

inline constexpr int registers = HWY_TARGET == HWY_AVX3 ? 32 : 16;

/// The widest tile, and how high a tile can be with registers left for a row of b and for an element of a.
inline constexpr int max_tile_vectors = registers == 32 ? 4 : 3;
template <class D>
constexpr int max_tile_rows(int vectors) {
  const bool narrow = vectors == 1 && lanes_of<D> < lanes<hn::TFromD<D>>;
  return std::min({narrow ? 8 : 16, (registers - 1 - vectors) / vectors, SHEAF_CPU_MAX_TILE_ROWS});
}

/// Hides where a value came from, so that the compiler keeps it in a register and does not derive others from it.
template <class Value>
HWY_INLINE Value opaque(Value value) {
  asm("" : "+r"(value));
  return value;
}

/// The starts of `Rows` rows. A pointer to every fourth, and two offsets, give x86 addresses for them all, so that even
/// a high tile keeps its addresses in registers.
template <class T, int Rows>
class RowStarts {
 public:
  HWY_INLINE RowStarts(T* first, std::int64_t stride) : one_row_(stride * size), three_rows_(opaque(3 * one_row_)) {
    starts_[0] = reinterpret_cast<std::intptr_t>(first);
#pragma GCC unroll 4
    for (int i = 1; i < count; ++i) starts_[i] = opaque(starts_[i - 1] + 4 * one_row_);
  }

  HWY_INLINE T* operator[](int row) const {
    return reinterpret_cast<T*>(starts_[row / 4] + (row % 4 == 3 ? three_rows_ : row % 4 * one_row_));
  }

  HWY_INLINE void advance(std::int64_t elements) {
#pragma GCC unroll 4
    for (std::intptr_t& start : starts_) start = opaque(start + elements * size);
  }

 private:
  static constexpr std::int64_t size = sizeof(T);
  static constexpr int count = (Rows + 3) / 4;

  std::intptr_t starts_[count];
  std::int64_t one_row_;
  std::int64_t three_rows_;
};

/// Stores the first `count` lanes of each row without a mask: half a vector, a quarter and so on, as far as needed.
/// `count` is less than a whole vector's.
template <class D, int Rows, class T>
HWY_INLINE void store_in_pieces(const hn::Vec<D> (&rows)[Rows], RowStarts<T, Rows> to, int count) {
  if constexpr (lanes_of<D> != 1) {
    using Half = hn::Half<D>;
    hn::Vec<Half> rest[Rows];
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) rest[i] = LowerHalf(Half(), rows[i]);
    if ((count & lanes_of<Half>) != 0) {
#pragma GCC unroll 16
      for (int i = 0; i < Rows; ++i) {
        hn::StoreU(rest[i], Half(), to[i]);
        rest[i] = UpperHalf(Half(), rows[i]);
      }
      to.advance(lanes_of<Half>);
    }
    store_in_pieces<Half>(rest, to, count);
  }
}

/// `Rows` x `Vectors` vectors of c. The last vector of each row is of the kind `Last`, and may be partial. Where masks
/// are slow it overlaps the one before it instead, and the two compute the same bits for the columns that they share.
template <class Last, int Rows, int Vectors>
class Tile {
 public:
  using T = hn::TFromD<Last>;

  HWY_INLINE explicit Tile(int width) : last_(width - last_col), width_(width) {}

  HWY_INLINE void clear() {
#pragma GCC unroll 16
    for (Row& sum : sums_) sum = Row::all(0);
  }

  HWY_INLINE void load_scaled(const RowStarts<T, Rows>& c, T beta) {
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) sums_[i] = load(c[i]).times(beta);
  }

  /// Adds the product of a row of b and the column of a that is `col` elements along.
  HWY_INLINE void add_step(const RowStarts<const T, Rows>& a, int col, const T* b) {
    const Row b_row = load(b);
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) sums_[i].add(a[i][col], b_row);
  }

  /// Asks for one row, of b or of c, that is as wide as the tile.
  static HWY_INLINE void prefetch_row(std::uintptr_t row) {
#pragma GCC unroll 4
    for (std::size_t byte = 0; byte <= last_col * sizeof(T); byte += cache_line) prefetch(row + byte);
  }

  HWY_INLINE void scale(T alpha) {
#pragma GCC unroll 16
    for (Row& sum : sums_) sum = sum.times(alpha);
  }

  HWY_INLINE void add_scaled(const RowStarts<T, Rows>& c, T beta) {
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) sums_[i].add(beta, load(c[i]));
  }

  HWY_INLINE void store(const RowStarts<T, Rows>& c) const {
    if constexpr (masks_are_slow && Vectors == 1) {
      if (width_ == lanes_of<Last>) return store(c, AllLanes<Last>());
      hn::Vec<Last> rows[Rows];
#pragma GCC unroll 16
      for (int i = 0; i < Rows; ++i) rows[i] = sums_[i].last;
      store_in_pieces<Last>(rows, c, width_);
    } else {
      store(c, last_);
    }
  }

 private:
  static constexpr int last_col = (Vectors - 1) * lanes<T>;

  struct Row {
    hn::Vec<Wide<T>> whole[std::max(Vectors - 1, 1)];
    hn::Vec<Last> last;

    /// One broadcast serves both widths.
    static HWY_INLINE Row all(T value) {
      Row row;
      const auto wide = hn::Set(Wide<T>(), value);
#pragma GCC unroll 4
      for (auto& vector : row.whole) vector = wide;
      if constexpr (Vectors > 1 && lanes_of<Last> < lanes<T>) {
        row.last = LowerHalf(Last(), wide);
      } else {
        row.last = hn::Set(Last(), value);
      }
      return row;
    }

    [[nodiscard]] HWY_INLINE Row times(T factor) const {
      Row row = all(factor);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors - 1; ++v) row.whole[v] = hn::Mul(row.whole[v], whole[v]);
      row.last = hn::Mul(row.last, last);
      return row;
    }

    HWY_INLINE void add(T factor, const Row& other) {
      const Row factors = all(factor);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors - 1; ++v) whole[v] = hn::MulAdd(factors.whole[v], other.whole[v], whole[v]);
      last = hn::MulAdd(factors.last, other.last, last);
    }
  };

  HWY_INLINE Row load(const T* from) const {
    Row row{};
#pragma GCC unroll 4
    for (int v = 0; v < Vectors - 1; ++v) row.whole[v] = hn::LoadU(Wide<T>(), from + v * lanes<T>);
    row.last = last_.load(from + last_col);
    return row;
  }

  template <class Lanes>
  HWY_INLINE void store(const RowStarts<T, Rows>& c, const Lanes& last) const {
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int v = 0; v < Vectors - 1; ++v) hn::StoreU(sums_[i].whole[v], Wide<T>(), c[i] + v * lanes<T>);
      last.store(sums_[i].last, c[i] + last_col);
    }
  }

  std::conditional_t<masks_are_slow && Vectors != 1, EndingLanes<Last>, SomeLanes<Last>> last_;
  int width_;
  Row sums_[Rows];
};

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
