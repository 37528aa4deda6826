// A case's systems as cuBLAS and cuSOLVER take them: one batched call, or two, for each size.
#pragma once

#include "cusolver.hpp"
#include "systems.hpp"

namespace sheaf::bench::cuda {

/// Sorts the systems, and uploads the arrays of pointers to them.
class Buckets {
 public:
  explicit Buckets(const Systems& systems);
  Buckets(const Buckets&) = delete;
  Buckets& operator=(const Buckets&) = delete;

  /// The largest systems come first. The calls borrow this object.
  [[nodiscard]] const Calls& calls() const { return calls_; }

 private:
  struct SameSize;

  template <class T>
  void solve(const SameSize& bucket, cublasHandle_t lane);

  Solver solver_;
  DataBuffer matrices_, vectors_;  // of pointers
  DataBuffer pivots_, statuses_;
  SolverHandles solvers_;
  Calls calls_;
};

}  // namespace sheaf::bench::cuda
