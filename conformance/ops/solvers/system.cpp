#include "ops/solvers/system.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "sheaf/plugin/abi.h"

namespace sheaf::check {
namespace {
namespace solves {

enum class Kind : std::uint8_t { lower, upper, permutation };

struct Factor {
  Dense matrix;
  Kind kind;

  [[nodiscard]] Factor transposed() const {
    if (kind == Kind::permutation) return {matrix.transposed(), kind};
    return {matrix.transposed(), kind == Kind::lower ? Kind::upper : Kind::lower};
  }

  /// The x of `matrix x = b`.
  [[nodiscard]] Dense solve(Dense b) const {
    if (kind == Kind::permutation) return matrix.transposed() * b;
    const std::int64_t size = b.rows();
    const auto row = [&](std::int64_t step) { return kind == Kind::lower ? step : size - 1 - step; };
    for (std::int64_t j = 0; j < b.cols(); ++j) {
      for (std::int64_t step = 0; step < size; ++step) {
        const std::int64_t i = row(step);
        WideNumber rest = b(i, j);
        for (std::int64_t known = 0; known < step; ++known) rest -= matrix(i, row(known)) * b(row(known), j);
        b(i, j) = rest / matrix(i, i);
      }
    }
    return b;
  }
};

bool is_from_the_right(const Item& item) {
  return item.op == SHEAF_OP_TRIANGULAR_SOLVE && static_cast<Side>(item.integers[0]) == Side::right;
}

bool has_unit_diagonal(const Item& item) { return item.op == SHEAF_OP_TRIANGULAR_SOLVE && item.integers[3] != 0; }

/// `x a = b` is `a' x' = b'`, so every system can have its right-hand sides in columns. This turns them either way.
Dense turned_for(const Item& item, const Dense& b) { return is_from_the_right(item) ? b.transposed() : b; }

Factor half_of(const Dense& a, std::int64_t triangle) {
  const auto half = static_cast<Triangle>(triangle);
  return {a.triangle(half), half == Triangle::lower ? Kind::lower : Kind::upper};
}

/// Their product times x is b.
std::vector<Factor> factors_of(const Item& item, const Arrays& arrays) {
  const Dense a(item.operands[0], arrays);
  if (item.op == SHEAF_OP_TRIANGULAR_SOLVE) {
    const Factor t = half_of(has_unit_diagonal(item) ? a.with_diagonal(1) : a, item.integers[1]);
    return {is_from_the_right(item) != (item.integers[2] != 0) ? t.transposed() : t};
  }
  if (item.op == SHEAF_OP_CHOLESKY_SOLVE) {
    const Factor given = half_of(a, item.integers[0]);
    const Dense l = given.kind == Kind::lower ? given.matrix : given.matrix.adjoint();
    return {{l, Kind::lower}, {l.adjoint(), Kind::upper}};
  }
  const Factor p{permutation(a.rows(), Dense(item.operands[1], arrays)), Kind::permutation};
  const Factor l{lower_factor(a), Kind::lower};
  const Factor u{upper_factor(a), Kind::upper};
  if (item.integers[0] != 0) return {u.transposed(), l.transposed(), p};
  return {p.transposed(), l, u};
}

std::vector<Dense> matrices_of(const Item& item, const Arrays& arrays) {
  std::vector<Dense> matrices;
  for (Factor& factor : factors_of(item, arrays)) matrices.push_back(std::move(factor.matrix));
  return matrices;
}

struct Fault {
  ErrorCode code;
  std::int64_t detail;
};

std::optional<Fault> first_fault(const Item& item, const Arrays& arrays) {
  const Dense a(item.operands[0], arrays);
  const Dense pivots = item.op == SHEAF_OP_LU_SOLVE ? Dense(item.operands[1], arrays) : Dense();
  for (std::int64_t i = 0; i < pivots.rows(); ++i) {
    if (pivots(i, 0).re < 0 || pivots(i, 0).re >= a.rows()) return Fault{ErrorCode::out_of_range, i};
  }
  for (std::int64_t i = 0; i < a.rows() && !has_unit_diagonal(item); ++i) {
    if (a(i, i) == 0 || a(i, i).is_nan()) return Fault{ErrorCode::item_failed, i};
  }
  return std::nullopt;
}

}  // namespace solves
}  // namespace

void expect_solution(Trial& trial) {
  const Item& item = trial.program.items.back();
  const Arrays& arrays = trial.expected.arrays;
  if (const std::optional<solves::Fault> fault = solves::first_fault(item, arrays)) {
    return trial.expect_failure(fault->code, fault->detail, trial.program.items.size() - 1);
  }
  const View& b = item.operands.back();
  Dense x = solves::turned_for(item, Dense(b, arrays));
  for (const solves::Factor& factor : solves::factors_of(item, arrays)) x = factor.solve(x);

  std::vector<Wide> largest(x.cols());
  for (std::int64_t i = 0; i < x.rows(); ++i) {
    for (std::int64_t j = 0; j < x.cols(); ++j) largest[j] = std::max(largest[j], x(i, j).magnitude());
  }
  const Dense scales(x.rows(), x.cols(), [&](auto, auto j) { return largest[j]; });
  expect_nearly(trial, b, solves::turned_for(item, x), solves::turned_for(item, scales), x.rows());
}

Dense right_hand_side_for(const Dense& x, const Item& item, const Arrays& arrays) {
  std::vector<Dense> factors = solves::matrices_of(item, arrays);
  factors.push_back(x);
  return solves::turned_for(item, product_of(factors));
}

Equation equation_of_solve(const Item& item, const Arrays& before, const Arrays& after) {
  const View& b = item.operands.back();
  const Dense x = solves::turned_for(item, Dense(b, after));
  std::vector<Dense> factors = solves::matrices_of(item, before);
  const Wide scale = product_of(factors).norm() * x.norm();
  factors.push_back(x);
  return {solves::is_from_the_right(item) ? "(b - x a)'" : "b - a x", solves::turned_for(item, Dense(b, before)),
          factors, scale};
}

}  // namespace sheaf::check
