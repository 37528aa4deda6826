// Qr, and the least squares that rest on it.
#pragma once

#include <cmath>

#include "sheaf/plugin/helpers/decompositions/spectra.hpp"
#include "sheaf/plugin/helpers/indices.hpp"

namespace sheaf::plugin::decompositions {

/// Where a reflection leaves a negative number on the diagonal, that row of r and that column of q change their signs.
template <class Loops, class T>
class QrSolver {
 public:
  using R = RealOf<T>;

  SHEAF_KERNEL_CODE QrSolver(const Arguments<schema::Qr>& op, Workspace& memory)
      : k_(static_cast<int>(op.r.rows)),
        a_(memory.matrix<T>(static_cast<int>(op.a.rows), static_cast<int>(op.a.cols))),
        taus_(memory.vector<T>(k_)),
        signs_(memory.vector<R>(k_)) {}

  [[nodiscard]] SHEAF_KERNEL_CODE Outcome run(const Loops& team, const Arguments<schema::Qr>& op) const {
    if (k_ == 0) return std::nullopt;
    team.load(op.a.input<T>(), a_);
    const std::optional<int> exponent = normalise(team, a_);
    if (!exponent) return Breakdown::not_finite;

    const Power<R> unit(*exponent);
    const StridedMatrix<T> r = op.r.as<T>();
    reduce_to_triangle(team, a_, k_, taus_, [&](int row, R beta) {
      const R sign = beta < 0 ? -1 : 1;
      for (int j = team.rank(); j < row; j += team.size()) r(row, j) = 0;
      for (int j = row + 1 + team.rank(); j < a_.cols; j += team.size()) r(row, j) = unit.times(sign * a_[j][row]);
      if (team.rank() != 0) return;
      r(row, row) = unit.times(std::abs(beta));
      signs_[row] = sign;
    });
    if (!op.q.present()) return std::nullopt;
    multiply_out(team, a_.part(0, k_), taus_, [&](int j) { return signs_[j]; });
    team.store(a_.part(0, k_), op.q.as<T>());
    return std::nullopt;
  }

  SHEAF_KERNEL_CODE static void mark_failed(const Loops& team, const Arguments<schema::Qr>& op) {
    fill_with_nan<T>(team, op.q);
    fill_with_nan<T>(team, op.r);
  }

 private:
  int k_;
  Columns<T> a_;
  T* taus_;
  R* signs_;
};

/// A tall `a` is `Q R`, and x solves `R x = Qᴴ b`. A wide one is `Rᴴ Qᴴ`, and x is `Q y`, where `Rᴴ y = b`.
///
/// `‖R‖ ‖R⁻¹‖` in the Frobenius norm bounds the condition number. If that shows every singular value to count,
/// substitution solves with R. Otherwise R's SVD does, which leaves out the small ones.
template <class Loops, class T>
class LeastSquaresSolver {
 public:
  using R = RealOf<T>;
  using Op = Arguments<schema::LeastSquares>;

  SHEAF_KERNEL_CODE LeastSquaresSolver(const Op& op, Workspace& memory)
      : is_wide_(op.a.rows < op.a.cols),
        k_(static_cast<int>(is_wide_ ? op.a.rows : op.a.cols)),
        both_(memory.matrix<T>(static_cast<int>(is_wide_ ? op.a.cols : op.a.rows), k_ + static_cast<int>(op.b.cols))),
        taus_(memory.vector<T>(k_)),
        exponents_(memory.vector<int>(both_.cols - k_)),
        svd_(memory, k_, k_, true, true) {}

  [[nodiscard]] SHEAF_KERNEL_CODE Outcome run(const Loops& team, const Op& op) const {
    const R rcond = rcond_of(op);
    if (std::isnan(rcond) || !load(team, op)) return Breakdown::not_finite;
    factor(team);
    int rank = k_;
    if (k_ == 0 || has_full_rank(team, rcond)) {
      for (int j = team.rank(); j < sides().cols; j += team.size()) substitute(sides()[j]);
      team.sync();
    } else {
      if (!svd_.run(team)) return Breakdown::no_convergence;
      rank = solve_by_svd(team, rcond);
    }
    for (int j = k_ - 1; j >= 0 && is_wide_; --j) team.reflect_columns(sides(), both_[j], taus_[j], j);

    const StridedMatrix<T> x = op.x.as<T>();
    share_elements(team, sides().cols, static_cast<int>(x.rows),
                   [&](int j, int i) { x(i, j) = Power<R>(exponents_[j]).times(sides()[j][i]); });
    if (team.rank() == 0 && op.rank.present()) store_integer(op.rank, 0, rank);
    return std::nullopt;
  }

  SHEAF_KERNEL_CODE static void mark_failed(const Loops& team, const Op& op) {
    fill_with_nan<T>(team, op.x);
    if (team.rank() == 0 && op.rank.present()) store_integer(op.rank, 0, -1);
  }

 private:
  /// The right-hand sides, which become the solutions.
  [[nodiscard]] SHEAF_KERNEL_CODE Columns<T> sides() const { return both_.from(k_); }
  [[nodiscard]] SHEAF_KERNEL_CODE Columns<T> triangle() const { return svd_.u; }
  [[nodiscard]] SHEAF_KERNEL_CODE Columns<T> inverse() const { return svd_.v; }

  /// Each right-hand side is normalised alone. False if anything is not finite.
  [[nodiscard]] SHEAF_KERNEL_CODE bool load(const Loops& team, const Op& op) const {
    team.load(is_wide_ ? op.a.input<T>().adjoint() : op.a.input<T>(), both_.part(0, k_));
    team.load(op.b.input<T>(), sides());
    const std::optional<int> of_a = normalise(team, both_.part(0, k_));
    if (!of_a) return false;
    for (int j = 0; j < sides().cols; ++j) {
      const std::optional<int> of_b = normalise(team, sides().part(j, 1));
      if (!of_b) return false;
      if (team.rank() == 0) exponents_[j] = *of_b - *of_a;
    }
    return true;
  }

  SHEAF_KERNEL_CODE void factor(const Loops& team) const {
    const Columns<T> r = triangle();
    team.clear(r);
    reduce_to_triangle(team, is_wide_ ? both_.part(0, k_) : both_, k_, taus_, [&](int row, R beta) {
      for (int j = row + 1 + team.rank(); j < k_; j += team.size()) r[j][row] = both_[j][row];
      if (team.rank() == 0) r[row][row] = beta;
    });
  }

  /// NumPy's `ε max(m, n)` would discard much of a long fit in f32.
  [[nodiscard]] SHEAF_KERNEL_CODE R rcond_of(const Op& op) const {
    const R given = op.rcond.now<R>();
    if (!(given < 0)) return given;
    const auto side = static_cast<R>(both_.rows);
    return epsilon<R> * (sizeof(R) == 4 && side > 64 ? 8 * std::sqrt(side) : side);
  }

  /// Column j of the inverse is `-R⁻¹ R[j] / R[j][j]` above its diagonal, which needs only the columns before it.
  [[nodiscard]] SHEAF_KERNEL_CODE bool has_full_rank(const Loops& team, R rcond) const {
    const Columns<T> r = triangle();
    const Columns<T> x = inverse();
    team.clear(x);
    for (int j = 0; j < k_; ++j) {
      const R over_pivot = 1 / real_part(r[j][j]);
      team.multiply(Columns<T>{x.data, j, j, x.stride}, r[j], x[j], 0);
      team.combine(T{0}, r[j], T{-over_pivot}, x[j], 0, j);
      if (team.rank() == 0) x[j][j] = over_pivot;
      team.sync();
    }
    return std::sqrt(team.sum_of_squares(r) * team.sum_of_squares(x)) * rcond < 1;
  }

  SHEAF_KERNEL_CODE void substitute(T* x) const {
    const Columns<T> r = triangle();
    for (int j = 0; j < k_ && is_wide_; ++j) {
      T rest = x[j];
      for (int i = 0; i < j; ++i) rest = multiply_add(-conjugate(r[j][i]), x[i], rest);
      x[j] = rest * real_part(inverse()[j][j]);
    }
    for (int j = k_ - 1; j >= 0 && !is_wide_; --j) {
      const T known = x[j] = x[j] * real_part(inverse()[j][j]);
      for (int i = j - 1; i >= 0; --i) x[i] = multiply_add(-known, r[j][i], x[i]);
    }
  }

  /// Returns the rank.
  [[nodiscard]] SHEAF_KERNEL_CODE int solve_by_svd(const Loops& team, R rcond) const {
    const R* d = svd_.band.d;
    R largest = 0;
    for (int i = 0; i < k_; ++i) largest = std::abs(d[i]) > largest ? std::abs(d[i]) : largest;
    const auto counts = [&](int i) { return std::abs(d[i]) > rcond * largest; };
    const Columns<T> from = is_wide_ ? svd_.v : svd_.u;
    T* weights = svd_.taus[0];
    for (int j = 0; j < sides().cols; ++j) {
      for (int i = 0; i < k_; ++i) {
        const T along = team.dot(from[i], sides()[j], 0, k_);
        if (team.rank() == 0) weights[i] = counts(i) ? along / d[i] : T{0};
      }
      team.sync();
      team.multiply(is_wide_ ? svd_.u : svd_.v, weights, sides()[j], 0);
    }
    int rank = 0;
    for (int i = 0; i < k_; ++i) rank += counts(i) ? 1 : 0;
    return rank;
  }

  bool is_wide_;
  int k_;
  Columns<T> both_;  // a or its adjoint, and then b
  T* taus_;
  int* exponents_;  // of each solution
  TallSvd<T> svd_;
};

}  // namespace sheaf::plugin::decompositions
