// The decompositions' loops, in whole vectors. Columns are padded with zeros, and a loop may start before its first
// row, so hardly any needs a mask.
#if defined(SHEAF_CPU_DECOMPOSITION_LOOPS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_DECOMPOSITION_LOOPS
#undef SHEAF_CPU_DECOMPOSITION_LOOPS
#else
#define SHEAF_CPU_DECOMPOSITION_LOOPS
#endif

#include <algorithm>
#include <cstring>

#include "kernels/core/register_tile-inl.hpp"
#include "kernels/core/strided_copy-inl.hpp"
#include "kernels/decompositions/strips-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

using PlainLoops = plugin::decompositions::ColumnLoops<plugin::Alone>;

#if HWY_TARGET == HWY_SCALAR

using VectorLoops = PlainLoops;
inline constexpr int vector_bytes = 0;

#else

inline constexpr int vector_bytes = lanes<std::uint8_t>;

/// ColumnLoops says what each does.
struct VectorLoops : PlainLoops {
  template <class T>
  static void clear(Columns<T> a) {
    std::memset(static_cast<void*>(a.data), 0, sizeof(T) * a.stride * a.cols);
  }

  template <class T>
  HWY_NOINLINE static void load(plugin::InputMatrix<T> from, Columns<T> to) {
    if (from.stored.row_stride == 1 && from.rows() == to.rows && !(Numbers<T>::is_complex && from.is_conjugated))
      return load_columns(from.stored, to);
    clear(to);
    if constexpr (!Numbers<T>::is_complex) {
      if (from.stored.col_stride == 1) return load_rows(from.stored, to);
    }
    for (int j = 0; j < to.cols; ++j) {
      for (int i = 0; i < from.rows(); ++i) to[j][i] = from(i, j);
    }
  }

  template <class T>
  HWY_NOINLINE void store(Columns<T> from, HostMatrix<T> to) const {
    if (to.row_stride == 1 && from.rows >= Numbers<T>::count) return store_columns(from, to);
    if constexpr (!Numbers<T>::is_complex) {
      if (to.col_stride == 1 && from.cols >= lanes<T>) return store_rows(from, to);
    }
    PlainLoops::store(from, to);
  }

  /// A square of vectors at a time.
  template <class T>
  HWY_NOINLINE void mirror(Columns<T> a) const {
    if constexpr (Numbers<T>::is_complex) {
      PlainLoops::mirror(a);
    } else {
      for (int col = 0; col < a.cols; col += lanes<T>) {
        for (int row = 0; row <= col; row += lanes<T>) mirror_square(a, row, col);
      }
    }
  }

  template <class T, class R = plugin::RealOf<T>>
  HWY_NOINLINE static R largest_part(Columns<T> a) {
    using N = Numbers<T>;
    auto largest = N::zeros();
    auto zero = N::zeros();
    for (const T *at = a.data, *end = a[a.cols]; at != end; at += N::count) {
      const auto x = N::load(at);
      largest = hn::Max(largest, hn::Abs(x));
      zero = hn::Or(zero, hn::Sub(x, x));
    }
    return hn::GetLane(hn::Add(hn::MaxOfLanes(Wide<R>(), largest), hn::SumOfLanes(Wide<R>(), zero)));
  }

  template <class T, class R = plugin::RealOf<T>>
  HWY_NOINLINE static R sum_of_squares(Columns<T> a) {
    typename Numbers<T>::InnerProduct sum;
    for (const T *at = a.data, *end = a[a.cols]; at != end; at += Numbers<T>::count) {
      sum.add(Numbers<T>::load(at), Numbers<T>::load(at));
    }
    return plugin::real_part(sum.total());
  }

  template <class T, class R>
  HWY_NOINLINE static void scale(Columns<T> a, R one, R other) {
    using N = Numbers<T>;
    for (T *at = a.data, *end = a[a.cols]; at != end; at += N::count) {
      N::store(hn::Mul(hn::Mul(N::load(at), hn::Set(Wide<R>(), one)), hn::Set(Wide<R>(), other)), at);
    }
  }

  template <class T>
  HWY_NOINLINE static T dot(const T* x, const T* y, int first, int end) {
    using N = Numbers<T>;
    T total = 0;
    for (; first < end; first = start_of<T>(first) + terms_in_a_part * N::count) {
      int i = start_of<T>(first);
      const int part_end = std::min(end, i + terms_in_a_part * N::count);
      typename N::InnerProduct sum;
      sum.add(hn::IfThenZeroElse(N::first(first - i), N::load(x + i)), N::load(y + i));
      while ((i += N::count) < part_end) sum.add(N::load(x + i), N::load(y + i));
      total += sum.total();
    }
    return total;
  }

  template <class T>
  HWY_NOINLINE static void combine(T a, const T* x, T b, T* y, int first, int end) {
    using N = Numbers<T>;
    const typename N::Factor of_x(a);
    const typename N::Factor of_y(b);
    for (int i = start_of<T>(first); i < end; i += N::count)
      N::store(of_x.times(N::load(x + i), of_y.times(N::load(y + i))), y + i);
  }

  template <class T>
  HWY_NOINLINE static void restart(T* x, int first, int end, T head, T factor) {
    using N = Numbers<T>;
    const typename N::Factor of_x(factor);
    const int start = start_of<T>(first);
    const auto headed = hn::IfThenElse(N::first(first - start + 1), N::all(head), of_x.times(N::load(x + start)));
    N::store(hn::IfThenZeroElse(N::first(first - start), headed), x + start);
    for (int i = start + N::count; i < end; i += N::count) N::store(of_x.times(N::load(x + i)), x + i);
    for (int i = 0; i < start; i = opaque(i + N::count)) N::store(N::zeros(), x + i);  // too short for a call of memset
  }

  template <class T>
  HWY_NOINLINE static void multiply(Columns<T> a, const T* x, T* y, int first) {
    in_groups<typename Strips<T>::Multiply, Numbers<T>::count>(start_of<T>(first), a.rows, a, x, y);
  }

  template <class T>
  HWY_NOINLINE static void reflect_columns(Columns<T> a, const T* v, T tau, int first) {
    in_groups<ReflectColumns<T>, 1>(0, a.cols, a, v, tau, start_of<T>(first));
  }

  template <class T>
  HWY_NOINLINE static void reflect_rows(Columns<T> a, const T* u, T tau, int first) {
    in_groups<typename Strips<T>::Reflect, Numbers<T>::count>(start_of<T>(first), a.rows, a, u, tau);
  }

  template <class T>
  HWY_NOINLINE static void subtract_outers(Columns<T> a, const T* v, const T* w, int first) {
    in_groups<typename Strips<T>::SubtractOuters, Numbers<T>::count>(start_of<T>(first), a.rows, a, v, w, first);
  }

  template <class R>
  HWY_NOINLINE static void rotate(Columns<R> a, const Rotation<R>* rotations, int first, int last) {
    in_groups<typename Strips<R>::Rotate, lanes<R>>(0, a.rows, a, rotations, first, last);
  }

  /// The rotations are real, so the parts are just rows.
  template <class R>
  static void rotate(Columns<plugin::Complex<R>> a, const Rotation<R>* rotations, int first, int last) {
    rotate(Columns<R>{reinterpret_cast<R*>(a.data), 2 * a.rows, a.cols, 2 * a.stride}, rotations, first, last);
  }

  template <class R>
  HWY_NOINLINE static int place_of(int j, const R* keys, int count) {
    using N = Numbers<R>;
    std::size_t place = 0;
    for (int i = 0; i < count; i += N::count) {
      const auto is_earlier = N::first(std::clamp(j - i, 0, N::count));
      const auto wins_tie = hn::And(is_earlier, hn::Eq(N::load(keys + i), N::all(keys[j])));
      const auto comes_before = hn::Or(hn::Lt(N::load(keys + i), N::all(keys[j])), wins_tie);
      place += hn::CountTrue(Wide<R>(), hn::And(comes_before, N::first(std::min(count - i, N::count))));
    }
    return static_cast<int>(place);
  }

  /// It keeps the least of the rows that qualify, since the end of a search would be hard to predict.
  template <class T, class R = plugin::RealOf<T>>
  HWY_NOINLINE static int leading_row(const T* x, int rows) {
    using N = Numbers<T>;
    const auto squares_at = [x](int i) HWY_ATTR {
      const auto squares = hn::Mul(N::load(x + i), N::load(x + i));
      return N::is_complex ? hn::Add(squares, hn::Reverse2(Wide<R>(), squares)) : squares;
    };
    auto largest = N::zeros();
    for (int i = 0; i < rows; i += N::count) largest = hn::Max(largest, squares_at(i));
    const auto least =
        hn::Mul(hn::MaxOfLanes(Wide<R>(), largest), hn::Set(Wide<R>(), plugin::decompositions::leading_share<R>));
    int start = 0;
    for (int i = start_of<T>(rows - 1); i >= 0; i -= N::count) {
      start += (i - start) * static_cast<int>(!hn::AllFalse(Wide<R>(), hn::Ge(squares_at(i), least)));
    }
    return start + static_cast<int>(hn::FindFirstTrue(Wide<R>(), hn::Ge(squares_at(start), least))) / N::parts;
  }

  template <class T>
  HWY_NOINLINE static void store_vector(const T* x, T factor, HostMatrix<T> to, int col, bool conjugates) {
    using N = Numbers<T>;
    const auto last = static_cast<int>(to.rows) - N::count;
    if (N::is_complex || to.row_stride != 1 || last < 0) {
      for (int i = 0; i < to.rows; i = opaque(i + 1)) to(i, col) = plugin::conjugate_if(conjugates, factor * x[i]);
      return;
    }
    const typename N::Factor of_x(factor);
    T* y = &to(0, col);
    for (int i = 0; i < last; i += N::count) N::store(of_x.times(N::load(x + i)), y + i);
    N::store(of_x.times(N::load(x + last)), y + last);
  }

 private:
  /// Fills the part of the square at (row, col) that lies above the diagonal.
  template <class T>
  static HWY_INLINE void mirror_square(Columns<T> a, int row, int col) {
    using N = Numbers<T>;
    const int width = std::min(N::count, a.cols - col);
    typename N::Vector square[N::count];
    for (int i = 0; i < N::count; ++i) square[i] = N::load(a[std::min(row + i, a.cols - 1)] + col);
    transpose<Wide<T>>(square);
    for (int j = 0; j < N::count; ++j) {
      if (j >= width) return;
      T* to = a[col + j] + row;
      N::store(hn::IfThenElse(N::first(row == col ? j : N::count), square[j], N::load(to)), to);
    }
  }

  /// The first row of the vector that holds this one.
  template <class T>
  static HWY_INLINE int start_of(int row) {
    return row & -Numbers<T>::count;
  }

  template <class T>
  static HWY_INLINE void load_columns(HostMatrix<const T> from, Columns<T> to) {
    using N = Numbers<T>;
    const int whole = start_of<T>(to.rows - 1);
    const SomeLanes<typename N::D> last(N::parts * (to.rows - whole));
    for (int j = 0; j < to.cols; ++j) {
      const T* x = &from(0, j);
      T* y = to[j];
      N::store(N::zeros(), y + to.stride - N::count);
      for (int i = 0; i < whole; i = opaque(i + N::count)) N::store(N::load(x + i), y + i);
      N::store(last.load(reinterpret_cast<const typename N::R*>(x + whole)), y + whole);
    }
  }

  /// The last vector of a column overlaps the one before it.
  template <class T>
  static HWY_INLINE void store_columns(Columns<T> from, HostMatrix<T> to) {
    using N = Numbers<T>;
    const int last = from.rows - N::count;
    for (int j = 0; j < from.cols; ++j) {
      const T* x = from[j];
      T* y = &to(0, j);
      for (int i = 0; i < last; i = opaque(i + N::count)) N::store(N::load(x + i), y + i);
      N::store(N::load(x + last), y + last);
    }
  }

  /// Transposes a square of vectors at a time. The padding spares it the masked stores of `copy_matrix`.
  template <class T>
  static HWY_INLINE void load_rows(HostMatrix<const T> from, Columns<T> to) {
    constexpr int size = lanes<T>;
    for (int col = 0; col < to.cols; col += size) {
      const int width = std::min(size, to.cols - col);
      const SomeLanes<Wide<T>> across(width);
      for (int row = 0; row < from.rows; row += size) {
        const auto height = static_cast<int>(std::min<std::int64_t>(size, from.rows - row));
        hn::Vec<Wide<T>> square[size];
        for (int i = 0; i < size; ++i) square[i] = across.load(&from(row + std::min(i, height - 1), col));
        transpose<Wide<T>>(square);
        for (int j = size - 1; j >= 0; --j) {
          Numbers<T>::store(hn::IfThenElseZero(Numbers<T>::first(height), square[j]),
                            to[col + std::min(j, width - 1)] + row);
        }
      }
    }
  }

  /// The last square of a row overlaps the one before it.
  template <class T>
  static HWY_INLINE void store_rows(Columns<T> from, HostMatrix<T> to) {
    constexpr int size = lanes<T>;
    for (int row = 0; row < from.rows; row += size) {
      for (int next = 0; next < from.cols; next += size) {
        const int col = std::min(next, from.cols - size);
        hn::Vec<Wide<T>> square[size];
        for (int j = 0; j < size; ++j) square[j] = Numbers<T>::load(from[col + j] + row);
        transpose<Wide<T>>(square);
        for (int i = size - 1; i >= 0; --i) Numbers<T>::store(square[i], &to(std::min(row + i, from.rows - 1), col));
      }
    }
  }
};

#endif

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
