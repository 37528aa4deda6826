// Eigh and Svd: a reduction to a band, the QR iteration on that, and then the order and the signs.
#pragma once

#include <cmath>

#include "sheaf/plugin/helpers/decompositions/iterations.hpp"

namespace sheaf::plugin::decompositions {

/// The number of magnitude 1 that makes x real and positive.
template <class T>
SHEAF_KERNEL_CODE T phase_against(T x) {
  if constexpr (is_complex_number<T>) {
    return conjugate(x) / std::sqrt(squared_size(x));
  } else {
    return std::copysign(T{1}, x);
  }
}

/// Stores the vector so that it follows the rule for signs, and returns the factor that this took.
template <class Loops, class T>
SHEAF_KERNEL_CODE T store_with_sign(const T* x, StridedMatrix<T> to, int col, bool conjugates = false) {
  const int row = Loops::leading_row(x, static_cast<int>(to.rows));
  const T phase = phase_against(x[row]);
  Loops::store_vector(x, phase, to, col, conjugates);
  if constexpr (is_complex_number<T>) to(row, col).im = 0;
  return phase;
}

template <class Loops, class T>
class EighSolver {
 public:
  using R = RealOf<T>;

  SHEAF_KERNEL_CODE EighSolver(const Arguments<schema::Eigh>& op, Workspace& memory)
      : n_(static_cast<int>(op.a.rows)),
        z_(memory.matrix<T>(n_, n_ + 1)),
        taus_(memory.vector<T>(n_)),
        w_(memory.vector<T>(n_)),
        band_(memory, n_),
        vectors_(memory, z_.part(0, n_), op.vectors.present()) {}

  [[nodiscard]] SHEAF_KERNEL_CODE Outcome run(const Loops& team, const Arguments<schema::Eigh>& op) const {
    if (n_ == 0) return std::nullopt;
    team.clear(z_.part(0, 1));
    team.load(op.triangle == Triangle::lower ? op.a.input<T>() : op.a.input<T>().adjoint(), z_.from(1));
    team.mirror(z_.from(1));
    const std::optional<int> exponent = normalise(team, z_.from(1));
    if (!exponent) return Breakdown::not_finite;
    reduce_to_tridiagonal(team, z_, taus_, w_, band_);
    if (vectors_.is_wanted) multiply_out(team, z_.part(0, n_), taus_);
    if (!diagonalise_tridiagonal(team, band_, vectors_)) return Breakdown::no_convergence;

    const Power<R> unit(*exponent);
    for (int j = team.rank(); j < n_; j += team.size()) {
      const int place = Loops::place_of(j, band_.d, n_);
      op.values.as<R>()(place, 0) = unit.times(band_.d[j]);
      if (vectors_.is_wanted) store_with_sign<Loops>(z_[j], op.vectors.as<T>(), place);
    }
    return std::nullopt;
  }

  SHEAF_KERNEL_CODE static void mark_failed(const Loops& team, const Arguments<schema::Eigh>& op) {
    fill_with_nan<R>(team, op.values);
    fill_with_nan<T>(team, op.vectors);
  }

 private:
  int n_;
  Columns<T> z_;
  T* taus_;
  T* w_;
  Band<R> band_;
  Turning<T> vectors_;
};

/// `a = u diag(d) vᴴ` for a normalised matrix with at least as many rows as columns. u takes the place of `a`, and d
/// has any order and any signs.
template <class T>
struct TallSvd {
  SHEAF_KERNEL_CODE TallSvd(Workspace& memory, int rows, int cols, bool wants_u, bool wants_v)
      : u(memory.matrix<T>(rows, cols)),
        v(memory.matrix<T>(cols, cols)),
        taus(memory.matrix<T>(cols, 2)),
        band(memory, cols),
        left(memory, u, wants_u),
        right(memory, v, wants_v) {}

  /// False if it does not converge.
  template <class Loops>
  [[nodiscard]] SHEAF_KERNEL_CODE bool run(const Loops& team) const {
    team.clear(v);
    reduce_to_bidiagonal(team, u, taus[0], v, taus[1], band);
    if (left.is_wanted) multiply_out(team, u, taus[0]);
    if (right.is_wanted) multiply_out(team, v, taus[1]);
    return diagonalise_bidiagonal(team, band, left, right);
  }

  Columns<T> u;
  Columns<T> v;
  Columns<T> taus;
  Band<RealOf<T>> band;
  Turning<T> left;
  Turning<T> right;
};

/// A wide matrix is taken as its adjoint, which swaps u and v.
template <class Loops, class T>
class SvdSolver {
 public:
  using R = RealOf<T>;

  SHEAF_KERNEL_CODE SvdSolver(const Arguments<schema::Svd>& op, Workspace& memory)
      : is_wide_(op.a.rows < op.a.cols),
        svd_(memory, static_cast<int>(is_wide_ ? op.a.cols : op.a.rows), static_cast<int>(op.s.rows),
             is_wide_ ? op.vt.present() : op.u.present(), is_wide_ ? op.u.present() : op.vt.present()) {}

  [[nodiscard]] SHEAF_KERNEL_CODE Outcome run(const Loops& team, const Arguments<schema::Svd>& op) const {
    const int k = svd_.band.size;
    if (k == 0) return std::nullopt;
    team.load(is_wide_ ? op.a.input<T>().adjoint() : op.a.input<T>(), svd_.u);
    const std::optional<int> exponent = normalise(team, svd_.u);
    if (!exponent) return Breakdown::not_finite;
    if (!svd_.run(team)) return Breakdown::no_convergence;

    const Power<R> unit(*exponent);
    R* keys = svd_.band.e;
    for (int j = team.rank(); j < k; j += team.size()) keys[j] = -std::abs(svd_.band.d[j]);
    team.sync();
    for (int j = team.rank(); j < k; j += team.size()) {
      const int place = Loops::place_of(j, keys, k);
      op.s.as<R>()(place, 0) = unit.times(-keys[j]);
      store_pair(op, j, place);
    }
    return std::nullopt;
  }

  SHEAF_KERNEL_CODE static void mark_failed(const Loops& team, const Arguments<schema::Svd>& op) {
    fill_with_nan<R>(team, op.s);
    fill_with_nan<T>(team, op.u);
    fill_with_nan<T>(team, op.vt);
  }

 private:
  /// u also takes the sign of the value.
  SHEAF_KERNEL_CODE void store_pair(const Arguments<schema::Svd>& op, int j, int place) const {
    const T* u = is_wide_ ? svd_.v[j] : svd_.u[j];
    const T* v = is_wide_ ? svd_.u[j] : svd_.v[j];
    if (op.vt.present()) {
      const T phase = store_with_sign<Loops>(v, op.vt.as<T>().transposed(), place, /*conjugates=*/true);
      Loops::store_vector(u, svd_.band.d[j] < 0 ? -phase : phase, op.u.as<T>(), place, /*conjugates=*/false);
    } else if (op.u.present()) {
      store_with_sign<Loops>(u, op.u.as<T>(), place);
    }
  }

  bool is_wide_;
  TallSvd<T> svd_;
};

}  // namespace sheaf::plugin::decompositions
