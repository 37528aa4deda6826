// The descriptors of the ops in sheaf/ops/solvers.hpp.
#include <algorithm>
#include <array>

#include "ops/list.hpp"
#include "sheaf/plugin/triangle.hpp"

namespace sheaf::detail {
namespace {
namespace solver {

using plugin::Item;
using namespace std::string_view_literals;

/// Every integer of these ops is a choice of two.
void check_choices(const Op& op, const Item& item) {
  for (std::size_t i = 0; i < item.integers().size(); ++i) {
    if (item.integers()[i] == 0 || item.integers()[i] == 1) continue;
    op.refuse(item.index(), ErrorCode::invalid_argument, "{} is {}; it must be 0 or 1", op.integers[i],
              item.integers()[i]);
  }
}

/// Looks at the first operand.
void check_square(const Op& op, const Item& item) {
  check_choices(op, item);
  const sheaf_operand& a = item.operands()[0];
  if (a.rows == a.cols) return;
  op.refuse(item.index(), ErrorCode::invalid_argument, "{} is {} x {}; it must be square", op.operands[0], a.rows,
            a.cols);
}

void check_solve(const Op& op, const Item& item) {
  op.check_one_type(item);
  check_square(op, item);
  const std::int64_t size = item.operands().front().rows;
  const sheaf_operand& b = item.operands().back();
  const bool right = op.number == SHEAF_OP_TRIANGULAR_SOLVE && static_cast<Side>(item.integers()[0]) == Side::right;
  if ((right ? b.cols : b.rows) == size) return;
  op.refuse(item.index(), ErrorCode::invalid_argument, "{0} is {1} x {1} but b is {2} x {3}; b must have {1} {4}",
            op.operands[0], size, b.rows, b.cols, right ? "columns" : "rows");
}

void check_pivots(const Op& op, const Item& item) {
  op.check_vectors(item, op.indices);
  const sheaf_operand& a = item.operands()[0];
  const sheaf_operand& pivots = item.operands()[1];
  if (pivots.rows != std::min(a.rows, a.cols)) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "{} is {} x {} but there are {} pivots; there must be {}",
              op.operands[0], a.rows, a.cols, pivots.rows, std::min(a.rows, a.cols));
  }
  if (pivots.type == SHEAF_I32 && pivots.rows != 0 && a.rows - 1 > INT32_MAX) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "{} has {} rows, too many for pivots of i32; use i64",
              op.operands[0], a.rows);
  }
}

void check_lu_solve(const Op& op, const Item& item) {
  check_solve(op, item);
  check_pivots(op, item);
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

constexpr std::array only_a{"a"sv};
constexpr std::array a_b{"a"sv, "b"sv};
constexpr std::array factor_b{"factor"sv, "b"sv};
constexpr std::array a_pivots{"a"sv, "pivots"sv};
constexpr std::array factors_pivots_b{"factors"sv, "pivots"sv, "b"sv};
constexpr std::array only_triangle{"triangle"sv};
constexpr std::array only_transposed{"transposed"sv};
constexpr std::array triangular_choices{"side"sv, "triangle"sv, "transposed"sv, "unit_diagonal"sv};

}  // namespace solver
}  // namespace

constinit const Op cholesky_op{.name = "cholesky",
                               .number = SHEAF_OP_CHOLESKY,
                               .operands = solver::only_a,
                               .integers = solver::only_triangle,
                               .writes = 0b1,
                               .check = solver::check_square,
                               .explain = solver::explain_indefinite};

constinit const Op cholesky_solve_op{.name = "cholesky_solve",
                                     .number = SHEAF_OP_CHOLESKY_SOLVE,
                                     .operands = solver::factor_b,
                                     .integers = solver::only_triangle,
                                     .writes = 0b10,
                                     .check = solver::check_solve,
                                     .explain = solver::explain_singular};

constinit const Op triangular_solve_op{.name = "triangular_solve",
                                       .number = SHEAF_OP_TRIANGULAR_SOLVE,
                                       .operands = solver::a_b,
                                       .integers = solver::triangular_choices,
                                       .writes = 0b10,
                                       .check = solver::check_solve,
                                       .explain = solver::explain_singular};

constinit const Op lu_op{.name = "lu",
                         .number = SHEAF_OP_LU,
                         .operands = solver::a_pivots,
                         .writes = 0b11,
                         .indices = 0b10,
                         .check = solver::check_pivots,
                         .explain = solver::explain_singular};

constinit const Op lu_solve_op{.name = "lu_solve",
                               .number = SHEAF_OP_LU_SOLVE,
                               .operands = solver::factors_pivots_b,
                               .integers = solver::only_transposed,
                               .writes = 0b100,
                               .indices = 0b10,
                               .check = solver::check_lu_solve,
                               .explain = solver::explain_singular};

}  // namespace sheaf::detail
