// Matrices to decompose, room for their factors, and the check of those. Sheaf's headers stay out of this one, so that
// a change to them does not compile Eigen's decompositions again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace sheaf::bench {

enum class Decomposition : std::uint8_t { svd, eigh, qr, qr_without_q, least_squares };

/// Something for each operand. Matrices are packed and column-major, and k is the lesser of m and n.
template <class T>
struct PerOperand {
  T a{};       ///< m x n, and symmetric for `eigh`.
  T b{};       ///< m long: the right-hand side of `least_squares`.
  T left{};    ///< m x k: u, q or the eigenvectors.
  T values{};  ///< k long: the singular values, the eigenvalues or x.
  T right{};   ///< k x n: vt or r.
};

/// Only `svd` may have an n above its m.
struct Extent {
  int m = 1;
  int n = 1;

  [[nodiscard]] int k() const { return std::min(m, n); }
};

struct Problem : Extent, PerOperand<double*> {};

/// In each operand, the items lie one after another. Copies share the memory.
struct Problems : PerOperand<std::span<double>> {
  /// The inputs are seeded, uniform from -1 to 1, and exact in f32.
  Problems(Decomposition decomposition, const std::vector<Extent>& extents);

  /// Fills the outputs with NaN.
  void clear_outputs() const;

  /// Throws, blaming `writer`, unless each item's values are in order, and its residual and its loss of orthogonality
  /// together stay under 30 `epsilon` max(m, n). Both are Frobenius norms, and the residual is relative to a.
  void check(const std::string& writer, double epsilon = std::numeric_limits<double>::epsilon()) const;

  [[nodiscard]] int longest_side() const;

  Decomposition kind;
  std::vector<Problem> items;
  std::shared_ptr<void> memory;
};

}  // namespace sheaf::bench
