// What all the small solvers spend their time on: taking multiples of finished lines from four later ones.
//
// A line is a row of a workspace, padded to whole vectors, so that no access needs a mask.
#if defined(SHEAF_CPU_LINES) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_LINES
#undef SHEAF_CPU_LINES
#else
#define SHEAF_CPU_LINES
#endif

#include <cstdint>

#include "kernels/core/register_tile-inl.hpp"
#include "kernels/core/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

inline constexpr int tile_lines = 4;

/// The largest side that is factored or solved without gemm. Its workspace fits the second cache.
inline constexpr std::int64_t max_unblocked_side = 128;

/// A stride for lines of this length: an odd number of cache lines, so that a column spreads over the cache's sets.
template <class T>
constexpr std::int64_t line_stride(std::int64_t length) {
  constexpr std::int64_t per_cache_line = cache_line / sizeof(T);
  return (divide_up(length, per_cache_line) | 1) * per_cache_line;
}

template <class T>
struct Lines {
  T* data;
  std::int64_t stride;

  HWY_INLINE T* operator[](std::int64_t line) const { return data + line * stride; }
  [[nodiscard]] HWY_INLINE Lines from(std::int64_t line, std::int64_t element) const {
    return {data + line * stride + element, stride};
  }
};

/// `Vectors` vectors of each of `Count` lines, in registers.
template <class D, int Vectors, int Count = tile_lines>
class LineTile {
 public:
  using T = hn::TFromD<D>;

  HWY_INLINE explicit LineTile(Lines<T> lines) : lines_(lines) {
#pragma GCC unroll 16
    for (int i = 0; i < Count * Vectors; ++i) values_[i / Vectors][i % Vectors] = hn::LoadU(D(), place(i));
  }

  /// Takes `factors(i, p)` times line p of `finished` from line i, for each p below `depth` in order.
  HWY_INLINE void subtract(const HostMatrix<const T>& factors, Lines<T> finished, std::int64_t depth) {
    for (std::int64_t p = 0; p < depth; ++p) {
      hn::Vec<D> line[Vectors];
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) line[v] = hn::LoadU(D(), finished[p] + v * lanes_of<D>);
#pragma GCC unroll 4
      for (int i = 0; i < Count; ++i) subtract_line(i, factors(i, p), line);
    }
  }

  /// Solves with the lower triangle of `t`, whose diagonal has reciprocals or is taken for ones.
  HWY_INLINE void substitute(const HostMatrix<const T>& t, bool unit_diagonal) {
#pragma GCC unroll 4
    for (int p = 0; p < Count; ++p) {
      if (!unit_diagonal) scale(p, 1 / t(p, p));
      subtract_from_later(p, t);
    }
  }

  /// Takes `factors(i, p)` times line p from each later line i.
  HWY_INLINE void subtract_from_later(int p, const HostMatrix<const T>& factors) {
#pragma GCC unroll 4
    for (int i = p + 1; i < Count; ++i) subtract_line(i, factors(i, p), values_[p]);
  }

  HWY_INLINE void scale(int line, T factor) {
#pragma GCC unroll 4
    for (auto& value : values_[line]) value = hn::Mul(value, hn::Set(D(), factor));
  }

  HWY_INLINE void store() const {
#pragma GCC unroll 16
    for (int i = 0; i < Count * Vectors; ++i) hn::StoreU(values_[i / Vectors][i % Vectors], D(), place(i));
  }

 private:
  [[nodiscard]] HWY_INLINE T* place(int i) const { return lines_[i / Vectors] + i % Vectors * lanes_of<D>; }

  HWY_INLINE void subtract_line(int i, T factor, const hn::Vec<D> (&line)[Vectors]) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) values_[i][v] = hn::NegMulAdd(hn::Set(D(), factor), line[v], values_[i][v]);
  }

  Lines<T> lines_;
  hn::Vec<D> values_[Count][Vectors];
};

/// Calls `Kernel::run<Vectors>(first, arguments...)` for tiles that cover the elements from `first` up to `end`.
template <class Kernel, class T, class... Arguments>
HWY_INLINE void for_each_tile(std::int64_t first, std::int64_t end, const Arguments&... arguments) {
  for (; end - first > (max_tile_vectors - 1) * lanes<T>; first += max_tile_vectors * lanes<T>) {
    Kernel::template run<max_tile_vectors>(first, arguments...);
  }
  if (max_tile_vectors > 3 && end - first > 2 * lanes<T>) return Kernel::template run<3>(first, arguments...);
  if (end - first > lanes<T>) return Kernel::template run<2>(first, arguments...);
  if (end > first) Kernel::template run<1>(first, arguments...);
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
