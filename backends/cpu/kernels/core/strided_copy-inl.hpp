// Copying a matrix between any two layouts.
#if defined(SHEAF_CPU_STRIDED_COPY) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_STRIDED_COPY
#undef SHEAF_CPU_STRIDED_COPY
#else
#define SHEAF_CPU_STRIDED_COPY
#endif

#include <algorithm>
#include <cstdint>

#include "kernels/core/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// For vectors of 32 bytes, whose shuffles are quickest within a half: transposes each quarter, and swaps two of them.
template <class D>
HWY_INLINE void transpose_by_quarters(hn::Vec<D> (&rows)[lanes_of<D>]) {
  constexpr int half = lanes_of<D> / 2;
#pragma GCC unroll 2
  for (int round = 1; round < half; round *= 2) {
    hn::Vec<D> mixed[2 * half];
#pragma GCC unroll 4
    for (int i = 0; i < half; ++i) {
      const int first = i < half / 2 ? i : i + half / 2;
      mixed[2 * i] = InterleaveLower(D(), rows[first], rows[first + half / 2]);
      mixed[2 * i + 1] = InterleaveUpper(D(), rows[first], rows[first + half / 2]);
    }
#pragma GCC unroll 8
    for (int i = 0; i < 2 * half; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 4
  for (int i = 0; i < half; ++i) {
    const auto top = rows[i];
    rows[i] = ConcatLowerLower(D(), rows[half + i], top);
    rows[half + i] = ConcatUpperUpper(D(), rows[half + i], top);
  }
}

/// Transposes a square of vectors in place: each round deals the lanes out to even and odd.
template <class D>
HWY_INLINE void transpose(hn::Vec<D> (&rows)[lanes_of<D>]) {
  constexpr int size = lanes_of<D>;
  if constexpr (size * sizeof(hn::TFromD<D>) == 32) {
    transpose_by_quarters<D>(rows);
  } else if constexpr (size > 1) {
#pragma GCC unroll 4
    for (int round = 1; round < size; round *= 2) {
      hn::Vec<D> dealt[size];
#pragma GCC unroll 8
      for (int i = 0; i < size / 2; ++i) {
        dealt[i] = even_lanes<D>(rows[2 * i], rows[2 * i + 1]);
        dealt[size / 2 + i] = odd_lanes<D>(rows[2 * i], rows[2 * i + 1]);
      }
#pragma GCC unroll 16
      for (int i = 0; i < size; ++i) rows[i] = dealt[i];
    }
  }
}

/// Copies packed columns to packed rows, a square of vectors at a time.
template <class D, class T>
void copy_transposing(HostMatrix<const T> from, HostMatrix<T> to) {
  constexpr int size = lanes_of<D>;
  for (std::int64_t row = 0; row < to.rows; row += size) {
    const std::int64_t height = std::min<std::int64_t>(size, to.rows - row);
    const SomeLanes<D> down(height);
    for (std::int64_t col = 0; col < to.cols; col += size) {
      const std::int64_t width = std::min<std::int64_t>(size, to.cols - col);
      const SomeLanes<D> across(width);
      // At an edge the last column is read again, and the last row is written last, so that no branch is needed.
      hn::Vec<D> square[size];
#pragma GCC unroll 16
      for (std::int64_t j = 0; j < size; ++j) square[j] = down.load(&from(row, col + std::min(j, width - 1)));
      transpose<D>(square);
#pragma GCC unroll 16
      for (std::int64_t i = size - 1; i >= 0; --i) across.store(square[i], &to(row + std::min(i, height - 1), col));
    }
  }
}

/// `Last` reaches the end of a row.
template <class Last, class T>
HWY_INLINE void copy_rows_with(HostMatrix<const T> from, HostMatrix<T> to) {
  const std::int64_t whole = (to.cols - 1) / lanes<T> * lanes<T>;
  const AllLanes<Wide<T>> all;
  const Last last(to.cols - whole);
  for (std::int64_t row = 0; row < to.rows; ++row) {
    const T* source = &from(row, 0);
    T* target = &to(row, 0);
    for (std::int64_t col = 0; col < whole; col += lanes<T>) all.store(all.load(source + col), target + col);
    last.store(last.load(source + whole), target + whole);
  }
}

template <class T>
void copy_packed_rows(HostMatrix<const T> from, HostMatrix<T> to) {
  if (masks_are_slow && to.cols >= lanes<T>) return copy_rows_with<EndingLanes<Wide<T>>>(from, to);
  copy_rows_with<SomeLanes<Wide<T>>>(from, to);
}

/// The matrices have elements. The copy is quickest if `to` has packed rows.
template <class T>
void copy_matrix(HostMatrix<const T> from, HostMatrix<T> to) {
  if (to.has_packed_rows() && from.has_packed_rows()) return copy_packed_rows(from, to);
  if (to.has_packed_rows() && from.row_stride == 1) {
    return std::min(to.rows, to.cols) <= 8 ? copy_transposing<hn::CappedTag<T, 8>>(from, to)
                                           : copy_transposing<Wide<T>>(from, to);
  }
  for (std::int64_t row = 0; row < to.rows; ++row) {
    for (std::int64_t col = 0; col < to.cols; ++col) to(row, col) = from(row, col);
  }
}

/// The same, turned so that it is quick if `to` has packed columns too.
template <class T>
void copy_to_any(HostMatrix<const T> from, HostMatrix<T> to) {
  to.has_packed_rows() ? copy_matrix(from, to) : copy_matrix(from.transposed(), to.transposed());
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
