// How the factorisations and solves read their arguments, and why they fail. For host and CUDA code.
#pragma once

#include <cstdint>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/helpers/host_device.hpp"
#include "sheaf/plugin/helpers/indices.hpp"

namespace sheaf::plugin {

SHEAF_HOST_DEVICE inline sheaf_operand transposed(const sheaf_operand& x) noexcept {
  return {x.address, x.cols, x.rows, x.col_stride, x.row_stride, x.type, x.buffer};
}

/// The matrix, turned so that this triangle is its lower one.
constexpr sheaf_operand as_lower(const sheaf_operand& a, Triangle triangle) noexcept {
  const bool lower = triangle == Triangle::lower;
  return {a.address,
          lower ? a.rows : a.cols,
          lower ? a.cols : a.rows,
          lower ? a.row_stride : a.col_stride,
          lower ? a.col_stride : a.row_stride,
          a.type,
          a.buffer};
}

/// The matrix of a Cholesky, turned so that its lower triangle is the one to factor.
inline sheaf_operand lower_triangle_of(const Item& cholesky) noexcept {
  const auto [a, triangle] = arguments<schema::Cholesky>(cholesky);
  return as_lower(a, triangle);
}

/// One triangular system `t x = b`, whose t is the matrix of a Solve, or its transpose.
struct Sweep {
  bool transposed;
  bool lower;  ///< Of t.
  bool unit_diagonal;
};

/// An item of any of the three solves, as one or two sweeps over b from the left.
struct Solve {
  sheaf_operand a;
  sheaf_operand b;
  sheaf_operand pivots;  ///< Has no rows if there are none.
  Sweep sweeps[2];       // NOLINT(modernize-avoid-c-arrays): device code indexes it
  std::uint8_t sweep_count;
  bool swaps_last;  ///< b's rows are swapped after the sweeps, from the last pivot back; otherwise before, in order.

  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t size() const noexcept { return a.rows; }

  /// If so, the diagonal is checked before anything is written.
  [[nodiscard]] SHEAF_HOST_DEVICE bool reads_diagonal() const noexcept {
    return sweep_count == 2 || !sweeps[0].unit_diagonal;
  }

  [[nodiscard]] SHEAF_HOST_DEVICE bool is_row(std::int64_t row) const noexcept {
    return static_cast<std::uint64_t>(row) < static_cast<std::uint64_t>(size());
  }

  /// The row that `row` is swapped with. It is in range even if an unordered batch has changed it since the check.
  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t partner(std::int64_t row) const noexcept {
    const std::int64_t pivot = load_integer(pivots, row);
    return is_row(pivot) ? pivot : row;
  }
};

SHEAF_HOST_DEVICE inline Solve solve_of(const Arguments<schema::CholeskySolve>& op) noexcept {
  return {as_lower(op.factor, op.triangle), op.b, {}, {{false, true, false}, {true, false, false}}, 2, false};
}

SHEAF_HOST_DEVICE inline Solve solve_of(const Arguments<schema::LuSolve>& op) noexcept {
  const bool turned = op.transposed;
  return {op.factors, op.b, op.pivots, {{turned, true, !turned}, {turned, false, turned}}, 2, turned};
}

SHEAF_HOST_DEVICE inline Solve solve_of(const Arguments<schema::TriangularSolve>& op) noexcept {
  const bool right = op.side == Side::right;
  const bool turned = right != op.transposed;
  const bool lower = (op.triangle == Triangle::lower) != turned;
  sheaf_operand b = op.b;
  if (right) b = transposed(b);
  return {op.a, b, {}, {{turned, lower, op.unit_diagonal}}, 1, false};
}

/// Of a validated CholeskySolve, TriangularSolve or LuSolve.
[[gnu::always_inline]] inline Solve solve_of(const Item& item) noexcept {
  if (schema::is_number_of<schema::CholeskySolve>(item.op())) return solve_of(arguments<schema::CholeskySolve>(item));
  if (schema::is_number_of<schema::LuSolve>(item.op())) return solve_of(arguments<schema::LuSolve>(item));
  return solve_of(arguments<schema::TriangularSolve>(item));
}

/// For each sweep of a complex Solve, whether it reads its matrix conjugated.
struct Conjugations {
  bool first = false;
  bool second = false;
};

/// The upper triangle holds `Lᴴ`, so turned it is the conjugate of L.
SHEAF_HOST_DEVICE inline Conjugations conjugations_of(const Arguments<schema::CholeskySolve>& op) noexcept {
  const bool of_l = op.factor.is_conjugated != (op.triangle == Triangle::upper);
  return {of_l, !of_l};
}

SHEAF_HOST_DEVICE inline Conjugations conjugations_of(const Arguments<schema::LuSolve>& op) noexcept {
  return {op.factors.is_conjugated, op.factors.is_conjugated};
}

SHEAF_HOST_DEVICE inline Conjugations conjugations_of(const Arguments<schema::TriangularSolve>& op) noexcept {
  return {op.a.is_conjugated, op.a.is_conjugated};
}

/// False for 0 and for NaN.
template <class T>
SHEAF_HOST_DEVICE bool is_usable_pivot(T pivot) noexcept {
  return taxicab_size(pivot) > 0;
}

/// A pivot that is 0 or NaN, or for Cholesky not above 0.
SHEAF_HOST_DEVICE inline Failure bad_pivot(std::int64_t number) noexcept { return {ErrorCode::item_failed, number}; }

/// An entry of `pivots` that is no row. LuSolve looks for these first.
SHEAF_HOST_DEVICE inline Failure pivot_out_of_range(std::int64_t number) noexcept {
  return {ErrorCode::out_of_range, number};
}

}  // namespace sheaf::plugin
