#include "cusolver.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace sheaf::bench::cuda {

void check_cusolver(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw std::runtime_error(fmt::format("{} failed with status {}", call, static_cast<int>(status)));
}

std::string cusolver_version() {
  return version_text([](libraryPropertyType which, int* value) {
    check_cusolver(cusolverGetProperty(which, value), "cusolverGetProperty");
  });
}

cusolverDnHandle_t SolverHandles::of(cublasHandle_t lane) {
  auto& solver = handles_[lane];
  if (solver == nullptr) {
    cusolverDnHandle_t handle = nullptr;
    check_cusolver(cusolverDnCreate(&handle), "cusolverDnCreate");
    solver.reset(handle);
    cudaStream_t stream = nullptr;
    check_cublas(cublasGetStream(lane, &stream), "cublasGetStream");
    check_cusolver(cusolverDnSetStream(handle, stream), "cusolverDnSetStream");
  }
  return solver.get();
}

}  // namespace sheaf::bench::cuda
