#include "cg/solve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include "cg/system.hpp"

namespace cg {
namespace {

/// The true residual does not follow the recurrence's any further down than this, within one pass.
constexpr Wide deepest_reduction = std::numeric_limits<double>::epsilon();

/// A pass begins with r·z near 1. Below this, the next step's products could underflow and look like a singular matrix.
constexpr double least_r_dot_z = 1e-200;

/// A restart aims for at least the first reduction. If the true residual then misses the second, it has stalled.
constexpr Wide restart_reduction = 0.1;
constexpr Wide stalled_reduction = 0.5;

/// A scaled matrix with an eigenvalue below this is within a few roundings of a singular one.
constexpr Wide singular_curvature = 1e-14;

/// The power of two that brings the largest r[i] / √a[i][i] near 1. Scaling by it is exact, and keeps r·z and pᵀ A p in
/// range whatever the units of A and b.
int scale_for(const sparse::SparseMatrix& a, const std::vector<Wide>& r) {
  Wide largest = 0;
  for (std::int64_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(r[i]) / std::sqrt(element(a, i, i)));
  return -std::ilogb(largest);
}

void require_sound(const Step& step, std::int64_t iteration) {
  if (step.curvature <= 0) {
    throw std::runtime_error(fmt::format(
        "the matrix is not positive definite, although its diagonal blocks are: iteration {} met a p with p'Ap {} 0, "
        "so it is singular or indefinite",
        iteration, step.curvature < 0 ? '<' : '='));
  }
  if (std::isfinite(step.curvature) && std::isfinite(step.residual)) return;
  throw std::runtime_error(
      fmt::format("did not converge: iteration {} overflowed; the matrix may be singular or indefinite", iteration));
}

/// One pass: solves `A d = r` until the recurrence has reduced its residual by `reduction`, and adds d to x.
void improve(Solution& solution, Iteration& iteration, const sparse::SparseMatrix& a, std::vector<Wide> r,
             Wide reduction, std::int64_t max_iterations) {
  const int scale = scale_for(a, r);
  for (Wide& value : r) value = std::ldexp(value, scale);
  const Wide target = std::max(reduction, deepest_reduction) * norm(r);

  iteration.start({r.begin(), r.end()});
  while (solution.iterations < max_iterations) {
    const Step step = iteration.step();
    require_sound(step, ++solution.iterations);
    if (step.residual <= target || step.r_dot_z < least_r_dot_z) break;
  }

  const std::vector<double> d = iteration.x();
  for (std::size_t i = 0; i < d.size(); ++i) {
    solution.x[i] += std::ldexp(d[i], -scale);
    if (!std::isfinite(solution.x[i])) throw std::runtime_error(fmt::format("row {} of x overflows f64", i + 1));
  }
}

/// When A x = b has no solution, x grows without bound in a direction that A takes to 0, and so proves A singular.
/// Otherwise more iterations help, unless rounding has stalled them. No tolerance accepts a residual of 1 or more.
std::string advice_for(const Solution& solution, const sparse::SparseMatrix& a, bool stalled) {
  const bool acceptable = solution.residual < 1;
  if (scaled_curvature(a, solution.x) < singular_curvature || (stalled && !acceptable)) {
    return "the matrix is singular, or too nearly so for f64; add a small multiple of the identity to it, or give a "
           "right-hand side in its range";
  }
  if (stalled) return "rounding keeps it from falling further, so raise --tolerance";
  return acceptable ? "raise --max-iterations or --tolerance" : "raise --max-iterations";
}

[[noreturn]] void give_up(const Solution& solution, const Goal& goal, std::string_view advice) {
  throw std::runtime_error(
      fmt::format("did not converge in {} iteration{}: the true residual is {:.3g}, above the tolerance of {:g}; {}",
                  solution.iterations, solution.iterations == 1 ? "" : "s", solution.residual, goal.tolerance, advice));
}

}  // namespace

Solution solve(Iteration& iteration, const sparse::SparseMatrix& a, const std::vector<double>& b, const Goal& goal) {
  Solution solution{.x = std::vector<double>(b.size())};
  std::vector<Wide> r(b.begin(), b.end());
  const Wide norm_of_b = norm(r);
  if (norm_of_b == 0) return solution;

  for (Wide reduction = goal.tolerance, before = 1;; ++solution.restarts) {
    improve(solution, iteration, a, std::move(r), reduction, goal.max_iterations);
    r = residual(a, solution.x, b);
    const Wide after = norm(r) / norm_of_b;
    solution.residual = static_cast<double>(after);

    if (after <= goal.tolerance) return solution;
    if (solution.iterations == goal.max_iterations) give_up(solution, goal, advice_for(solution, a, false));
    if (solution.restarts > 0 && after > stalled_reduction * before)
      give_up(solution, goal, advice_for(solution, a, true));
    reduction = std::min(goal.tolerance / after, restart_reduction);
    before = after;
  }
}

}  // namespace cg
