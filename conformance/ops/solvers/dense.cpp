#include "ops/solvers/dense.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

namespace sheaf::check {

Limits::Limits(DataType type)
    : epsilon(part_type(type) == DataType::f32 ? FLT_EPSILON : DBL_EPSILON),
      least_subnormal(part_type(type) == DataType::f32 ? FLT_TRUE_MIN : DBL_TRUE_MIN),
      least_normal(part_type(type) == DataType::f32 ? FLT_MIN : DBL_MIN),
      largest(part_type(type) == DataType::f32 ? FLT_MAX : DBL_MAX) {}

Dense::Dense(const View& view, const Arrays& arrays) : rows_(view.rows), cols_(view.cols) {
  const std::vector<Number> elements = elements_in(view, arrays);
  values_.assign(elements.begin(), elements.end());
}

std::vector<Number> Dense::values() const { return std::vector<Number>(values_.begin(), values_.end()); }

Dense Dense::adjoint() const {
  return {cols_, rows_, [&](auto i, auto j) { return (*this)(j, i).conjugate(); }};
}

Dense Dense::transposed() const {
  return {cols_, rows_, [&](auto i, auto j) { return (*this)(j, i); }};
}

Dense Dense::magnitudes() const {
  return {rows_, cols_, [&](auto i, auto j) { return (*this)(i, j).magnitude(); }};
}

Dense Dense::times(Wide factor) const {
  return {rows_, cols_, [&](auto i, auto j) { return factor * (*this)(i, j); }};
}

Dense Dense::triangle(Triangle half, WideNumber rest) const {
  return {rows_, cols_,
          [&](auto i, auto j) { return (half == Triangle::lower ? i >= j : i <= j) ? (*this)(i, j) : rest; }};
}

Dense Dense::with_diagonal(Wide value) const {
  return {rows_, cols_, [&](auto i, auto j) { return i == j ? value : (*this)(i, j); }};
}

Dense Dense::hermitian(Triangle half) const {
  const Dense lower = half == Triangle::lower ? *this : adjoint();
  return {rows_, cols_,
          [&](auto i, auto j) { return i > j ? lower(i, j) : (i < j ? lower(j, i).conjugate() : lower(i, i).re); }};
}

Dense Dense::half_for_op(Triangle half, Wide filler) const {
  Dense given = triangle(half, filler);
  for (std::int64_t i = 0; i < rows_; ++i) given(i, i).im = filler;
  return given;
}

Wide Dense::norm() const {
  Wide largest = 0;
  for (std::int64_t j = 0; j < cols_; ++j) {
    Wide sum = 0;
    for (std::int64_t i = 0; i < rows_; ++i) sum += (*this)(i, j).magnitude();
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

Dense operator+(const Dense& a, const Dense& b) {
  return {a.rows(), a.cols(), [&](auto i, auto j) { return a(i, j) + b(i, j); }};
}

// Most factors are triangles or permutations, so each row of a is cut down to the part that is not 0.
Dense operator*(const Dense& a, const Dense& b) {
  Dense product(a.rows(), b.cols(), [](auto, auto) { return 0; });
  const Dense columns = b.transposed();
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    std::int64_t first = 0;
    std::int64_t end = a.cols();
    while (first < end && a(i, first) == 0) ++first;
    while (first < end && a(i, end - 1) == 0) --end;
    for (std::int64_t j = 0; j < b.cols(); ++j) {
      WideNumber sum = 0;
      for (std::int64_t p = first; p < end; ++p) sum += a(i, p) * columns(j, p);
      product(i, j) = sum;
    }
  }
  return product;
}

Dense identity(std::int64_t size) { return diagonal_matrix(size, size, std::vector<Wide>(size, 1)); }

Dense diagonal_matrix(std::int64_t rows, std::int64_t cols, const std::vector<Wide>& diagonal) {
  return {rows, cols, [&](auto i, auto j) { return i == j ? diagonal.at(i) : 0; }};
}

Dense with_swapped_rows(Dense a, const Dense& pivots) {
  for (std::int64_t i = 0; i < pivots.rows(); ++i) {
    const std::int64_t other = std::llround(pivots(i, 0).re);
    for (std::int64_t j = 0; j < a.cols(); ++j) std::swap(a(i, j), a(other, j));
  }
  return a;
}

Dense permutation(std::int64_t size, const Dense& pivots) { return with_swapped_rows(identity(size), pivots); }

Dense lower_factor(const Dense& factors) {
  const Dense columns(factors.rows(), std::min(factors.rows(), factors.cols()), factors);
  return columns.triangle(Triangle::lower).with_diagonal(1);
}

Dense upper_factor(const Dense& factors) {
  return Dense(std::min(factors.rows(), factors.cols()), factors.cols(), factors).triangle(Triangle::upper);
}

Dense cholesky_factor(const Dense& a) {
  Dense l = a.triangle(Triangle::lower);
  for (std::int64_t i = 0; i < l.rows(); ++i) {
    for (std::int64_t j = 0; j <= i; ++j) {
      WideNumber rest = l(i, j);
      for (std::int64_t p = 0; p < j; ++p) rest -= l(i, p) * l(j, p).conjugate();
      l(i, j) = j == i ? std::sqrt(rest.re) : rest / l(j, j);
    }
  }
  return l;
}

Dense factor_with_pivots(Dense& a) {
  Dense pivots(a.rows(), 1, [](auto, auto) { return 0; });
  for (std::int64_t k = 0; k < a.rows(); ++k) {
    std::int64_t best = k;
    for (std::int64_t i = k; i < a.rows(); ++i) best = a(i, k).taxicab() > a(best, k).taxicab() ? i : best;
    pivots(k, 0) = best;
    for (std::int64_t j = 0; j < a.cols(); ++j) std::swap(a(k, j), a(best, j));
    for (std::int64_t i = k + 1; i < a.rows(); ++i) {
      a(i, k) = a(i, k) / a(k, k);
      for (std::int64_t j = k + 1; j < a.cols(); ++j) a(i, j) -= a(i, k) * a(k, j);
    }
  }
  return pivots;
}

}  // namespace sheaf::check
