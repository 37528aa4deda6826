// One gemm of any kind: choosing its method, and sharing it between threads when it is large.
//
// The method, and any cut along k, depend on the item alone. Only cuts along m and n, which change no bit, depend on
// the number of threads.
#if defined(SHEAF_CPU_GEMM_SPLIT) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_GEMM_SPLIT
#undef SHEAF_CPU_GEMM_SPLIT
#else
#define SHEAF_CPU_GEMM_SPLIT
#endif

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "kernels/gemm/blocked-inl.hpp"
#include "kernels/gemm/problem.hpp"
#include "kernels/gemm/thin-inl.hpp"
#include "threads.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

template <class T>
HWY_INLINE double gemm_bytes(double m, double n, double k) {
  return sizeof(T) * (m * k + k * n + m * n);
}

template <class T>
HWY_INLINE double gemm_cost(std::int64_t m, std::int64_t n, std::int64_t k) {
  const double multiply_adds = static_cast<double>(m * divide_up(n, lanes<T>)) * static_cast<double>(k);
  return cost::of_item + cost::of_multiply_add * multiply_adds + cost::of_byte * gemm_bytes<T>(m, n, k);
}

/// The problem or its transpose, so that a vector result is a row, and otherwise c, or failing that b, has packed rows.
template <class T>
HWY_INLINE GemmProblem<T> oriented(const GemmProblem<T>& gemm) {
  if (gemm.m() == 1) return gemm;
  if (gemm.n() == 1) return gemm.transposed();
  if (gemm.c.col_stride == 1) return gemm;
  return gemm.c.row_stride == 1 || gemm.b.col_stride != 1 ? gemm.transposed() : gemm;
}

/// Up to this, the tiles need no blocks, and are quicker than the thin methods too.
inline constexpr std::int64_t max_small_side = 128;

template <class T>
using GemmMethod = void (*)(const GemmProblem<T>&);

template <class T>
HWY_INLINE GemmMethod<T> method_for(const GemmProblem<T>& gemm) {
  if (gemm.m() == 1 && gemm.k() > 1 && gemm.b.row_stride == 1) {
    return gemm.a.col_stride == 1 ? multiply_by_columns<T> : multiply_strided_by_columns<T>;
  }
  const bool thin = gemm.k() == 1 || (gemm.m() == 1 && gemm.k() > 1);
  const bool packed = gemm.b.has_packed_rows() && gemm.c.has_packed_rows();
  return thin && packed && gemm.n() > max_small_side ? multiply_by_rows<T> : multiply_blocked<T>;
}

template <class T>
void multiply_in_blocks(const GemmProblem<T>& gemm, Threads& threads) {
  const GemmMethod<T> method = method_for(gemm);
  const double total = gemm_cost<T>(gemm.m(), gemm.n(), gemm.k());
  if (threads.count() == 1 || total < 2 * cost::worth_sharing) return method(gemm);

  // Halve the longer side, in whole tiles, until each thread has several blocks.
  constexpr std::int64_t row_step = 24;
  constexpr std::int64_t col_step = panel_width<T>;
  const double wanted = std::max(cost::worth_sharing, total / (8.0 * threads.count()));
  std::int64_t height = gemm.m();
  std::int64_t width = gemm.n();
  while (gemm_cost<T>(height, width, gemm.k()) > wanted && (height > row_step || width > col_step)) {
    if (height > row_step && (height >= width || width <= col_step)) {
      height = round_up(divide_up(height, 2), row_step);
    } else {
      width = round_up(divide_up(width, 2), col_step);
    }
  }
  threads.for_blocks(gemm.m(), gemm.n(), height, width,
                     [&](std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) {
                       method(gemm.block(row, col, rows, cols));
                     });
}

/// The largest c that is too small to share between many threads.
inline constexpr std::int64_t max_deep_size = 4096;

/// Into how many parts k is cut: more than one if c is too small to share, but the work is not.
template <class T>
std::int64_t depth_parts(const GemmProblem<T>& gemm) {
  if (gemm.k() < 2048 || gemm.m() * gemm.n() > max_deep_size) return 1;
  const double by_cost = gemm_cost<T>(gemm.m(), gemm.n(), gemm.k()) / cost::worth_sharing;
  return std::min(gemm.k() / 1024, static_cast<std::int64_t>(std::clamp(by_cost, 1.0, 64.0)));
}

/// Computes as many parts side by side as the stack has room for, and adds them up in order.
template <class T>
HWY_NOINLINE void multiply_in_depth_parts(const GemmProblem<T>& gemm, std::int64_t parts, Threads& threads) {
  HWY_ALIGN T products[4 * max_deep_size];
  HWY_ALIGN T sums[max_deep_size];
  const std::int64_t size = gemm.m() * gemm.n();
  const std::int64_t spacing = round_up(size, cache_line / sizeof(T));
  const std::int64_t at_once = std::ssize(products) / spacing;
  const std::int64_t depth = gemm.k() / parts;

  std::fill_n(sums, size, T{0});
  for (std::int64_t first = 0; first < parts; first += at_once) {
    const std::int64_t count = std::min(at_once, parts - first);
    threads.for_each(count, [&](std::int64_t slot) {
      const std::int64_t start = (first + slot) * depth;
      const GemmProblem<T> slice = gemm.slice(start, first + slot + 1 < parts ? depth : gemm.k() - start);
      multiply_in_blocks<T>({slice.a, slice.b, {products + slot * spacing, gemm.m(), gemm.n(), gemm.n(), 1}, 1, 0},
                            threads);
    });
    for (std::int64_t slot = 0; slot < count; ++slot) {
      for (std::int64_t i = 0; i < size; ++i) sums[i] += products[slot * spacing + i];
    }
  }
  for (std::int64_t i = 0; i < size; ++i) {
    T& c = gemm.c(i / gemm.n(), i % gemm.n());
    c = gemm.alpha * sums[i] + (gemm.beta == 0 ? T{0} : gemm.beta * c);
  }
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
