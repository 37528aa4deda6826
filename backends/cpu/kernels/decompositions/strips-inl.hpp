// The parts of the decompositions' loops that stay in registers.
#if defined(SHEAF_CPU_DECOMPOSITION_STRIPS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_DECOMPOSITION_STRIPS
#undef SHEAF_CPU_DECOMPOSITION_STRIPS
#else
#define SHEAF_CPU_DECOMPOSITION_STRIPS
#endif

#include <algorithm>
#include <utility>

#include "kernels/core/complex_lanes-inl.hpp"
#include "sheaf/plugin/helpers/decompositions/columns.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

using plugin::decompositions::Columns;
using plugin::decompositions::Rotation;
using plugin::decompositions::terms_in_a_part;

#if HWY_TARGET != HWY_SCALAR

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
    T totals[Size] = {};
    for (int i = start; i < a.rows;) {
      typename N::InnerProduct sums[Size];
      for (const int end = std::min(a.rows, i + terms_in_a_part * N::count); i < end; i += N::count) {
        const auto along = N::load(v + i);
        for (int j = 0; j < Size; ++j) sums[j].add(along, N::load(a[col + j] + i));
      }
      for (int j = 0; j < Size; ++j) totals[j] += sums[j].total();
    }
    typename N::Factor factors[Size];
    for (int j = 0; j < Size; ++j) factors[j] = typename N::Factor(-tau * totals[j]);
    for (int i = start; i < a.rows; i += N::count) {
      const auto along = N::load(v + i);
      for (int j = 0; j < Size; ++j) N::store(factors[j].times(along, N::load(a[col + j] + i)), a[col + j] + i);
    }
  }
};

#endif

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
