// Iterates until the true residual is small enough.
#pragma once

#include <cstdint>
#include <vector>

#include "cg/iteration.hpp"
#include "sparse/sparse_matrix.hpp"

namespace cg {

struct Goal {
  double tolerance = 0;  ///< For |b - A x| / |b|.
  std::int64_t max_iterations = 0;
};

struct Solution {
  std::vector<double> x;
  double residual = 0;  ///< |b - A x| / |b|, computed on the host from `x`; 0 if b is 0.
  std::int64_t iterations = 0;
  std::int64_t restarts = 0;  ///< How often the recurrence had converged when the true residual had not.
};

/// Gives a solution that meets the goal, or throws a std::runtime_error that says why there is none.
[[nodiscard]] Solution solve(Iteration& iteration, const sparse::SparseMatrix& a, const std::vector<double>& b,
                             const Goal& goal);

}  // namespace cg
