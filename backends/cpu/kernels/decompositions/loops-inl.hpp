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
#include <utility>

#include "kernels/core/complex_lanes-inl.hpp"
#include "kernels/core/register_tile-inl.hpp"
#include "kernels/core/strided_copy-inl.hpp"
#include "sheaf/plugin/helpers/decompositions/columns.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

using plugin::decompositions::Columns;
using plugin::decompositions::Rotation;
using PlainLoops = plugin::decompositions::ColumnLoops<plugin::Alone>;

#if HWY_TARGET == HWY_SCALAR

using VectorLoops = PlainLoops;
inline constexpr int vector_bytes = 0;

#else

inline constexpr int vector_bytes = lanes<std::uint8_t>;

/// Covers the places from `first` up to `end` with groups of four, two and one times `Step`, and calls
/// `Kernel::run<size>(start, arguments...)` for each. Those of a group are independent, which hides their latency.
template <class Kernel, int Step, class... Arguments>
HWY_INLINE void in_groups(int first, int end, const Arguments&... arguments) {
  for (; first + 3 * Step < end; first += 4 * Step) Kernel::template run<4>(first, arguments...);
  if (first + Step < end) Kernel::template run<2>(std::exchange(first, first + 2 * Step), arguments...);
  if (first < end) Kernel::template run<1>(first, arguments...);
}

/// A strip is `Size` vectors of each column, from `row` on.
template <class T>
struct Strips {
  using N = Numbers<T>;

  template <int Size>
  static HWY_INLINE void multiply(int row, Columns<T> a, const T* x, typename N::Vector (&sums)[Size]) {
    for (auto& sum : sums) sum = N::zeros();
    for (int j = 0; j < a.cols; ++j) {
      const typename N::Factor factor(x[j]);
      for (int i = 0; i < Size; ++i) sums[i] = factor.times(N::load(a[j] + row + i * N::count), sums[i]);
    }
  }

  struct Multiply {
    template <int Size>
    static HWY_INLINE void run(int row, Columns<T> a, const T* x, T* y) {
      typename N::Vector sums[Size];
      multiply(row, a, x, sums);
      for (int i = 0; i < Size; ++i) N::store(sums[i], y + row + i * N::count);
    }
  };

  struct Reflect {
    template <int Size>
    static HWY_INLINE void run(int row, Columns<T> a, const T* u, T tau) {
      typename N::Vector sums[Size];
      multiply(row, a, u, sums);
      for (auto& sum : sums) sum = typename N::Factor(-tau).times(sum);
      for (int j = 0; j < a.cols; ++j) {
        const typename N::Factor factor(plugin::conjugate(u[j]));
        T* x = a[j] + row;
        for (int i = 0; i < Size; ++i) N::store(factor.times(sums[i], N::load(x + i * N::count)), x + i * N::count);
      }
    }
  };

  struct SubtractOuters {
    template <int Size>
    static HWY_INLINE void run(int row, Columns<T> a, const T* v, const T* w, int first) {
      typename N::Vector minus_v[Size];
      typename N::Vector minus_w[Size];
      for (int i = 0; i < Size; ++i) {
        minus_v[i] = hn::Neg(N::load(v + row + i * N::count));
        minus_w[i] = hn::Neg(N::load(w + row + i * N::count));
      }
      for (int j = first; j < a.cols; ++j) {
        const typename N::Factor of_v(plugin::conjugate(w[j]));
        const typename N::Factor of_w(plugin::conjugate(v[j]));
        T* x = a[j] + row;
        for (int i = 0; i < Size; ++i) {
          N::store(of_v.times(minus_v[i], of_w.times(minus_w[i], N::load(x + i * N::count))), x + i * N::count);
        }
      }
    }
  };

  /// The column that goes on to the next rotation stays in registers.
  struct Rotate {
    template <int Size>
    static HWY_INLINE void run(int row, Columns<T> a, const Rotation<T>* rotations, int first, int last) {
      typename N::Vector x[Size];
      T* at = a[first] + row;
      for (int i = 0; i < Size; ++i) x[i] = N::load(at + i * N::count);
      for (int j = first; j < last; ++j, at += a.stride) {
        const auto c = N::all(rotations[j].c);
        const auto s = N::all(rotations[j].s);
        for (int i = 0; i < Size; ++i) {
          const auto y = N::load(at + a.stride + i * N::count);
          N::store(hn::MulAdd(c, x[i], hn::Mul(s, y)), at + i * N::count);
          x[i] = hn::NegMulAdd(s, x[i], hn::Mul(c, y));
        }
      }
      for (int i = 0; i < Size; ++i) N::store(x[i], at + i * N::count);
    }
  };
};

/// Takes `Size` columns from `col` on.
template <class T>
struct ReflectColumns {
  using N = Numbers<T>;

  template <int Size>
  static HWY_INLINE void run(int col, Columns<T> a, const T* v, T tau, int start) {
    typename N::InnerProduct sums[Size];
    for (int i = start; i < a.rows; i += N::count) {
      const auto along = N::load(v + i);
      for (int j = 0; j < Size; ++j) sums[j].add(along, N::load(a[col + j] + i));
    }
    typename N::Factor factors[Size];
    for (int j = 0; j < Size; ++j) factors[j] = typename N::Factor(-tau * sums[j].total());
    for (int i = start; i < a.rows; i += N::count) {
      const auto along = N::load(v + i);
      for (int j = 0; j < Size; ++j) N::store(factors[j].times(along, N::load(a[col + j] + i)), a[col + j] + i);
    }
  }
};

/// ColumnLoops says what each does.
struct VectorLoops : PlainLoops {
  template <class T>
  static void clear(Columns<T> a) {
    std::memset(static_cast<void*>(a.data), 0, sizeof(T) * a.stride * a.cols);
  }

  template <class T>
  HWY_NOINLINE static void load(plugin::InputMatrix<T> from, Columns<T> to) {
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
    if constexpr (!Numbers<T>::is_complex) {
      if (to.col_stride == 1 && from.cols >= lanes<T>) return store_rows(from, to);
    }
    PlainLoops::store(from, to);
  }

  template <class T, class R = plugin::RealOf<T> >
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

  template <class T, class R = plugin::RealOf<T> >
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
    if (first >= end) return 0;
    int i = start_of<T>(first);
    typename N::InnerProduct sum;
    sum.add(hn::IfThenZeroElse(N::first(first - i), N::load(x + i)), N::load(y + i));
    while ((i += N::count) < end) sum.add(N::load(x + i), N::load(y + i));
    return sum.total();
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
    in_groups<typename Strips<R>::Rotate, lanes<R> >(0, a.rows, a, rotations, first, last);
  }

  /// The rotations are real, so the parts are just rows.
  template <class R>
  static void rotate(Columns<plugin::Complex<R> > a, const Rotation<R>* rotations, int first, int last) {
    rotate(Columns<R>{reinterpret_cast<R*>(a.data), 2 * a.rows, a.cols, 2 * a.stride}, rotations, first, last);
  }

 private:
  /// The first row of the vector that holds this one.
  template <class T>
  static HWY_INLINE int start_of(int row) {
    return row & -Numbers<T>::count;
  }

  /// Transposes a square of vectors at a time. The padding spares it the masked stores of `copy_matrix`.
  template <class T>
  static HWY_INLINE void load_rows(HostMatrix<const T> from, Columns<T> to) {
    constexpr int size = lanes<T>;
    for (int col = 0; col < to.cols; col += size) {
      const int width = std::min(size, to.cols - col);
      const SomeLanes<Wide<T> > across(width);
      for (int row = 0; row < from.rows; row += size) {
        const auto height = static_cast<int>(std::min<std::int64_t>(size, from.rows - row));
        hn::Vec<Wide<T> > square[size];
        for (int i = 0; i < size; ++i) square[i] = across.load(&from(row + std::min(i, height - 1), col));
        transpose<Wide<T> >(square);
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
        hn::Vec<Wide<T> > square[size];
        for (int j = 0; j < size; ++j) square[j] = Numbers<T>::load(from[col + j] + row);
        transpose<Wide<T> >(square);
        for (int i = size - 1; i >= 0; --i) Numbers<T>::store(square[i], &to(std::min(row + i, from.rows - 1), col));
      }
    }
  }
};

#endif

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
