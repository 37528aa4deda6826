// One iteration of preconditioned conjugate gradients, as a plan.
#pragma once

#include <cstdint>
#include <sheaf/sheaf.hpp>
#include <vector>

#include "sparse/timing.hpp"

namespace cg {

/// What a step tells the host, which only decides whether to take another.
struct Step {
  double r_dot_z = 0;    ///< Of the residual before the step.
  double curvature = 0;  ///< pᵀ A p, for the step's direction p. Unless it is above 0, the step has spoilt x.
  double residual = 0;   ///< The norm of the recurrence's residual, which drifts from the true one.
};

class Iteration {
 public:
  /// The plan keeps what it needs of `a`, and of the Cholesky factors of its diagonal blocks.
  Iteration(const sheaf::Backend& backend, const sheaf::BlockSparse& a, const sheaf::Matrices& factors);

  /// Begins to solve `A x = b`, from x = 0.
  void start(const std::vector<double>& b);

  /// Blocks until the step has finished.
  Step step();

  [[nodiscard]] std::vector<double> x() const { return x_.to_vector<double>(); }
  [[nodiscard]] const sparse::RunTimes& runs() const noexcept { return runs_; }

 private:
  sheaf::DataBuffer x_;
  sheaf::DataBuffer r_;
  sheaf::DataBuffer p_;
  sheaf::DataBuffer scalars_;
  sheaf::Plan plan_;
  sparse::RunTimes runs_;
};

}  // namespace cg
