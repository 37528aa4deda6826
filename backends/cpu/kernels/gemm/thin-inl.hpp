// Matrix-vector and outer products. They use each element of their one large matrix once, so they stream through it.
#if defined(SHEAF_CPU_GEMM_THIN) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_GEMM_THIN
#undef SHEAF_CPU_GEMM_THIN
#else
#define SHEAF_CPU_GEMM_THIN
#endif

#include <algorithm>
#include <cstdint>

#include "kernels/core/simd-inl.hpp"
#include "kernels/gemm/problem.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// `Count` packed rows, each with its weight.
template <class T, int Count>
struct WeightedRows {
  const T* rows[Count];
  hn::Vec<Wide<T>> weights[Count];

  template <class Lanes>
  HWY_INLINE void add_to(T* c, T beta, std::int64_t col, const Lanes& some) const {
    const Wide<T> d;
    auto sum = beta == 0 ? hn::Zero(d) : hn::Mul(hn::Set(d, beta), some.load(c + col));
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) sum = hn::MulAdd(weights[i], some.load(rows[i] + col), sum);
    some.store(sum, c + col);
  }
};

/// Adds `Count` of b's rows, from `first` on, to a row of c.
template <int Count, class T>
HWY_INLINE void add_rows(const GemmProblem<T>& gemm, std::int64_t row, std::int64_t first) {
  WeightedRows<T, Count> terms;
  for (int i = 0; i < Count; ++i) {
    terms.rows[i] = &gemm.b(first + i, 0);
    terms.weights[i] = hn::Set(Wide<T>(), gemm.alpha * gemm.a(row, first + i));
  }
  T* c = &gemm.c(row, 0);
  const T beta = first == 0 ? gemm.beta : T{1};
  const std::int64_t n = gemm.n();
  std::int64_t col = 0;
  for (; col + lanes<T> <= n; col += lanes<T>) terms.add_to(c, beta, col, AllLanes<Wide<T>>());
  if (col < n) terms.add_to(c, beta, col, SomeLanes<Wide<T>>(n - col));
}

/// Each row of c as a weighted sum of b's rows. b and c have packed rows, and k is not 0.
template <class T>
void multiply_by_rows(const GemmProblem<T>& gemm) {
  for (std::int64_t row = 0; row < gemm.m(); ++row) {
    std::int64_t first = 0;
    for (; first + 4 <= gemm.k(); first += 4) add_rows<4>(gemm, row, first);
    for (; first < gemm.k(); ++first) add_rows<1>(gemm, row, first);
  }
}

/// Lane i of the result is the sum of the lanes of `sums[i]`.
template <class D, int Count>
HWY_INLINE hn::Vec<D> sum_each(hn::Vec<D> (&sums)[Count]) {
  if constexpr (lanes_of < D >> 1) {
#pragma GCC unroll 4
    for (int vectors = lanes_of<D> / 2; vectors >= 1; vectors /= 2) {
      const int live = std::max(1, vectors * Count / lanes_of<D>);
#pragma GCC unroll 4
      for (int i = 0; i < live; ++i) {
        const auto low = sums[2 * i];
        const auto high = sums[2 * i + 1];
        sums[i] = hn::Add(even_lanes<D>(low, high), odd_lanes<D>(low, high));
      }
    }
  }
  return sums[0];
}

/// Each element of c, which is one row, as the dot product of a's packed row with a packed column of b. k is not 0.
template <class T>
void multiply_by_columns(const GemmProblem<T>& gemm) {
  constexpr int count = std::min(8, lanes<T>);
  using Results = hn::CappedTag<T, count>;
  const Wide<T> d;
  const T* x = gemm.a.data;
  const std::int64_t whole = (gemm.k() - 1) / lanes<T> * lanes<T>;
  const SomeLanes<Wide<T>> last(gemm.k() - whole);

  for (std::int64_t col = 0; col < gemm.n(); col += count) {
    const std::int64_t width = std::min<std::int64_t>(count, gemm.n() - col);
    const T* columns[count];
    hn::Vec<Wide<T>> sums[count];
#pragma GCC unroll 8
    for (std::int64_t j = 0; j < count; ++j) {
      columns[j] = &gemm.b(0, col + std::min(j, width - 1));  // at the edge, the last column is read again
      sums[j] = hn::Mul(last.load(x + whole), last.load(columns[j] + whole));
    }
    for (std::int64_t p = 0; p < whole; p += lanes<T>) {
#pragma GCC unroll 8
      for (int j = 0; j < count; ++j) sums[j] = hn::MulAdd(hn::LoadU(d, x + p), hn::LoadU(d, columns[j] + p), sums[j]);
    }
    HWY_ALIGN T products[lanes<T>];
    hn::Store(hn::Mul(hn::Set(d, gemm.alpha), sum_each<Wide<T>>(sums)), d, products);

    if (gemm.c.has_packed_rows()) {
      const SomeLanes<Results> some(width);
      T* c = &gemm.c(0, col);
      const auto kept = gemm.beta == 0 ? hn::Zero(Results()) : hn::Mul(hn::Set(Results(), gemm.beta), some.load(c));
      some.store(hn::Add(hn::Load(Results(), products), kept), c);
    } else {
      for (std::int64_t j = 0; j < width; ++j) {
        T& c = gemm.c(0, col + j);
        c = products[j] + (gemm.beta == 0 ? T{0} : gemm.beta * c);
      }
    }
  }
}

/// The same for a row of a with any stride, which is packed a stretch at a time.
template <class T>
void multiply_strided_by_columns(const GemmProblem<T>& gemm) {
  constexpr std::int64_t stretch = 2048;
  HWY_ALIGN T packed[stretch];
  for (std::int64_t first = 0; first < gemm.k(); first += stretch) {
    GemmProblem<T> slice = gemm.slice(first, std::min(stretch, gemm.k() - first));
    for (std::int64_t p = 0; p < slice.k(); ++p) packed[p] = slice.a(0, p);
    slice.a = {packed, 1, slice.k(), 0, 1};
    multiply_by_columns(slice);
  }
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
