#include "purify/purification.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

namespace purify {
namespace {

/// Each iteration widens the gap by about a quarter, so this many open one of 1e-8 of the spectrum.
constexpr int most_iterations = 100;
/// Below this error, each eigenvalue is near 0 or 1, so the trace counts the states.
constexpr double settled_error = 0.01;

/// Gershgorin's bound, about the mean eigenvalue, takes the spectrum to just inside [0, 1].
sheaf::BlockSparse first_guess(const sheaf::BlockSparse& h) {
  sheaf::BlockSparse x = h.dup();
  // Two steps, since the reciprocal of a subnormal norm overflows.
  const double norm = h.frobenius_norm();
  for (int step = 0; step < 2 && norm != 0; ++step) x.scale(1 / std::sqrt(norm));
  x.add_to_diagonal(-x.trace() / static_cast<double>(x.rows()));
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

[[noreturn]] void give_up(const Projector& x, const Goal& goal, std::string_view advice) {
  throw std::runtime_error(
      fmt::format("did not converge in {} iterations: the trace is {:.6g} for {} states, and the idempotency error is "
                  "{:.3g}; {}",
                  x.iterations, x.trace, goal.occupied, x.error, advice));
}

}  // namespace

Projector purify(const sheaf::BlockSparse& h, const Goal& goal,
                 const std::function<void(const Projector&)>& show_progress) {
  const auto states = static_cast<double>(goal.occupied);
  Projector x{.matrix = first_guess(h)};
  for (std::vector<Step> steps;; ++x.iterations) {
    sheaf::ProductStats stats;
    const sheaf::BlockSparse square = sheaf::multiply(x.matrix, x.matrix, {.filter = goal.filter, .stats = &stats});
    const sheaf::BlockSparse excess = sheaf::add(x.matrix, square, {.beta = -1});
    x.flops += stats.flops;
    x.trace = x.matrix.trace();
    x.error = excess.frobenius_norm();
    show_progress(x);

    const bool settled =
        x.error < std::max(settled_error, goal.tolerance.value_or(0)) && std::abs(x.trace - states) < 0.5;
    const bool stalled = has_stalled(steps, x.error) || (settled && x.error <= std::max(goal.filter, 1e-14));
    if (settled && (goal.tolerance ? x.error <= *goal.tolerance : stalled)) return x;
    if (stalled && settled)
      give_up(x, goal, "the filter or rounding allows no less, so lower --filter or raise --tolerance");
    if (stalled || !std::isfinite(x.error)) give_up(x, goal, "lower --filter");
    if (x.iterations == most_iterations)
      give_up(x, goal, "there may be no gap above these states, or --filter is too large");

    const double change = excess.trace();
    steps.push_back({x.error, std::abs(x.trace - change - states) < std::abs(x.trace + change - states)});
    x.matrix = steps.back().squares ? square : sheaf::add(x.matrix, excess);
    if (!steps.back().squares) x.matrix.filter(goal.filter);
  }
}

}  // namespace purify
