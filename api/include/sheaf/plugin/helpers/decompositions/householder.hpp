// Householder reflections, and the reductions that are made of them.
//
// A reflection is `H = 1 - tau v vᴴ`. Reflection j of a matrix keeps its v in column j: zeros, 1 in row j, and then the
// rest. So the product of them all can be formed in their place.
#pragma once

#include <cmath>
#include <limits>

#include "sheaf/plugin/helpers/decompositions/scaling.hpp"

namespace sheaf::plugin::decompositions {

template <class T>
struct Reflection {
  T tau;
  RealOf<T> beta;
};

/// Replaces column j with the v for which `Hᴴ` takes its rows from j on to `(beta, 0, 0, ...)`. beta is real, and has
/// the sign that avoids cancellation. The matrix has been normalised.
template <class Loops, class T, class R = RealOf<T>>
SHEAF_KERNEL_CODE Reflection<T> make_reflection(const Loops& team, Columns<T> a, int j) {
  constexpr R least_exact_sum = std::numeric_limits<R>::min() / epsilon<R>;
  constexpr R boost = sizeof(R) == 4 ? 0x1p100 : 0x1p600;  // takes any column below that to squares that are exact
  T* x = a[j];
  T head = x[j];
  R tail = real_part(team.dot(x, x, j + 1, a.rows));
  const bool is_tiny = squared_size(head) + tail < least_exact_sum;
  if (is_tiny) {
    head = head * boost;
    team.restart(x, j, a.rows, head, T{boost});
    tail = real_part(team.dot(x, x, j + 1, a.rows));
  }

  Reflection<T> h{0, real_part(head)};
  T factor = 0;
  if (tail != 0 || imaginary_part(head) != 0) {
    h.beta = -std::copysign(std::sqrt(squared_size(head) + tail), real_part(head));
    const T lead = head - T{h.beta};
    factor = conjugate(lead) / squared_size(lead);
    h.tau = -lead / h.beta;
  }
  team.restart(x, j, a.rows, T{1}, factor);
  if (is_tiny) h.beta /= boost;
  return h;
}

/// Replaces the reflections with as many columns of their product. `sign(j)` multiplies column j.
template <class Loops, class T, class Sign>
SHEAF_KERNEL_CODE void multiply_out(const Loops& team, Columns<T> q, const T* taus, Sign sign) {
  for (int j = q.cols - 1; j >= 0; --j) {
    if (j + 1 < q.cols && taus[j] != T{0}) team.reflect_columns(q.from(j + 1), q[j], taus[j], j);
    team.restart(q[j], j, q.rows, sign(j) * (T{1} - taus[j]), sign(j) * -taus[j]);
  }
}

template <class Loops, class T>
SHEAF_KERNEL_CODE void multiply_out(const Loops& team, Columns<T> q, const T* taus) {
  multiply_out(team, q, taus, [](int /*col*/) { return RealOf<T>{1}; });
}

/// Makes the first `steps` columns reflections that take `a` to a triangle. `take_row(j, beta)` is called when row j of
/// that is known: beta is on its diagonal, and the rest is in row j of the later columns.
template <class Loops, class T, class TakeRow>
SHEAF_KERNEL_CODE void reduce_to_triangle(const Loops& team, Columns<T> a, int steps, T* taus, TakeRow take_row) {
  for (int j = 0; j < steps; ++j) {
    const Reflection<T> h = make_reflection(team, a, j);
    if (j + 1 < a.cols) team.reflect_columns(a.from(j + 1), a[j], conjugate(h.tau), j);
    if (team.rank() == 0) taus[j] = h.tau;
    take_row(j, h.beta);
    team.sync();
  }
}

/// A real matrix with a diagonal and one line beside it.
template <class R>
struct Band {
  SHEAF_HOST_DEVICE Band(Workspace& memory, int its_size)
      : d(memory.vector<R>(its_size)), e(memory.vector<R>(its_size)), size(its_size) {}

  R* d;
  R* e;  ///< e[i] joins d[i] and d[i + 1].
  int size;
};

/// Takes the Hermitian matrix in the columns of `z` from 1 on to `Qᴴ a Q`, which is tridiagonal. Each step clears a
/// column of it below the row after the diagonal, so the reflections of Q come to lie in z's first columns. `w` has
/// room for a column.
template <class Loops, class T>
SHEAF_KERNEL_CODE void reduce_to_tridiagonal(const Loops& team, Columns<T> z, T* taus, T* w, Band<RealOf<T>> band) {
  const int n = z.rows;
  const Columns<T> a = z.from(1);
  if (team.rank() == 0) taus[0] = 0;
  for (int j = 1; j < n; ++j) {
    const RealOf<T> diagonal = real_part(z[j][j - 1]);
    const Reflection<T> h = make_reflection(team, z, j);
    if (team.rank() == 0) {
      band.d[j - 1] = diagonal;
      band.e[j - 1] = h.beta;
      taus[j] = h.tau;
    }
    if (h.tau == T{0}) continue;
    // Hᴴ a H = a - v wᴴ - w vᴴ, where w = tau a v - ½ |tau|² (vᴴ a v) v.
    const T* v = z[j];
    team.multiply(a.from(j), v + j, w, j);
    team.combine(T{-squared_size(h.tau) / 2 * real_part(team.dot(v, w, j, n))}, v, h.tau, w, j, n);
    team.subtract_outers(a, v, w, j);
  }
  if (team.rank() == 0) band.d[n - 1] = real_part(a[n - 1][n - 1]);
  team.sync();
}

/// Takes a matrix with at least as many rows as columns to `Uᴴ a V`, which is upper bidiagonal. Reflections from the
/// left clear the columns, and stay in `a`. Between them, reflections from the right clear the rows, and go to `v`,
/// which must hold zeros.
template <class Loops, class T>
SHEAF_KERNEL_CODE void reduce_to_bidiagonal(const Loops& team, Columns<T> a, T* left_taus, Columns<T> v, T* right_taus,
                                            Band<RealOf<T>> band) {
  if (team.rank() == 0) right_taus[0] = 0;
  reduce_to_triangle(team, a, a.cols, left_taus, [&](int row, RealOf<T> beta) {
    const int next = row + 1;
    if (team.rank() == 0) band.d[row] = beta;
    if (next == a.cols) return;
    for (int j = next + team.rank(); j < a.cols; j += team.size()) v[next][j] = conjugate(a[j][row]);
    team.sync();
    const Reflection<T> h = make_reflection(team, v, next);
    if (h.tau != T{0}) team.reflect_rows(a.from(next), v[next] + next, h.tau, next);
    if (team.rank() != 0) return;
    band.e[row] = h.beta;
    right_taus[next] = h.tau;
  });
}

}  // namespace sheaf::plugin::decompositions
