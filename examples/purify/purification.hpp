// Trace-correcting purification (Niklasson, 2002).
//
// The spectrum is first mapped into [0, 1], with the lowest states near 1. Both X² and 2X - X² then push each
// eigenvalue towards 0 or 1, but the first lowers the trace and the second raises it. Taking the one that brings the
// trace nearer to N leaves N eigenvalues at 1, without knowing where the gap is.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <sheaf/block_sparse.hpp>

namespace purify {

struct Goal {
  std::int64_t occupied = 0;
  double filter = 0;
  /// For the idempotency error. Without one, it goes on until the filter, or rounding, keeps the error from falling.
  std::optional<double> tolerance;
};

struct Projector {
  sheaf::BlockSparse matrix;
  int iterations = 0;
  double trace = 0;
  double error = 0;     ///< The Frobenius norm of X² - X.
  double distance = 0;  ///< About the most that X is from the true projector, in the spectral norm.
  double flops = 0;     ///< Of this rank.
};

/// Collective. Gives a projector that meets the goal, or throws a std::runtime_error that says why there is none.
[[nodiscard]] Projector purify(const sheaf::BlockSparse& h, const Goal& goal,
                               const std::function<void(const Projector&)>& show_progress);

}  // namespace purify
