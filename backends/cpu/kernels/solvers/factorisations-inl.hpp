// Cholesky and LU of any size: halved until the parts are small, with gemm between them.
//
// The small kernels work on a copy, and give up at an awkward pivot. The reference then takes that part, so it alone
// decides what fails and what a failure leaves.
#if defined(SHEAF_CPU_FACTORISATIONS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_FACTORISATIONS
#undef SHEAF_CPU_FACTORISATIONS
#else
#define SHEAF_CPU_FACTORISATIONS
#endif

#include <algorithm>
#include <cstdint>
#include <optional>

#include "kernels/solvers/small_cholesky-inl.hpp"
#include "kernels/solvers/small_lu-inl.hpp"
#include "kernels/solvers/substitution-inl.hpp"
#include "record.hpp"
#include "sheaf/plugin/helpers/solvers/reference.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

using Outcome = std::optional<plugin::Failure>;

/// Up to this side the workspace is on the stack, which is quicker to get than the plan's.
inline constexpr std::int64_t max_stack_side = 32;

/// The failure of a part that starts at this pivot, as the whole matrix's.
inline Outcome shifted(Outcome outcome, std::int64_t first) {
  if (outcome) outcome->detail += first;
  return outcome;
}

template <class T>
HWY_NOINLINE Outcome cholesky_in(const HostMatrix<T>& a, T* workspace, ReadAhead next) {
  return SmallCholesky<T>(a, workspace).run(next) ? std::nullopt : plugin::reference::cholesky(a);
}

/// `c -= x xᵀ`, in the lower triangle of c only.
template <class T>
void subtract_square(const HostMatrix<const T>& x, const HostMatrix<T>& c, Threads& threads) {
  constexpr std::int64_t max_side = 48;
  if (c.rows <= max_side) {
    HWY_ALIGN T memory[max_side * max_side];
    std::fill_n(memory, c.rows * max_side, T{0});
    const HostMatrix<T> square{memory, c.rows, c.rows, max_side, 1};
    subtract_product(x, x.transposed(), square, threads);
    for (std::int64_t i = 0; i < c.rows; ++i) {
      for (std::int64_t j = 0; j <= i; ++j) c(i, j) += square(i, j);
    }
    return;
  }
  const std::int64_t top = first_half_of(c.rows);
  const std::int64_t bottom = c.rows - top;
  const HostMatrix<const T> upper = x.block(0, 0, top, x.cols);
  const HostMatrix<const T> lower = x.block(top, 0, bottom, x.cols);
  threads.for_each(3, [&](std::int64_t part) {
    if (part == 0) subtract_product(lower, upper.transposed(), c.block(top, 0, bottom, top), threads);
    if (part == 1) subtract_square(upper, c.block(0, 0, top, top), threads);
    if (part == 2) subtract_square(lower, c.block(top, top, bottom, bottom), threads);
  });
}

/// In elements, for Context::thread_scratch.
template <class T>
constexpr std::int64_t cholesky_scratch(std::int64_t size) {
  return size <= max_stack_side ? 0 : SmallCholesky<T>::workspace_size(std::min(size, max_unblocked_side));
}

/// Of the lower triangle. After a failure, the caller marks the rows from that pivot on.
template <class T>
Outcome cholesky(const HostMatrix<T>& a, const Context& context, ReadAhead next = {}) {
  if (a.rows <= max_stack_side) {
    alignas(cache_line) T workspace[SmallCholesky<T>::workspace_size(max_stack_side)];
    return cholesky_in(a, workspace, next);
  }
  if (a.rows <= max_unblocked_side) return cholesky_in(a, ThreadScratch::Lease(context.thread_scratch).as<T>(), next);

  const std::int64_t top = first_half_of(a.rows);
  const std::int64_t bottom = a.rows - top;
  const HostMatrix<T> corner = a.block(0, 0, top, top);
  const HostMatrix<T> below = a.block(top, 0, bottom, top);
  const HostMatrix<T> rest = a.block(top, top, bottom, bottom);
  if (const Outcome failure = cholesky(corner, context)) return failure;
  substitute({corner.as_const(), true, false}, below.transposed(), context.threads);
  subtract_square(below.as_const(), rest, context.threads);
  return shifted(cholesky(rest, context), top);
}

/// The pivots of a part of a matrix that starts on its diagonal, counted from that part's first row.
struct PivotRows {
  const sheaf_operand& all;
  std::int64_t row_count;  ///< Of the whole matrix.
  std::int64_t first = 0;

  [[nodiscard]] PivotRows from(std::int64_t step) const { return {all, row_count, first + step}; }

  void set(std::int64_t step, std::int64_t row) const { plugin::store_integer(all, first + step, first + row); }

  /// It is in range even if an unordered batch has overwritten it.
  std::int64_t operator()(std::int64_t step) const {
    return std::clamp(plugin::load_integer(all, first + step), first, row_count - 1) - first;
  }
};

/// A narrow part may be this high and still go to the small kernel.
inline constexpr std::int64_t max_narrow_cols = 32;
inline constexpr std::int64_t max_narrow_rows = 8192;

/// In elements, for Context::thread_scratch.
template <class T>
constexpr std::int64_t lu_scratch(std::int64_t rows, std::int64_t cols) {
  if (rows <= max_stack_side) return 0;
  return std::max(SmallLu<T>::workspace_size(std::min(rows, max_unblocked_side), std::min(cols, max_unblocked_side)),
                  SmallLu<T>::workspace_size(std::min(rows, max_narrow_rows), std::min(cols, max_narrow_cols)));
}

/// With no workspace, the reference does it all.
template <class T>
HWY_NOINLINE Outcome lu_in(const HostMatrix<T>& a, const PivotRows& pivots, T* workspace, ReadAhead next) {
  const auto set_pivot = [&](std::int64_t step, std::int64_t row) { pivots.set(step, row); };
  if (workspace != nullptr && SmallLu<T>(a, workspace).run(set_pivot, next)) return std::nullopt;
  return plugin::reference::lu(a, set_pivot);
}

template <class T>
Outcome lu_by_halves(const HostMatrix<T>& a, const PivotRows& pivots, const Context& context);

/// `a` has elements.
template <class T>
Outcome lu(const HostMatrix<T>& a, const PivotRows& pivots, const Context& context, ReadAhead next = {}) {
  if (a.cols > a.rows) return lu_by_halves(a, pivots, context);
  if (a.rows <= max_stack_side) {
    alignas(cache_line) T workspace[SmallLu<T>::workspace_size(max_stack_side, max_stack_side)];
    return lu_in(a, pivots, workspace, next);
  }
  if (a.rows <= max_unblocked_side || (a.cols <= max_narrow_cols && a.rows <= max_narrow_rows)) {
    return lu_in(a, pivots, ThreadScratch::Lease(context.thread_scratch).as<T>(), next);
  }
  return a.cols <= 4 ? lu_in<T>(a, pivots, nullptr, next) : lu_by_halves(a, pivots, context);
}

/// A wide matrix is cut after its square instead.
template <class T>
Outcome lu_by_halves(const HostMatrix<T>& a, const PivotRows& pivots, const Context& context) {
  const std::int64_t done = a.cols > a.rows ? a.rows : first_half_of(a.cols);
  const HostMatrix<T> left = a.block(0, 0, a.rows, done);
  const HostMatrix<T> right = a.block(0, done, a.rows, a.cols - done);
  const HostMatrix<T> beside = right.block(0, 0, done, right.cols);
  const Outcome early = lu(left, pivots, context);
  swap_rows(right, 0, done, pivots);
  substitute({left.block(0, 0, done, done).as_const(), true, true}, beside, context.threads);
  if (done == a.rows) return early;

  const HostMatrix<T> below = left.block(done, 0, a.rows - done, done);
  const HostMatrix<T> rest = right.block(done, 0, below.rows, right.cols);
  subtract_product(below.as_const(), beside.as_const(), rest, context.threads);
  const Outcome late = lu(rest, pivots.from(done), context);
  swap_rows(below, 0, rest.cols, pivots.from(done));
  return early ? early : shifted(late, done);
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
