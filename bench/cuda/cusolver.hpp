// cuSOLVER on the streams of cuBLAS's lanes.
#pragma once

#include <cusolverDn.h>

#include <map>
#include <string>
#include <type_traits>

#include "cublas.hpp"

namespace sheaf::bench::cuda {

/// Throws unless the call succeeded.
void check_cusolver(cusolverStatus_t status, const char* call);

[[nodiscard]] std::string cusolver_version();

/// Of two functions or values, the one for T.
template <class T>
auto either(auto in_f32, auto in_f64) {
  if constexpr (std::is_same_v<T, float>) {
    return in_f32;
  } else {
    return in_f64;
  }
}

/// A handle for each lane, which is made at its first use.
class SolverHandles {
 public:
  /// One in the same stream.
  cusolverDnHandle_t of(cublasHandle_t lane);

 private:
  std::map<cublasHandle_t, Owned<cusolverDnHandle_t, cusolverDnDestroy>> handles_;
};

}  // namespace sheaf::bench::cuda
