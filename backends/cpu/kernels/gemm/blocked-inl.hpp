// Gemm for any size and any strides: cut into blocks that fit the caches, and copied where the tiles need packed rows.
#if defined(SHEAF_CPU_GEMM_BLOCKED) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_GEMM_BLOCKED
#undef SHEAF_CPU_GEMM_BLOCKED
#else
#define SHEAF_CPU_GEMM_BLOCKED
#endif

#include <algorithm>
#include <cstdint>

#include "kernels/core/strided_copy-inl.hpp"
#include "kernels/gemm/problem.hpp"
#include "kernels/gemm/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// A panel of b that is this deep fits the first cache, and a block of a and of c with this side fit the second.
inline constexpr std::int64_t panel_depth = 128;
inline constexpr std::int64_t block_side = 192;

/// As a group of one.
template <class T>
HWY_INLINE void multiply_one(const GemmProblem<T>& gemm) {
  const auto group = GemmGroup<T>::of(gemm);
  const auto term = GemmTerm<T>::of(gemm);
  const GemmWork<T> work{group, &term, &term + 1};
  group.regular ? multiply_group<RegularTiles>(work) : multiply_group<AnyTiles>(work);
}

/// Multiplies by one panel of b. Its copy also pays for packed rows, if they are far apart and many rows of a use them.
template <class T>
HWY_INLINE void multiply_by_panel(GemmProblem<T> gemm, T* packed) {
  const bool pays = gemm.m() >= 48 && gemm.b.row_stride > 2 * panel_width<T>;
  if (gemm.k() != 0 && (!gemm.b.has_packed_rows() || pays)) {
    const HostMatrix<T> panel{packed, gemm.k(), gemm.n(), round_up(gemm.n(), lanes<T>), 1};
    copy_matrix(gemm.b, panel);
    gemm.b = panel.as_const();
  }
  multiply_one(gemm);
}

/// c is one block, with packed rows, and k is at most `panel_depth`.
template <class T>
HWY_INLINE void multiply_shallow_block(const GemmProblem<T>& gemm) {
  HWY_ALIGN T packed[panel_depth * panel_width<T>];
  for (std::int64_t col = 0; col < gemm.n(); col += panel_width<T>) {
    multiply_by_panel(gemm.block(0, col, gemm.m(), std::min<std::int64_t>(panel_width<T>, gemm.n() - col)), packed);
  }
}

/// c is one block, with packed rows.
template <class T>
void multiply_block(const GemmProblem<T>& gemm) {
  std::int64_t first = 0;
  do {
    multiply_shallow_block(gemm.slice(first, std::min(panel_depth, gemm.k() - first)));
    first += panel_depth;
  } while (first < gemm.k());
}

/// c has any strides, and at most `scattered_side` rows and columns.
inline constexpr std::int64_t scattered_side = 48;

template <class T>
HWY_NOINLINE void multiply_scattered_block(const GemmProblem<T>& gemm) {
  HWY_ALIGN T packed[scattered_side * scattered_side];
  const HostMatrix<T> c{packed, gemm.m(), gemm.n(), scattered_side, 1};
  if (gemm.beta != 0) copy_matrix(gemm.c.as_const(), c);
  multiply_block<T>({gemm.a, gemm.b, c, gemm.alpha, gemm.beta});
  copy_matrix(c.as_const(), gemm.c);
}

template <class T>
void multiply_blocked(const GemmProblem<T>& gemm) {
  const bool packed = gemm.c.has_packed_rows();
  const std::int64_t side = packed ? block_side : scattered_side;
  for (std::int64_t row = 0; row < gemm.m(); row += side) {
    for (std::int64_t col = 0; col < gemm.n(); col += side) {
      const GemmProblem<T> block = gemm.block(row, col, std::min(side, gemm.m() - row), std::min(side, gemm.n() - col));
      packed ? multiply_block(block) : multiply_scattered_block(block);
    }
  }
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
