// The few calls of cuBLAS that sheaf-bench-cuda makes, for the emulated runtime. They refuse what
// the manual forbids, and run in stream order. SHEAF_STAND_IN_FAULT makes the grouped call `wrong`, `unsupported`
// or `stuck`.
#include <cublas_v2.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "stand_in.hpp"

using stand_in::fault_is;
using stand_in::is_on_device;

namespace {

/// Column-major matrices: `stride` elements apart from `start` on, or else those that `pointers` lists.
struct Matrices {
  const void* start = nullptr;
  const void* const* pointers = nullptr;
  std::int64_t stride = 0;
  int leading = 0;

  template <class T>
  [[nodiscard]] T* at(int index) const {
    if (pointers != nullptr) return static_cast<T*>(const_cast<void*>(pointers[index]));
    return static_cast<T*>(const_cast<void*>(start)) + index * stride;
  }
};

struct Job {
  int m = 0;
  int n = 0;
  int k = 0;
  Matrices a;
  Matrices b;
  Matrices c;
  int count = 1;
  bool doubles = false;
  double alpha = 0;
  double beta = 0;
};

template <class T>
void multiply(const Job& job, const T* a, const T* b, T* c) {
  for (int j = 0; j < job.n; ++j) {
    for (int i = 0; i < job.m; ++i) {
      double sum = 0;
      for (int p = 0; p < job.k; ++p) sum += a[i + p * job.a.leading] * b[p + j * job.b.leading];
      T& result = c[i + j * job.c.leading];
      result = static_cast<T>(job.alpha * sum + (job.beta == 0 ? 0 : job.beta * result));
    }
  }
}

template <class T>
__global__ void multiply_all(Job job) {
  for (int i = 0; i < job.count; ++i) multiply(job, job.a.at<T>(i), job.b.at<T>(i), job.c.at<T>(i));
}

cudaError_t launch(Job job, cudaStream_t stream) {
  void* arguments[] = {&job};
  return cudaLaunchKernel(job.doubles ? multiply_all<double> : multiply_all<float>, dim3(1), dim3(1), arguments, 0,
                          stream);
}

bool is_valid(const Matrices& matrices, int rows) {
  return matrices.leading >= std::max(rows, 1) &&
         is_on_device(matrices.pointers != nullptr ? matrices.pointers : matrices.start);
}

struct Settings {
  cublasOperation_t transposes[2];
  cudaDataType types[3];
  cublasComputeType_t compute;
  const void* alpha;
  const void* beta;
  int index = 0;  ///< Of the coefficients.
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): NVIDIA's names.
struct cublasContext {
  cudaStream_t stream = nullptr;

  [[nodiscard]] cublasStatus_t submit(Job job, const Settings& settings) const {
    job.doubles = settings.compute == CUBLAS_COMPUTE_64F;
    if (std::ranges::count(settings.types, job.doubles ? CUDA_R_64F : CUDA_R_32F) != 3 ||
        std::ranges::count(settings.transposes, CUBLAS_OP_N) != 2) {
      return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    if (std::min({job.m, job.n, job.k, job.count}) < 0 || !is_valid(job.a, job.m) || !is_valid(job.b, job.k) ||
        !is_valid(job.c, job.m)) {
      return CUBLAS_STATUS_INVALID_VALUE;
    }
    const auto read = [&](const void* values) -> double {
      return job.doubles ? static_cast<const double*>(values)[settings.index]
                         : static_cast<const float*>(values)[settings.index];
    };
    job.alpha = read(settings.alpha);
    job.beta = read(settings.beta);
    return launch(job, stream) == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
  }
};

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  *stream = handle->stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t, void* workspace, std::size_t) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0;
  return aligned && is_on_device(workspace) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasGetProperty(libraryPropertyType, int* value) {
  *value = 0;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_NOT_SUPPORTED ? "the stand-in does not support it" : "the stand-in refused it";
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                          int n, int k, const void* alpha, const void* a, cudaDataType a_type, int lda,
                                          long long a_stride, const void* b, cudaDataType b_type, int ldb,
                                          long long b_stride, const void* beta, void* c, cudaDataType c_type, int ldc,
                                          long long c_stride, int count, cublasComputeType_t compute,
                                          cublasGemmAlgo_t) {
  return handle->submit(
      {m, n, k, {a, nullptr, a_stride, lda}, {b, nullptr, b_stride, ldb}, {c, nullptr, c_stride, ldc}, count},
      {{op_a, op_b}, {a_type, b_type, c_type}, compute, alpha, beta});
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c,
                                    c_type, ldc, 0, 1, compute, algorithm);
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                                   int k, const void* alpha, const void* const a[], cudaDataType a_type, int lda,
                                   const void* const b[], cudaDataType b_type, int ldb, const void* beta,
                                   void* const c[], cudaDataType c_type, int ldc, int count,
                                   cublasComputeType_t compute, cublasGemmAlgo_t) {
  return handle->submit({m, n, k, {nullptr, a, 0, lda}, {nullptr, b, 0, ldb}, {nullptr, c, 0, ldc}, count},
                        {{op_a, op_b}, {a_type, b_type, c_type}, compute, alpha, beta});
}

cublasStatus_t cublasGemmGroupedBatchedEx(cublasHandle_t handle, const cublasOperation_t op_a[],
                                          const cublasOperation_t op_b[], const int m[], const int n[], const int k[],
                                          const void* alphas, const void* const a[], cudaDataType a_type,
                                          const int lda[], const void* const b[], cudaDataType b_type, const int ldb[],
                                          const void* betas, void* const c[], cudaDataType c_type, const int ldc[],
                                          int groups, const int counts[], cublasComputeType_t compute) {
  if (fault_is("unsupported")) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (fault_is("stuck")) pause();
  if (fault_is("wrong")) --groups;
  for (int g = 0, first = 0; g < groups; first += counts[g++]) {
    const cublasStatus_t status =
        handle->submit({m[g],
                        n[g],
                        k[g],
                        {nullptr, a + first, 0, lda[g]},
                        {nullptr, b + first, 0, ldb[g]},
                        {nullptr, c + first, 0, ldc[g]},
                        counts[g]},
                       {{op_a[g], op_b[g]}, {a_type, b_type, c_type}, compute, alphas, betas, g});
    if (status != CUBLAS_STATUS_SUCCESS) return status;
  }
  return CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
