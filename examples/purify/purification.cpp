#include "purify/purification.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <stdexcept>
#include <vector>

namespace purify {
namespace {

/// Each iteration widens the gap by about a quarter, so this many open any that rounding does not hide.
constexpr int most_iterations = 200;
/// The checks of the result filter this much less than the steps, whose filter would hide a part of their own error.
constexpr double finer = 1e-3;
/// Below this error, each eigenvalue is near 0 or 1, so the trace counts the states.
constexpr double settled_error = 0.01;

/// The imaginary part of a Hermitian matrix's trace is only noise.
double real_trace(const sheaf::BlockSparse& x) { return x.trace<std::complex<double>>().real(); }

/// Gershgorin's bound, about the mean eigenvalue, takes the spectrum to just inside [0, 1].
sheaf::BlockSparse first_guess(const sheaf::BlockSparse& h) {
  sheaf::BlockSparse x = h.dup();
  // Two steps, since the reciprocal of a subnormal norm overflows.
  const double norm = h.frobenius_norm();
  for (int step = 0; step < 2 && norm != 0; ++step) x.scale(1 / std::sqrt(norm));
  x.add_to_diagonal(-real_trace(x) / static_cast<double>(x.rows()));
  if (const double radius = x.gershgorin_norm(); std::isnormal(radius)) x.scale(-0.499 / radius);
  x.add_to_diagonal(0.5);
  return x;
}

struct Step {
  double error;
  bool squares;
};

/// In exact arithmetic, two steps of different kinds take an error e below 4.5 e² (Kruchinina, Rudberg and Rubensson,
/// 2016). Once they do not, noise has taken over, and more steps would only add to it.
bool has_stalled(const std::vector<Step>& steps, double error) {
  if (steps.size() < 2 || steps.end()[-1].squares == steps.end()[-2].squares) return false;
  const double before = steps.end()[-2].error;
  return error > 7 * before * before;
}

/// A width in the first guess that holds no eigenvalue: the one that the steps have opened to the whole of [0, 1], but
/// for the error.
double gap_before(const std::vector<Step>& steps, double error) {
  const long double margin = std::clamp(2 * error, 1e-12, 0.4);
  std::array<long double, 2> edges{margin, 1 - margin};
  for (std::size_t step = steps.size(); step-- > 0;) {
    for (long double& edge : edges) edge = steps[step].squares ? std::sqrt(edge) : edge / (1 + std::sqrt(1 - edge));
  }
  return static_cast<double>(edges[1] - edges[0]);
}

class Purification {
 public:
  Purification(const sheaf::BlockSparse& h, const Goal& goal)
      : goal_(goal), start_(first_guess(h)), x_{.matrix = start_} {}

  Projector run(const std::function<void(const Projector&)>& show_progress) && {
    for (;; ++x_.iterations) {
      const sheaf::BlockSparse square = times_x(x_.matrix, goal_.filter);
      const sheaf::BlockSparse excess = sheaf::add(x_.matrix, square, {.beta = -1});
      const double error = x_.error = excess.frobenius_norm();
      x_.trace = real_trace(x_.matrix);
      show_progress(x_);
      if (is_finished()) break;

      const double change = real_trace(excess);
      steps_.push_back({error, std::abs(surplus() - change) < std::abs(surplus() + change)});
      x_.matrix = steps_.back().squares ? square : sheaf::add(x_.matrix, excess);
      if (!steps_.back().squares) x_.matrix.filter(goal_.filter);
    }
    require_right_states();
    return std::move(x_);
  }

 private:
  [[nodiscard]] double surplus() const { return x_.trace - static_cast<double>(goal_.occupied); }

  sheaf::BlockSparse times_x(const sheaf::BlockSparse& left, double filter) {
    sheaf::ProductStats stats;
    sheaf::BlockSparse product = sheaf::multiply(left, x_.matrix, {.filter = filter, .stats = &stats});
    x_.flops += stats.flops;
    return product;
  }

  /// Throws if more steps cannot help.
  bool is_finished() {
    const double tolerance = goal_.tolerance.value_or(0);
    const bool settled = x_.error < std::max(settled_error, tolerance) && std::abs(surplus()) < 0.5;
    const bool stalled = has_stalled(steps_, x_.error) || (settled && x_.error <= std::max(goal_.filter, 1e-14));
    if (settled && (stalled || x_.error <= tolerance)) {
      x_.error = sheaf::add(x_.matrix, times_x(x_.matrix, finer * goal_.filter), {.beta = -1}).frobenius_norm();
      if (!goal_.tolerance || x_.error <= tolerance) return true;
      if (stalled) give_up("the filter or rounding allows no less, so lower --filter or raise --tolerance");
    }
    if (stalled || !std::isfinite(x_.error) || x_.iterations == most_iterations)
      give_up("there may be no gap above these states, or --filter is too large");
    return false;
  }

  /// Noise that is not small beside the gap leads to a projector onto other states. By Davis and Kahan's theorem, its
  /// distance from the true one is at most its commutator with the matrix, over the gap.
  void require_right_states() {
    const sheaf::BlockSparse product = times_x(start_, finer * goal_.filter);
    const double gap = gap_before(steps_, x_.error);
    x_.distance = sheaf::add(product, product.adjoint(), {.beta = -1}).gershgorin_norm() / gap + x_.error;
    if (x_.distance - x_.error <= std::clamp(10 * std::sqrt(goal_.filter), 1e-3, 0.3)) return;
    give_up(
        fmt::format("the gap above these states is about {:.1g} of the spectrum or less, so they may have mixed with "
                    "others; {}",
                    gap, goal_.filter > 0 && gap > 1e-13 ? "lower --filter" : "choose another --occupied"));
  }

  [[noreturn]] void give_up(std::string_view advice) const {
    throw std::runtime_error(fmt::format(
        "did not converge in {} iterations: the trace is {:.6g} for {} states, and the idempotency error is "
        "{:.3g}; {}",
        x_.iterations, x_.trace, goal_.occupied, x_.error, advice));
  }

  Goal goal_;
  sheaf::BlockSparse start_;
  Projector x_;
  std::vector<Step> steps_;
};

}  // namespace

Projector purify(const sheaf::BlockSparse& h, const Goal& goal,
                 const std::function<void(const Projector&)>& show_progress) {
  return Purification(h, goal).run(show_progress);
}

}  // namespace purify
