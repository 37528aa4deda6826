// LAPACK's scaled residuals, for nearly singular matrices that the CUDA plugin takes in bands. Their factors differ too
// much between backends to be compared. `sheaf check` covers smaller ones.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>
#include <utility>

#include "comparison.hpp"
#include "systems.hpp"

namespace sheaf::test {
namespace {
namespace residuals {

constexpr double threshold = 30;  // of LAPACK's own tests

double roundoff(DataType type) { return (type == DataType::f32 ? FLT_EPSILON : DBL_EPSILON) / 2; }

struct Dense {
  std::int64_t rows, cols;
  Doubles values;

  static Dense of(std::int64_t rows, std::int64_t cols, const auto& element) {
    Dense all{rows, cols, {}};
    for (std::int64_t i = 0; i < rows * cols; ++i) all.values.push_back(element(i / cols, i % cols));
    return all;
  }

  static Dense at(const Systems::Place& place, const Doubles& values) {
    return of(place.rows, place.cols, [&](auto i, auto j) { return values.at(place.index(i, j)); });
  }

  double operator()(std::int64_t row, std::int64_t col) const { return values[row * cols + col]; }

  [[nodiscard]] Dense transposed() const {
    return of(cols, rows, [&](auto i, auto j) { return (*this)(j, i); });
  }

  Dense operator*(const Dense& right) const {
    const DataBuffer product = cpu().zeros(DataType::f64, rows * right.cols);
    cpu().executor().run(
        batch_of(Gemm{cpu().upload(values).matrix(rows, cols), cpu().upload(right.values).matrix(cols, right.cols),
                      product.matrix(rows, right.cols)}));
    return {rows, right.cols, product.to_vector<double>()};
  }

  /// The largest sum of a column's magnitudes, or NaN.
  [[nodiscard]] double norm() const {
    Doubles sums(cols);
    for (std::int64_t i = 0; i < rows * cols; ++i) sums[i % cols] += std::abs(values[i]);
    return std::ranges::any_of(sums, [](double sum) { return std::isnan(sum); }) ? NAN : std::ranges::max(sums);
  }
};

double distance(const Dense& x, const Dense& y) {
  return Dense::of(x.rows, x.cols, [&](auto i, auto j) { return x(i, j) - y(i, j); }).norm();
}

/// Orthonormal sine waves, in which wave j has the frequency `j + 1`, or else `cols - j`.
Dense waves(std::int64_t rows, std::int64_t cols, bool ascending) {
  const auto period = static_cast<double>(rows + 1);
  return Dense::of(rows, cols, [&](auto i, auto j) {
    const std::int64_t phase = (i + 1) * (ascending ? j + 1 : cols - j) % (2 * rows + 2);
    return std::sqrt(2 / period) * std::sin(std::numbers::pi * static_cast<double>(phase) / period);
  });
}

/// Its singular values fall geometrically from 1 to 100 units of roundoff.
Dense nearly_singular(DataType type, std::int64_t rows, std::int64_t cols, bool definite) {
  const double ratio = std::pow(100 * roundoff(type), 1 / static_cast<double>(cols - 1));
  const Dense sizes = Dense::of(cols, cols, [&](auto i, auto j) { return i == j ? std::pow(ratio, i) : 0; });
  return waves(rows, cols, true) * sizes * waves(cols, cols, definite).transposed();
}

Systems::Place put(Systems& systems, const Dense& a) {
  const Systems::Place place = systems.drawn(a.rows, a.cols);
  for (std::int64_t i = 0; i < a.rows * a.cols; ++i) systems.at(place, i / a.cols, i % a.cols) = a.values[i];
  return place;
}

double residual_of_solve(const Systems& systems, const Systems::Outcome& got, const Dense& a, const Systems::Place& b) {
  const Dense x = Dense::at(b, got.values);
  return distance(a * x, Dense::at(b, systems.values())) / (a.norm() * x.norm() * roundoff(systems.type()));
}

double residual_of_factors(DataType type, const Dense& a, const Dense& left, const Dense& right) {
  return distance(left * right, a) / (static_cast<double>(a.cols) * a.norm() * roundoff(type));
}

TEST_CASE("a nearly singular Cholesky and its solve have small residuals") {
  for (const DataType type : real_types) {
    Systems systems(type);
    const std::int64_t size = sized(175, 700);
    const Dense a = nearly_singular(type, size, size, true);
    const Systems::Place place = put(systems, a);
    systems.cholesky(place, Triangle::lower);
    const Systems::Place b = systems.cholesky_solve(place, 1, Triangle::lower);
    const Systems::Outcome got = systems.run_on(backend());
    REQUIRE(got.failures.empty());

    const Dense factor = Dense::at(place, got.values);
    const Dense l = Dense::of(size, size, [&](auto i, auto j) { return i >= j ? factor(i, j) : 0; });
    CHECK(residual_of_factors(type, a, l, l.transposed()) < threshold);
    CHECK(residual_of_solve(systems, got, a, b) < threshold);
  }
}

/// Of a matrix that is not wide. A square one is also solved with.
void check_lu(DataType type, std::int64_t rows, std::int64_t cols) {
  Systems systems(type);
  Dense a = nearly_singular(type, rows, cols, false);
  const Systems::Place place = put(systems, a);
  const Systems::Place pivots = systems.lu(place);
  const Systems::Place b = rows == cols ? systems.lu_solve(place, pivots, 1, true) : Systems::Place{};
  const Systems::Outcome got = systems.run_on(backend());
  REQUIRE(got.failures.empty());
  if (rows == cols) CHECK(residual_of_solve(systems, got, a.transposed(), b) < threshold);

  for (std::int64_t i = 0; i < cols; ++i) {
    const std::int64_t other = got.pivots[pivots.index(i, 0)];
    for (std::int64_t j = 0; j < cols; ++j) std::swap(a.values[i * cols + j], a.values.at(other * cols + j));
  }
  const Dense factors = Dense::at(place, got.values);
  Dense l = Dense::of(rows, cols, [&](auto i, auto j) { return i > j ? factors(i, j) : 0; });
  for (std::int64_t i = 0; i < cols; ++i) l.values[i * cols + i] = 1;
  const Dense u = Dense::of(cols, cols, [&](auto i, auto j) { return i <= j ? factors(i, j) : 0; });
  CHECK(residual_of_factors(type, a, l, u) < threshold);
  CHECK(std::ranges::all_of(l.values, [](double multiplier) { return std::abs(multiplier) <= 1; }));
}

TEST_CASE("a nearly singular Lu and its solve have small residuals") {
  for (const DataType type : real_types) check_lu(type, sized(137, 700), sized(137, 700));
  check_lu(DataType::f32, sized(1'000, 5'000), sized(10, 70));
}

}  // namespace residuals
}  // namespace
}  // namespace sheaf::test
