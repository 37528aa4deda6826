// Matrices on the host, with more digits and more range than any that a backend holds.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "model/program.hpp"
#include "sheaf/ops/solvers.hpp"

namespace sheaf::check {

using Wide = long double;
using WideNumber = NumberOf<Wide>;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// What std::numeric_limits says of f32 or f64, or of the parts of a complex type.
struct Limits {
  explicit Limits(DataType type);

  double epsilon;
  double least_subnormal;
  double least_normal;
  double largest;
};

class Dense {
 public:
  Dense() = default;

  /// Element (i, j) is `element(i, j)`, which is called row by row.
  Dense(std::int64_t rows, std::int64_t cols, const auto& element) : rows_(rows), cols_(cols) {
    values_.reserve(rows * cols);
    for (std::int64_t i = 0; i < rows; ++i) {
      for (std::int64_t j = 0; j < cols; ++j) values_.push_back(element(i, j));
    }
  }

  /// As an item reads it.
  Dense(const View& view, const Arrays& arrays);

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t cols() const { return cols_; }

  WideNumber& operator()(std::int64_t row, std::int64_t col) { return values_[row * cols_ + col]; }
  const WideNumber& operator()(std::int64_t row, std::int64_t col) const { return values_[row * cols_ + col]; }

  /// Row by row.
  [[nodiscard]] std::vector<Number> values() const;

  [[nodiscard]] Dense transposed() const;
  [[nodiscard]] Dense adjoint() const;
  [[nodiscard]] Dense magnitudes() const;
  [[nodiscard]] Dense times(Wide factor) const;

  /// With `rest` in the other half.
  [[nodiscard]] Dense triangle(Triangle half, WideNumber rest = 0) const;
  [[nodiscard]] Dense with_diagonal(Wide value) const;

  /// The Hermitian matrix of which this holds one half. The diagonal's imaginary parts do not count.
  [[nodiscard]] Dense hermitian(Triangle half) const;
  /// The reverse, for an op that reads one half: the other is `filler`, and so are the diagonal's imaginary parts.
  [[nodiscard]] Dense half_for_op(Triangle half, Wide filler) const;

  /// The largest sum of magnitudes in a column, or NaN if there is one.
  [[nodiscard]] Wide norm() const;

 private:
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  std::vector<WideNumber> values_;
};

Dense operator+(const Dense& a, const Dense& b);
Dense operator*(const Dense& a, const Dense& b);

Dense identity(std::int64_t size);

/// Zero but for these on its diagonal, of which there must be enough.
Dense diagonal_matrix(std::int64_t rows, std::int64_t cols, const std::vector<Wide>& diagonal);

/// Swaps row i with row `pivots(i, 0)`, which must exist, for each i in turn.
Dense with_swapped_rows(Dense a, const Dense& pivots);

/// The P whose product with a matrix does that.
Dense permutation(std::int64_t size, const Dense& pivots);

/// L and U, from the matrix that holds both.
Dense lower_factor(const Dense& factors);
Dense upper_factor(const Dense& factors);

/// The L of a positive definite `a = L L'`, where a prime stands for the adjoint.
Dense cholesky_factor(const Dense& a);

/// Replaces the square `a` with L and U, and gives the pivots.
Dense factor_with_pivots(Dense& a);

}  // namespace sheaf::check
