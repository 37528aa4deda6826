#include "problems.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>

#include "process.hpp"

namespace sheaf::bench {
namespace {

/// A column-major matrix, with plain loops for its arithmetic.
struct Dense {
  int rows = 0;
  int cols = 0;
  std::vector<double> elements = std::vector<double>(static_cast<std::size_t>(rows) * cols);

  double& operator()(int i, int j) { return elements[i + j * rows]; }
  double operator()(int i, int j) const { return elements[i + j * rows]; }
};

Dense dense(int rows, int cols, const double* elements) { return {rows, cols, {elements, elements + rows * cols}}; }

Dense tabulate(int rows, int cols, const auto& element) {
  Dense x{rows, cols};
  for (int j = 0; j < cols; ++j) {
    for (int i = 0; i < rows; ++i) x(i, j) = element(i, j);
  }
  return x;
}

Dense transposed(const Dense& x) {
  return tabulate(x.cols, x.rows, [&](int i, int j) { return x(j, i); });
}

Dense upper_triangle(const Dense& x) {
  return tabulate(x.rows, x.cols, [&](int i, int j) { return i <= j ? x(i, j) : 0; });
}

Dense operator-(const Dense& x, const Dense& y) {
  return tabulate(x.rows, x.cols, [&](int i, int j) { return x(i, j) - y(i, j); });
}

Dense operator*(const Dense& x, const Dense& y) {
  Dense product{x.rows, y.cols};
  for (int j = 0; j < y.cols; ++j) {
    for (int p = 0; p < x.cols; ++p) {
      const double factor = y(p, j);
      for (int i = 0; i < x.rows; ++i) product(i, j) += x(i, p) * factor;
    }
  }
  return product;
}

double norm(const Dense& x) {
  return std::sqrt(std::inner_product(x.elements.begin(), x.elements.end(), x.elements.begin(), 0.0));
}

double relative_distance(const Dense& exact, const Dense& found) { return norm(exact - found) / norm(exact); }

double loss_of_orthogonality(const Dense& q) {
  return norm(transposed(q) * q - tabulate(q.cols, q.cols, [](int i, int j) { return i == j ? 1 : 0; }));
}

/// Of `a = u diag(values) vt`.
double spectral_error(const Dense& a, const Dense& u, std::span<const double> values, const Dense& vt) {
  const Dense scaled = tabulate(u.rows, u.cols, [&](int i, int j) { return u(i, j) * values[j]; });
  return relative_distance(a, scaled * vt) + loss_of_orthogonality(u) + loss_of_orthogonality(transposed(vt));
}

/// The residual of the best x is orthogonal to a's columns.
double least_squares_error(const Dense& a, const Dense& b, const Dense& x) {
  return norm(transposed(a) * (a * x - b)) / (norm(a) * (norm(a) * norm(x) + norm(b)));
}

/// Infinite if the values are out of order.
double error_of(Decomposition kind, const Problem& item) {
  constexpr double disordered = std::numeric_limits<double>::infinity();
  const Dense a = dense(item.m, item.n, item.a);
  const Dense left = dense(item.m, item.k(), item.left);
  const Dense right = dense(item.k(), item.n, item.right);
  const std::span<const double> values(item.values, item.k());
  switch (kind) {
    case Decomposition::svd:
      if (!std::ranges::is_sorted(values, std::greater()) || values.back() < 0) return disordered;
      return spectral_error(a, left, values, right);
    case Decomposition::eigh:
      return std::ranges::is_sorted(values) ? spectral_error(a, left, values, transposed(left)) : disordered;
    case Decomposition::qr:
      return relative_distance(a, left * right) + loss_of_orthogonality(left) + norm(right - upper_triangle(right));
    case Decomposition::qr_without_q:  // cuBLAS leaves its reflectors below the diagonal
      return relative_distance(transposed(a) * a, transposed(upper_triangle(right)) * upper_triangle(right));
    default:
      return least_squares_error(a, dense(item.m, 1, item.b), dense(item.n, 1, item.values));
  }
}

void draw_inputs(const Problem& item, bool symmetric, std::mt19937& random) {
  const auto draw = [&] { return std::uniform_real_distribution<float>(-1, 1)(random); };
  std::generate_n(item.a, item.m * item.n, draw);
  std::generate_n(item.b, item.m, draw);
  for (int j = 0; j < item.n && symmetric; ++j) {
    for (int i = 0; i < j; ++i) item.a[i + j * item.m] = item.a[j + i * item.m];
  }
}

}  // namespace

Problems::Problems(Decomposition decomposition, const std::vector<Extent>& extents) : kind(decomposition) {
  std::size_t most = 0;  // No operand is longer than a.
  for (const Extent& extent : extents) {
    items.push_back({extent, {}});
    most += extent.m * extent.n;
  }
  memory = map_huge_pages(5 * most * sizeof(double));
  auto* next = static_cast<double*>(memory.get());
  const auto place = [&](double* Problem::*operand, auto length_of) {
    double* first = next;
    for (Problem& item : items) item.*operand = std::exchange(next, next + length_of(item));
    return std::span(first, next);
  };
  a = place(&Problem::a, [](Extent x) { return x.m * x.n; });
  b = place(&Problem::b, [](Extent x) { return x.m; });
  left = place(&Problem::left, [](Extent x) { return x.m * x.k(); });
  values = place(&Problem::values, [](Extent x) { return x.k(); });
  right = place(&Problem::right, [](Extent x) { return x.k() * x.n; });
  std::mt19937 random(2);
  for (const Problem& item : items) draw_inputs(item, kind == Decomposition::eigh, random);
}

void Problems::clear_outputs() const {
  for (const std::span output : {left, values, right}) std::ranges::fill(output, std::nan(""));
}

void Problems::check(const std::string& writer, double epsilon) const {
  for (const Problem& item : items) {
    const double error = error_of(kind, item) / (epsilon * std::max(item.m, item.n));
    if (error < 30) continue;
    throw std::runtime_error(
        fmt::format("{} leaves a scaled error of {:.3g} for a matrix of {} x {}", writer, error, item.m, item.n));
  }
}

int Problems::longest_side() const {
  int longest = 0;
  for (const Problem& item : items) longest = std::max({longest, item.m, item.n});
  return longest;
}

}  // namespace sheaf::bench
