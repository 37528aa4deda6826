#include "ops/solvers/accuracy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/solvers/matrices.hpp"

namespace sheaf::check {
namespace {

constexpr Wide lapack_threshold = 30;

void judge_equation(const Equation& equation, const Item& item, const Arrays& before) {
  const Limits limits(before[item.operands[0].array].type);
  const Wide roundoff = limits.epsilon / 2;
  const auto require_small = [&](Wide residual, Wide scale, const auto& name) {
    if (residual <= lapack_threshold * scale) return;
    fail({fmt::format("{} the residual {} is too large", name(), equation.residual),
          fmt::format("a scaled residual of at most {:g}", lapack_threshold),
          fmt::format("{:.3g}", residual / scale),
          {describe(item, before)}});
  };

  const Dense& target = equation.target;
  const Dense product = product_of(equation.factors);
  const Dense residual(target.rows(), target.cols(), [&](auto i, auto j) { return target(i, j) - product(i, j); });
  require_small(residual.norm(), equation.lapack_scale * roundoff, [] { return "the norm of"; });

  std::vector<Dense> magnitudes(equation.factors.size());
  std::ranges::transform(equation.factors, magnitudes.begin(), &Dense::magnitudes);
  const Dense sums = product_of(magnitudes);
  const auto terms = static_cast<Wide>(equation.factors.back().rows());
  for (std::int64_t i = 0; i < target.rows(); ++i) {
    for (std::int64_t j = 0; j < target.cols(); ++j) {
      require_small(std::abs(residual(i, j)), terms * (roundoff * sums(i, j) + limits.least_subnormal),
                    [&] { return fmt::format("element ({}, {}) of", i, j); });
    }
  }
}

}  // namespace

void expect_nearly(Trial& trial, const View& view, const Dense& values, const Dense& scales, std::int64_t size) {
  trial.expect(view, values.values());
  const Wide bound = 2 * static_cast<Wide>(size + 4) * Limits(trial.program.arrays[view.array].type).epsilon;
  for (std::int64_t i = 0; i < view.rows; ++i) {
    for (std::int64_t j = 0; j < view.cols; ++j) {
      const bool exact = scales(i, j) == 0 || !std::isfinite(values(i, j));
      trial.allow(view, i, j, exact ? 0 : static_cast<double>(bound * std::max(std::abs(values(i, j)), scales(i, j))));
    }
  }
}

OpCase residual_case(Draws draws, EquationOf equation_of) {
  const Runner measuring = [equation_of = std::move(equation_of)](const Backend& backend, const Program& program) {
    Result result = in_one_batch()(backend, program);
    if (!result.failures.empty()) return result;  // which is a finding of its own
    for (const Item& item : program.items) {
      judge_equation(equation_of(item, program.arrays, result.arrays), item, program.arrays);
    }
    return result;
  };
  return {"residuals", [draws = std::move(draws), measuring](const Subject& subject, DataType type) {
            verify(subject, in_type(type, draws), measuring);
          }};
}

Dense product_of(const std::vector<Dense>& factors) {
  Dense product = factors.back();
  for (auto factor = factors.rbegin() + 1; factor != factors.rend(); ++factor) product = *factor * product;
  return product;
}

}  // namespace sheaf::check
