// What the factorisations and solves mean, as plain loops for one thread or a team, in real and complex types.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "sheaf/plugin/helpers/solvers/rules.hpp"
#include "sheaf/plugin/helpers/team.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin::reference {

/// Leaves the lower triangle as a Cholesky does that fails at this pivot.
template <class T, class Team = Alone>
SHEAF_KERNEL_CODE void mark_failed(StridedMatrix<T> a, std::int64_t pivot, const Team& team = {}) {
  constexpr auto nan = std::numeric_limits<RealOf<T>>::quiet_NaN();
  for (std::int64_t i = pivot + team.rank(); i < a.rows; i += team.size()) {
    for (std::int64_t j = 0; j <= i; ++j) a(i, j) = T{1} * nan;
  }
}

/// Of the lower triangle, column by column.
template <class T, class Team = Alone>
[[nodiscard]] SHEAF_KERNEL_CODE std::optional<Failure> cholesky(StridedMatrix<T> a, const Team& team = {}) {
  for (std::int64_t j = 0; j < a.rows; ++j) {
    RealOf<T> pivot = real_part(a(j, j));
    for (std::int64_t p = 0; p < j; ++p) pivot -= squared_size(a(j, p));
    team.sync();
    if (!(pivot > 0)) {
      mark_failed(a, j, team);
      return bad_pivot(j);
    }
    const RealOf<T> root = std::sqrt(pivot);
    if (team.rank() == 0) a(j, j) = root;
    for (std::int64_t i = j + 1 + team.rank(); i < a.rows; i += team.size()) {
      T rest = a(i, j);
      for (std::int64_t p = 0; p < j; ++p) rest -= a(i, p) * conjugate(a(j, p));
      a(i, j) = rest / root;
    }
    team.sync();
  }
  return std::nullopt;
}

/// Each thread keeps to its own columns.
template <class T, class Team = Alone>
SHEAF_KERNEL_CODE void swap_rows(StridedMatrix<T> a, std::int64_t row, std::int64_t other, const Team& team = {}) {
  for (std::int64_t j = team.rank(); j < a.cols; j += team.size()) {
    const T held = a(row, j);
    a(row, j) = a(other, j);
    a(other, j) = held;
  }
}

/// The first NaN from the diagonal down, or else the first of the largest elements.
template <class T, class Team = Alone>
SHEAF_KERNEL_CODE std::int64_t pivot_row(StridedMatrix<T> a, std::int64_t col, const Team& team = {}) {
  std::int64_t best = a.rows;
  RealOf<T> size = -1;
  for (std::int64_t i = col + team.rank(); i < a.rows && !std::isnan(size); i += team.size()) {
    if (taxicab_size(a(i, col)) <= size) continue;
    size = taxicab_size(a(i, col));
    best = i;
  }
  const bool wins = team.any(std::isnan(size)) ? std::isnan(size) : size == -team.least(-size);
  return team.least(wins ? best : a.rows);
}

/// Calls `set_pivot(k, row)` for each step. Below a pivot of 0 all is 0, and stays so.
template <class T, class SetPivot, class Team = Alone>
[[nodiscard]] SHEAF_KERNEL_CODE std::optional<Failure> lu(StridedMatrix<T> a, SetPivot set_pivot,
                                                          const Team& team = {}) {
  std::int64_t first_bad = -1;
  for (std::int64_t k = 0; k < a.rows && k < a.cols; ++k) {
    const std::int64_t row = pivot_row(a, k, team);
    if (team.rank() == 0) set_pivot(k, row);
    team.sync();
    swap_rows(a, k, row, team);
    team.sync();
    const T pivot = a(k, k);
    if (first_bad < 0 && !is_usable_pivot(pivot)) first_bad = k;
    for (std::int64_t i = k + 1 + team.rank(); i < a.rows && pivot != T{0}; i += team.size()) a(i, k) = a(i, k) / pivot;
    team.sync();
    share_elements(team, a.rows - k - 1, a.cols - k - 1, [&](std::int64_t i, std::int64_t j) {
      a(k + 1 + i, k + 1 + j) -= a(k + 1 + i, k) * a(k, k + 1 + j);
    });
    team.sync();
  }
  if (first_bad < 0) return std::nullopt;
  return bad_pivot(first_bad);
}

template <class T, class Team = Alone>
[[nodiscard]] SHEAF_KERNEL_CODE std::optional<Failure> first_failure(const Solve& solve, const Team& team = {}) {
  const auto first_that = [&](std::int64_t end, auto is_bad) {
    std::int64_t i = team.rank();
    while (i < end && !is_bad(i)) i += team.size();
    return team.least(i);
  };
  const std::int64_t swap =
      first_that(solve.pivots.rows, [&](std::int64_t i) { return !solve.is_row(load_integer(solve.pivots, i)); });
  if (swap < solve.pivots.rows) return pivot_out_of_range(swap);
  const auto a = strided_matrix<const T>(solve.a);
  const std::int64_t checked = solve.reads_diagonal() ? a.rows : 0;
  const std::int64_t pivot = first_that(checked, [&](std::int64_t i) { return !is_usable_pivot(a(i, i)); });
  if (pivot < checked) return bad_pivot(pivot);
  return std::nullopt;
}

/// Finds one row of unknowns at a time, and takes it out of the rows that are left.
template <class T, class Team = Alone>
SHEAF_KERNEL_CODE void substitute(InputMatrix<T> a, StridedMatrix<T> b, Sweep sweep, const Team& team = {}) {
  const InputMatrix<T> t = sweep.transposed ? a.transposed() : a;
  for (std::int64_t step = 0; step < b.rows; ++step) {
    const std::int64_t k = sweep.lower ? step : b.rows - 1 - step;
    const std::int64_t first_left = sweep.lower ? k + 1 : 0;
    for (std::int64_t j = team.rank(); j < b.cols && !sweep.unit_diagonal; j += team.size())
      b(k, j) = b(k, j) / t(k, k);
    team.sync();
    share_elements(team, b.rows - 1 - step, b.cols,
                   [&](std::int64_t i, std::int64_t j) { b(first_left + i, j) -= t(first_left + i, k) * b(k, j); });
    team.sync();
  }
}

template <class T, class Team = Alone>
[[nodiscard]] SHEAF_KERNEL_CODE std::optional<Failure> solve(const Solve& solve, Conjugations conjugations = {},
                                                             const Team& team = {}) {
  if (const auto failure = first_failure<T>(solve, team)) return failure;
  const auto a = strided_matrix<const T>(solve.a);
  const auto b = strided_matrix<T>(solve.b);
  const std::int64_t swaps = solve.pivots.rows;
  for (std::int64_t i = 0; i < swaps && !solve.swaps_last; ++i) swap_rows(b, i, solve.partner(i), team);
  substitute<T>({a, conjugations.first}, b, solve.sweeps[0], team);
  if (solve.sweep_count == 2) substitute<T>({a, conjugations.second}, b, solve.sweeps[1], team);
  for (std::int64_t i = swaps - 1; i >= 0 && solve.swaps_last; --i) swap_rows(b, i, solve.partner(i), team);
  return std::nullopt;
}

template <class T, class Team>
SHEAF_KERNEL_CODE std::optional<Failure> run_solver(const Arguments<schema::Cholesky>& op, const Team& team) {
  return cholesky(strided_matrix<T>(as_lower(op.a, op.triangle)), team);
}

template <class T, class Team>
SHEAF_KERNEL_CODE std::optional<Failure> run_solver(const Arguments<schema::Lu>& op, const Team& team) {
  const auto set_pivot = [&](std::int64_t k, std::int64_t row) { store_integer(op.pivots, k, row); };
  return lu(op.a.as<T>(), set_pivot, team);
}

/// For the three solves.
template <class T, class Op, class Team>
SHEAF_KERNEL_CODE std::optional<Failure> run_solver(const Op& op, const Team& team) {
  return solve<T>(solve_of(op), conjugations_of(op), team);
}

template <class T, template <class> class Op>
requires schema::SolverOps::has<Op> std::optional<Failure> compute(const Op<InKernel>& op, const Item& /*item*/) {
  return run_solver<T>(op, Alone{});
}

}  // namespace sheaf::plugin::reference
