// What the schemas of the factorisations and solves cannot state.
#include <algorithm>

#include "ops/extras.hpp"
#include "sheaf/plugin/arguments.hpp"

namespace sheaf::detail {
namespace {

void check_pivot_type(const Op& op, const plugin::Item& item, std::int64_t rows, const sheaf_operand& pivots) {
  if (pivots.type != SHEAF_I32 || pivots.rows == 0 || rows - 1 <= INT32_MAX) return;
  op.refuse(item.index(), ErrorCode::invalid_argument, "the matrix has {} rows, too many for pivots of i32; use i64",
            rows);
}

}  // namespace

void check_triangular_solve(const Op& op, const plugin::Item& item) {
  const auto solve = plugin::arguments<schema::TriangularSolve>(item);
  const bool right = solve.side == Side::right;
  if ((right ? solve.b.cols : solve.b.rows) == solve.a.rows) return;
  op.refuse(item.index(), ErrorCode::invalid_argument, "a is {0} x {0} but b is {1} x {2}; b must have {0} {3}",
            solve.a.rows, solve.b.rows, solve.b.cols, right ? "columns" : "rows");
}

void check_lu(const Op& op, const plugin::Item& item) {
  const auto [a, pivots] = plugin::arguments<schema::Lu>(item);
  if (pivots.rows != std::min(a.rows, a.cols)) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "a is {} x {} but there are {} pivots; there must be {}",
              a.rows, a.cols, pivots.rows, std::min(a.rows, a.cols));
  }
  check_pivot_type(op, item, a.rows, pivots);
}

void check_lu_solve(const Op& op, const plugin::Item& item) {
  const auto solve = plugin::arguments<schema::LuSolve>(item);
  check_pivot_type(op, item, solve.factors.rows, solve.pivots);
}

std::string explain_indefinite(const plugin::Failure& failure) {
  return fmt::format("pivot {} is zero, negative or NaN; the matrix is not positive definite", failure.detail);
}

std::string explain_singular(const plugin::Failure& failure) {
  if (failure.code == ErrorCode::out_of_range) {
    return fmt::format("pivots[{}] is no row of the matrix; rows count from 0, unlike LAPACK's", failure.detail);
  }
  return fmt::format("pivot {} is zero or NaN; the matrix is singular, or holds a NaN", failure.detail);
}

}  // namespace sheaf::detail
