#include "ops/solvers/dense.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

namespace sheaf::check {

Limits::Limits(DataType type)
    : epsilon(type == DataType::f32 ? FLT_EPSILON : DBL_EPSILON),
      least_subnormal(type == DataType::f32 ? FLT_TRUE_MIN : DBL_TRUE_MIN),
      least_normal(type == DataType::f32 ? FLT_MIN : DBL_MIN),
      largest(type == DataType::f32 ? FLT_MAX : DBL_MAX) {}

Dense::Dense(const View& view, const Arrays& arrays)
    : Dense(view.rows, view.cols, [&](auto i, auto j) { return arrays[view.array].values[view.index(i, j)]; }) {}

Dense Dense::transposed() const {
  return {cols_, rows_, [&](auto i, auto j) { return (*this)(j, i); }};
}

Dense Dense::magnitudes() const {
  return {rows_, cols_, [&](auto i, auto j) { return std::abs((*this)(i, j)); }};
}

Dense Dense::times(Wide factor) const {
  return {rows_, cols_, [&](auto i, auto j) { return factor * (*this)(i, j); }};
}

Dense Dense::triangle(Triangle half, Wide rest) const {
  return {rows_, cols_,
          [&](auto i, auto j) { return (half == Triangle::lower ? i >= j : i <= j) ? (*this)(i, j) : rest; }};
}

Dense Dense::with_diagonal(Wide value) const {
  return {rows_, cols_, [&](auto i, auto j) { return i == j ? value : (*this)(i, j); }};
}

Wide Dense::norm() const {
  Wide largest = 0;
  for (std::int64_t j = 0; j < cols_; ++j) {
    Wide sum = 0;
    for (std::int64_t i = 0; i < rows_; ++i) sum += std::abs((*this)(i, j));
    largest = std::max(largest, sum);
  }
  return largest;
}

// Most factors are triangles or permutations, so each row of a is cut down to the part that is not 0.
Dense operator*(const Dense& a, const Dense& b) {
  Dense product(a.rows(), b.cols(), [](auto, auto) { return 0; });
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    std::int64_t first = 0;
    std::int64_t end = a.cols();
    while (first < end && a(i, first) == 0) ++first;
    while (first < end && a(i, end - 1) == 0) --end;
    for (std::int64_t j = 0; j < b.cols(); ++j) {
      Wide sum = 0;
      for (std::int64_t p = first; p < end; ++p) sum += a(i, p) * b(p, j);
      product(i, j) = sum;
    }
  }
  return product;
}

Dense with_swapped_rows(Dense a, const Dense& pivots) {
  for (std::int64_t i = 0; i < pivots.rows(); ++i) {
    const std::int64_t other = std::llround(pivots(i, 0));
    for (std::int64_t j = 0; j < a.cols(); ++j) std::swap(a(i, j), a(other, j));
  }
  return a;
}

Dense permutation(std::int64_t size, const Dense& pivots) {
  return with_swapped_rows({size, size, [](auto i, auto j) { return i == j ? 1 : 0; }}, pivots);
}

Dense lower_factor(const Dense& factors) {
  const Dense columns(factors.rows(), std::min(factors.rows(), factors.cols()), factors);
  return columns.triangle(Triangle::lower).with_diagonal(1);
}

Dense upper_factor(const Dense& factors) {
  return Dense(std::min(factors.rows(), factors.cols()), factors.cols(), factors).triangle(Triangle::upper);
}

}  // namespace sheaf::check
