#include "factors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/solvers/accuracy.hpp"
#include "specimens.hpp"

namespace sheaf::check {
namespace {

/// Tests the factors of one matrix, and keeps the first fault. A prime stands for the adjoint.
class FactorTests {
 public:
  FactorTests(Dense matrix, DataType type)
      : a(std::move(matrix)), type_(type), size_(std::max(a.rows(), a.cols())), scale_(scale_of(a, type)) {}

  void is_product(std::string_view residual, std::vector<Dense> factors) {
    keep(judge_norm({residual, a, std::move(factors), size_ * scale_}, type_));
  }

  /// `x' x` is `factor' factor`, where x is a or a'. This is all that can be asked if a factor is left out.
  void has_gram_of(std::string_view residual, const Dense& x, const Dense& factor) {
    const Wide scale = size_ * scale_of(x, type_) * scale_of(x.adjoint(), type_);
    keep(judge_norm({residual, x.adjoint() * x, {factor.adjoint(), factor}, scale}, type_));
  }

  void has_orthonormal_columns(std::string_view residual, const Dense& q) {
    keep(judge_norm({residual, identity(q.cols()), {q.adjoint(), q}, size_}, type_));
  }

  void follows_the_sign_rule(std::string_view name, const Dense& vectors) {
    for (std::int64_t j = 0; j < vectors.cols(); ++j) {
      require(has_a_positive_leader(vectors, j), "vector {} of {} breaks the rule for signs", j, name);
    }
  }

  template <class... Arguments>
  void require(bool holds, fmt::format_string<Arguments...> problem, Arguments&&... arguments) {
    if (!holds) keep(Finding{fmt::format(problem, std::forward<Arguments>(arguments)...)});
  }

  const Dense a;
  std::optional<Finding> finding;

 private:
  void keep(std::optional<Finding> found) {
    if (!finding) finding = std::move(found);
  }

  /// An element within rounding of the threshold may count as either above or below it.
  [[nodiscard]] bool has_a_positive_leader(const Dense& vectors, std::int64_t j) const {
    Wide threshold = 0;
    for (std::int64_t i = 0; i < vectors.rows(); ++i) threshold = std::max(threshold, 0.9 * vectors(i, j).magnitude());
    const Wide doubt = 16 * Limits(type_).epsilon * threshold;
    for (std::int64_t i = 0; i < vectors.rows(); ++i) {
      const WideNumber& x = vectors(i, j);
      if (x.im == 0 && x.re >= threshold - doubt) return true;
      if (x.magnitude() > threshold + doubt) break;
    }
    return false;
  }

  DataType type_;
  Wide size_;
  Wide scale_;
};

DataType type_of_input(const Item& item, const Arrays& arrays) { return arrays[item.operands[0].array].type; }

Dense on_a_diagonal(const Dense& column) {
  return {column.rows(), column.rows(), [&](auto i, auto j) { return i == j ? column(i, 0) : 0; }};
}

}  // namespace

std::optional<Finding> judge_qr(std::span<const Item> items, const Arrays& before, const Arrays& after) {
  const std::vector<View>& views = items[0].operands;
  FactorTests tests(Dense(views[0], before), type_of_input(items[0], before));
  const Dense r(views[2], after);
  for (std::int64_t i = 0; i < r.rows(); ++i) {
    tests.require(r(i, i).im == 0 && r(i, i).re >= 0, "r({0}, {0}) is negative, or not real", i);
    for (std::int64_t j = 0; j < i; ++j) tests.require(r(i, j) == 0, "r({}, {}) is not 0", i, j);
  }
  if (views[1] == absent) {
    tests.has_gram_of("a' a - r' r", tests.a, r);
  } else {
    const Dense q(views[1], after);
    tests.has_orthonormal_columns("I - q' q", q);
    tests.is_product("a - q r", {q, r});
  }
  return tests.finding;
}

std::optional<Finding> judge_eigh(std::span<const Item> items, const Arrays& before, const Arrays& after) {
  const std::vector<View>& views = items[0].operands;
  const auto half = static_cast<Triangle>(items[0].integers[0]);
  FactorTests tests(Dense(views[0], before).hermitian(half), type_of_input(items[0], before));
  const Dense values(views[1], after);
  for (std::int64_t i = 1; i < values.rows(); ++i) {
    tests.require(values(i - 1, 0).re <= values(i, 0).re, "values({}) does not ascend", i);
  }
  if (views[2] == absent) return tests.finding;
  const Dense v(views[2], after);
  tests.has_orthonormal_columns("I - vectors' vectors", v);
  tests.is_product("a - vectors diag(values) vectors'", {v, on_a_diagonal(values), v.adjoint()});
  tests.follows_the_sign_rule("vectors", v);
  return tests.finding;
}

std::optional<Finding> judge_svd(std::span<const Item> items, const Arrays& before, const Arrays& after) {
  const std::vector<View>& views = items[0].operands;
  FactorTests tests(Dense(views[0], before), type_of_input(items[0], before));
  const Dense s = on_a_diagonal(Dense(views[1], after));
  for (std::int64_t i = 0; i < s.rows(); ++i) {
    const Wide next = i + 1 < s.rows() ? s(i + 1, i + 1).re : 0;
    tests.require(s(i, i).re >= next, "s({}) is negative, or below the next", i);
  }
  const bool has_u = views[2] != absent;
  const bool has_vt = views[3] != absent;
  const Dense u(views[2], after);
  const Dense vt(views[3], after);
  if (has_u) tests.has_orthonormal_columns("I - u' u", u);
  if (has_vt) tests.has_orthonormal_columns("I - vt vt'", vt.adjoint());
  if (has_u && has_vt) tests.is_product("a - u diag(s) vt", {u, s, vt});
  if (has_u && !has_vt) tests.has_gram_of("a a' - u diag(s)^2 u'", tests.a.adjoint(), s * u.adjoint());
  if (!has_u && has_vt) tests.has_gram_of("a' a - vt' diag(s)^2 vt", tests.a, s * vt);
  tests.follows_the_sign_rule(has_vt ? "vt" : "u", has_vt ? vt.transposed() : u);
  return tests.finding;
}

}  // namespace sheaf::check
