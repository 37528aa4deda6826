// What the factorisations and solves mean, as plain loops over host memory.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "sheaf/plugin/helpers/solvers/rules.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin::reference {

/// Leaves the lower triangle as a Cholesky does that fails at this pivot.
template <class T>
void mark_failed(HostMatrix<T> a, std::int64_t pivot) {
  for (std::int64_t i = pivot; i < a.rows; ++i) {
    for (std::int64_t j = 0; j <= i; ++j) a(i, j) = std::numeric_limits<T>::quiet_NaN();
  }
}

/// Of the lower triangle.
template <class T>
[[nodiscard]] std::optional<Failure> cholesky(HostMatrix<T> a) {
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t j = 0; j <= i; ++j) {
      T rest = a(i, j);
      for (std::int64_t p = 0; p < j; ++p) rest -= a(i, p) * a(j, p);
      if (j == i && !(rest > 0)) {
        mark_failed(a, i);
        return bad_pivot(i);
      }
      a(i, j) = j == i ? std::sqrt(rest) : rest / a(j, j);
    }
  }
  return std::nullopt;
}

template <class T>
void swap_rows(HostMatrix<T> a, std::int64_t row, std::int64_t other) {
  for (std::int64_t j = 0; j < a.cols; ++j) std::swap(a(row, j), a(other, j));
}

/// The first NaN from the diagonal down, or else the first of the largest elements.
template <class T>
std::int64_t pivot_row(HostMatrix<T> a, std::int64_t col) {
  std::int64_t best = col;
  for (std::int64_t i = col; i < a.rows && !std::isnan(a(best, col)); ++i) {
    if (!(std::abs(a(i, col)) <= std::abs(a(best, col)))) best = i;
  }
  return best;
}

/// Calls `set_pivot(k, row)` for each step. Below a pivot of 0 all is 0, and stays so.
template <class T, class SetPivot>
[[nodiscard]] std::optional<Failure> lu(HostMatrix<T> a, SetPivot set_pivot) {
  std::optional<Failure> failure;
  for (std::int64_t k = 0; k < std::min(a.rows, a.cols); ++k) {
    const std::int64_t row = pivot_row(a, k);
    set_pivot(k, row);
    swap_rows(a, k, row);
    if (!failure && !is_usable_pivot(a(k, k))) failure = bad_pivot(k);
    for (std::int64_t i = k + 1; i < a.rows; ++i) {
      if (a(k, k) != 0) a(i, k) /= a(k, k);
      for (std::int64_t j = k + 1; j < a.cols; ++j) a(i, j) -= a(i, k) * a(k, j);
    }
  }
  return failure;
}

template <class T>
[[nodiscard]] std::optional<Failure> first_failure(const Solve& solve) {
  for (std::int64_t i = 0; i < solve.pivots.rows; ++i) {
    if (!solve.is_row(load_integer(solve.pivots, i))) return pivot_out_of_range(i);
  }
  const auto a = host_matrix<const T>(solve.a);
  for (std::int64_t i = 0; i < a.rows && solve.reads_diagonal(); ++i) {
    if (!is_usable_pivot(a(i, i))) return bad_pivot(i);
  }
  return std::nullopt;
}

template <class T>
void substitute(HostMatrix<const T> a, HostMatrix<T> b, Sweep sweep) {
  const HostMatrix<const T> t = sweep.transposed ? a.transposed() : a;
  const auto unknown = [&](std::int64_t step) { return sweep.lower ? step : t.rows - 1 - step; };
  for (std::int64_t step = 0; step < t.rows; ++step) {
    const std::int64_t i = unknown(step);
    for (std::int64_t j = 0; j < b.cols; ++j) {
      T rest = b(i, j);
      for (std::int64_t done = 0; done < step; ++done) rest -= t(i, unknown(done)) * b(unknown(done), j);
      b(i, j) = sweep.unit_diagonal ? rest : rest / t(i, i);
    }
  }
}

template <class T>
[[nodiscard]] std::optional<Failure> solve(const Solve& solve) {
  if (const auto failure = first_failure<T>(solve)) return failure;
  const auto b = host_matrix<T>(solve.b);
  const std::int64_t swaps = solve.pivots.rows;
  for (std::int64_t i = 0; i < swaps && !solve.swaps_last; ++i) swap_rows(b, i, solve.partner(i));
  for (int i = 0; i < solve.sweep_count; ++i) substitute(host_matrix<const T>(solve.a), b, solve.sweeps[i]);
  for (std::int64_t i = swaps - 1; i >= 0 && solve.swaps_last; --i) swap_rows(b, i, solve.partner(i));
  return std::nullopt;
}

template <class T>
std::optional<Failure> compute(const Arguments<schema::Cholesky>& op, const Item& /*item*/) {
  return cholesky(host_matrix<T>(as_lower(op.a, op.triangle)));
}

template <class T>
std::optional<Failure> compute(const Arguments<schema::Lu>& op, const Item& /*item*/) {
  return lu(op.a.as<T>(), [&](std::int64_t k, std::int64_t row) { store_integer(op.pivots, k, row); });
}

template <class T, template <class> class Op>
requires schema::OpList<schema::CholeskySolve, schema::TriangularSolve, schema::LuSolve>::has<Op> std::optional<Failure>
compute(const Op<InKernel>& /*op*/, const Item& item) {
  return solve<T>(solve_of(item));
}

}  // namespace sheaf::plugin::reference
