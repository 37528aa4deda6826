// The working matrices of the decompositions, and the loops in which those spend their time.
//
// The algorithms take a ColumnLoops. A backend may derive from it, and replace any loop with a faster one.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "sheaf/plugin/helpers/team.hpp"

namespace sheaf::plugin::decompositions {

/// Borrows a matrix whose columns are packed. `a[j][i]` is element (i, j).
template <class T>
struct Columns {
  T* data = nullptr;
  int rows = 0;
  int cols = 0;
  int stride = 0;

  constexpr T* operator[](int col) const { return data + std::int64_t{col} * stride; }
  /// So many columns, from `first` on.
  [[nodiscard]] constexpr Columns part(int first, int count) const { return {(*this)[first], rows, count, stride}; }
  [[nodiscard]] constexpr Columns from(int first) const { return part(first, cols - first); }
};

/// Takes x and y to `c x + s y` and `c y - s x`.
template <class R>
struct Rotation {
  R c;
  R s;
};

/// Hands out an item's working memory. Starting from address 0, it measures how much that is.
class Workspace {
 public:
  /// For SIMD loops, each column is padded to a multiple of `vector_bytes`. With 0, columns are an odd number of
  /// elements apart, which spreads a row over the banks of a GPU's shared memory.
  constexpr Workspace(std::uintptr_t start, int vector_bytes) : end_(start), vector_bytes_(vector_bytes) {}

  template <class T>
  SHEAF_HOST_DEVICE Columns<T> matrix(int rows, int cols) {
    const int step = vector_bytes_ / static_cast<int>(sizeof(T));
    int stride = step == 0 ? rows | 1 : (rows + step - 1) & -step;
    if (stride * sizeof(T) % 512 == 0) stride += step;  // or a row would crowd into a few sets of the cache
    if (rows == 0) stride = 0;
    const Columns<T> taken{reinterpret_cast<T*>(end_), rows, cols, stride};
    end_ += (sizeof(T) * stride * cols + 15) / 16 * 16;
    return taken;
  }

  template <class T>
  SHEAF_HOST_DEVICE T* vector(int length) {
    return matrix<T>(length, 1).data;
  }

  [[nodiscard]] constexpr std::uintptr_t end() const { return end_; }

 private:
  std::uintptr_t end_;
  int vector_bytes_;
};

/// A sum down a column is taken in parts of this length. The error of one running sum grows with its length where the
/// terms are alike, and would pass for a singular value.
inline constexpr int terms_in_a_part = 256;

/// The square of the share of a vector's largest magnitude that the rule for signs asks for.
template <class R>
inline constexpr R leading_share = static_cast<R>(0.9 * 0.9);

/// Each loop has synchronised its team when it returns.
///
/// Where a column is padded, the padding holds zeros. A loop that starts at the row `first` may start a little earlier,
/// so its `v` must be 0 before that row, and what the matrix holds there may change.
template <class Team>
struct ColumnLoops : Team {
  using Team::rank;
  using Team::size;
  using Team::sync;

  template <class T>
  SHEAF_KERNEL_CODE void clear(Columns<T> a) const {
    share_elements(*this, a.cols, a.rows, [&](int j, int i) { a[j][i] = 0; });
    sync();
  }

  /// `to` may have more rows, which become 0.
  template <class T>
  SHEAF_KERNEL_CODE void load(InputMatrix<T> from, Columns<T> to) const {
    share_elements(*this, to.rows, to.cols, [&](int i, int j) { to[j][i] = i < from.rows() ? from(i, j) : T{0}; });
    sync();
  }

  template <class T>
  SHEAF_KERNEL_CODE void store(Columns<T> from, StridedMatrix<T> to) const {
    share_elements(*this, from.rows, from.cols, [&](int i, int j) { to(i, j) = from[j][i]; });
    sync();
  }

  /// Makes a square matrix Hermitian, from its lower triangle.
  template <class T>
  SHEAF_KERNEL_CODE void mirror(Columns<T> a) const {
    for (int j = rank(); j < a.cols; j += size()) {
      for (int i = 0; i < j; ++i) a[j][i] = conjugate(a[i][j]);
      a[j][j] = real_part(a[j][j]);
    }
    sync();
  }

  /// The largest magnitude of any real or imaginary part. It is NaN if one is not finite.
  template <class T, class R = RealOf<T>>
  [[nodiscard]] SHEAF_KERNEL_CODE R largest_part(Columns<T> a) const {
    R largest = 0;
    R zero = 0;
    share_elements(*this, a.cols, a.rows, [&](int j, int i) {
      const R re = std::abs(real_part(a[j][i]));
      const R im = std::abs(imaginary_part(a[j][i]));
      largest = re > largest ? re : largest;
      largest = im > largest ? im : largest;
      zero += re * 0 + im * 0;
    });
    return synced(this->sum(zero) - this->least(-largest));
  }

  template <class T, class R = RealOf<T>>
  [[nodiscard]] SHEAF_KERNEL_CODE R sum_of_squares(Columns<T> a) const {
    R total = 0;
    share_elements(*this, a.cols, a.rows, [&](int j, int i) { total += squared_size(a[j][i]); });
    return synced(this->sum(total));
  }

  /// `a = a * one * other`
  template <class T>
  SHEAF_KERNEL_CODE void scale(Columns<T> a, RealOf<T> one, RealOf<T> other) const {
    share_elements(*this, a.cols, a.rows, [&](int j, int i) { a[j][i] = a[j][i] * one * other; });
    sync();
  }

  /// `xᴴ y`, over the rows from `first` up to `end`.
  template <class T>
  [[nodiscard]] SHEAF_KERNEL_CODE T dot(const T* x, const T* y, int first, int end) const {
    return synced(dot_of(*this, x, y, first, end));
  }

  /// `y = a * x + b * y`
  template <class T>
  SHEAF_KERNEL_CODE void combine(T a, const T* x, T b, T* y, int first, int end) const {
    for (int i = first + rank(); i < end; i += size()) y[i] = multiply_add(a, x[i], b * y[i]);
    sync();
  }

  /// Makes x 0 before the row `first`, and `head` there, and multiplies the rest by `factor`.
  template <class T>
  SHEAF_KERNEL_CODE void restart(T* x, int first, int end, T head, T factor) const {
    for (int i = rank(); i < end; i += size()) x[i] = i < first ? T{0} : i == first ? head : factor * x[i];
    sync();
  }

  /// `y = a x`, in the rows from `first` on.
  template <class T>
  SHEAF_KERNEL_CODE void multiply(Columns<T> a, const T* x, T* y, int first) const {
    for (int i = first + rank(); i < a.rows; i += size()) y[i] = row_times(a, i, x);
    sync();
  }

  /// `a = (1 - tau v vᴴ) a`
  template <class T>
  SHEAF_KERNEL_CODE void reflect_columns(Columns<T> a, const T* v, T tau, int first) const {
    const auto crew = this->crew_for(a.cols);
    for (int j = rank() / crew.size(); j < a.cols; j += size() / crew.size()) {
      T* x = a[j];
      const T factor = -tau * dot_of(crew, v, x, first, a.rows);
      for (int i = first + crew.rank(); i < a.rows; i += crew.size()) x[i] = multiply_add(factor, v[i], x[i]);
    }
    sync();
  }

  /// `a = a (1 - tau u uᴴ)`, in the rows from `first` on.
  template <class T>
  SHEAF_KERNEL_CODE void reflect_rows(Columns<T> a, const T* u, T tau, int first) const {
    for (int i = first + rank(); i < a.rows; i += size()) {
      const T factor = -tau * row_times(a, i, u);
      for (int j = 0; j < a.cols; ++j) a[j][i] = multiply_add(factor, conjugate(u[j]), a[j][i]);
    }
    sync();
  }

  /// `a -= v wᴴ + w vᴴ`, in the rows and columns from `first` on.
  template <class T>
  SHEAF_KERNEL_CODE void subtract_outers(Columns<T> a, const T* v, const T* w, int first) const {
    share_elements(*this, a.cols - first, a.rows - first, [&](int col, int row) {
      const int i = first + row;
      const int j = first + col;
      a[j][i] = multiply_add(-v[i], conjugate(w[j]), multiply_add(-w[i], conjugate(v[j]), a[j][i]));
    });
    sync();
  }

  /// Applies `rotations[j]` to the columns j and j + 1, for each j in turn from `first` up to `last`.
  template <class T>
  SHEAF_KERNEL_CODE void rotate(Columns<T> a, const Rotation<RealOf<T>>* rotations, int first, int last) const {
    for (int i = rank(); i < a.rows; i += size()) {
      T x = a[first][i];
      for (int j = first; j < last; ++j) {
        const auto [c, s] = rotations[j];
        const T y = a[j + 1][i];
        a[j][i] = c * x + s * y;
        x = c * y - s * x;
      }
      a[last][i] = x;
    }
    sync();
  }

  // One thread calls each of the rest alone.

  /// How many of the keys come before key j, in a stable ascending order.
  template <class R>
  SHEAF_KERNEL_CODE static int place_of(int j, const R* keys, int count) {
    int place = 0;
    for (int i = 0; i < count; ++i) place += (i < j ? keys[i] <= keys[j] : keys[i] < keys[j]) ? 1 : 0;
    return place;
  }

  /// The element that the rule for signs makes real and positive.
  template <class T, class R = RealOf<T>>
  SHEAF_KERNEL_CODE static int leading_row(const T* x, int rows) {
    R largest = 0;
    for (int i = 0; i < rows; ++i) largest = squared_size(x[i]) > largest ? squared_size(x[i]) : largest;
    int row = 0;
    while (squared_size(x[row]) < leading_share<R> * largest) ++row;
    return row;
  }

  /// Column `col` of `to` becomes `factor * x`, or its conjugate.
  template <class T>
  SHEAF_KERNEL_CODE static void store_vector(const T* x, T factor, StridedMatrix<T> to, int col, bool conjugates) {
    for (int i = 0; i < to.rows; ++i) to(i, col) = conjugate_if(conjugates, factor * x[i]);
  }

 private:
  template <class T>
  [[nodiscard]] SHEAF_KERNEL_CODE T synced(T value) const {
    sync();
    return value;
  }

  template <class Crew, class T>
  SHEAF_KERNEL_CODE static T dot_of(const Crew& crew, const T* x, const T* y, int first, int end) {
    T total = 0;
    for (int i = first + crew.rank(); i < end;) {
      T part = 0;
      const int part_end = end - i > terms_in_a_part * crew.size() ? i + terms_in_a_part * crew.size() : end;
      for (; i < part_end; i += crew.size()) part = multiply_add(conjugate(x[i]), y[i], part);
      total += part;
    }
    return sum_over(crew, total);
  }

  template <class T>
  SHEAF_KERNEL_CODE static T row_times(Columns<T> a, int row, const T* x) {
    T total = 0;
    for (int j = 0; j < a.cols; ++j) total = multiply_add(a[j][row], x[j], total);
    return total;
  }
};

}  // namespace sheaf::plugin::decompositions
