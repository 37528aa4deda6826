// The batched factorisations and solves of cuBLAS and cuSOLVER that sheaf-bench-cuda calls, for the emulated runtime.
// They run Sheaf's reference loops in stream order. With SHEAF_STAND_IN_FAULT=wrong, getrs ignores its pivots.
#include <cusolverDn.h>

#include <algorithm>
#include <cstdint>

#include "sheaf/plugin/helpers/solvers/reference.hpp"
#include "stand_in.hpp"

namespace {

namespace reference = sheaf::plugin::reference;

enum class Routine : std::uint8_t { potrf, potrs, getrf, getrs, trsm };

/// Column-major matrices, each with one right-hand side.
template <class T>
struct Systems {
  Routine routine;
  int n;
  int count;
  const T* const* a;
  int lda;
  T* const* b = nullptr;
  int* pivots = nullptr;    ///< They count from 1.
  int* statuses = nullptr;  ///< One for each matrix that is factored.

  void factor(int i) const {
    const sheaf::plugin::HostMatrix<T> matrix{const_cast<T*>(a[i]), n, n, 1, lda};
    const auto set_pivot = [&](std::int64_t k, std::int64_t row) { pivots[i * n + k] = static_cast<int>(row + 1); };
    const auto failure = routine == Routine::potrf ? reference::cholesky(matrix) : reference::lu(matrix, set_pivot);
    statuses[i] = failure ? static_cast<int>(failure->detail + 1) : 0;
  }

  void solve(int i) const {
    const sheaf::plugin::InputMatrix<T> matrix{{a[i], n, n, 1, lda}};
    const sheaf::plugin::HostMatrix<T> side{b[i], n, 1, 1, n};
    for (int k = 0; k < n && pivots != nullptr; ++k) reference::swap_rows(side, k, pivots[i * n + k] - 1);
    reference::substitute(matrix, side, {false, true, routine == Routine::getrs});
    if (routine != Routine::trsm) reference::substitute(matrix, side, {routine == Routine::potrs, false, false});
  }
};

template <class T>
__global__ void run_all(Systems<T> systems) {
  for (int i = 0; i < systems.count; ++i) systems.b == nullptr ? systems.factor(i) : systems.solve(i);
}

template <class T>
bool start(Systems<T> systems, cudaStream_t stream) {
  const auto is_placed = [](const void* array) { return array == nullptr || stand_in::is_on_device(array); };
  void* arguments[] = {&systems};
  return systems.lda >= std::max(systems.n, 1) && is_placed(systems.a) && is_placed(systems.b) &&
         is_placed(systems.pivots) && is_placed(systems.statuses) &&
         cudaLaunchKernel(run_all<T>, dim3(1), dim3(1), arguments, 0, stream) == cudaSuccess;
}

/// `known` says that the other arguments are ones that the stand-in has.
template <class T>
cublasStatus_t submit(cublasHandle_t handle, bool known, const Systems<T>& systems) {
  cudaStream_t stream = nullptr;
  cublasGetStream(handle, &stream);
  return known && start(systems, stream) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-non-const-parameter, bugprone-macro-parentheses): NVIDIA's declarations.
struct cusolverDnContext {
  cudaStream_t stream = nullptr;

  template <class T>
  [[nodiscard]] cusolverStatus_t submit(bool known, const Systems<T>& systems) const {
    return known && start(systems, stream) ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
  }
};

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnGetStream(cusolverDnHandle_t handle, cudaStream_t* stream) {
  *stream = handle->stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverGetProperty(libraryPropertyType, int* value) {
  *value = 0;
  return CUSOLVER_STATUS_SUCCESS;
}

#define SHEAF_DEFINE_ROUTINES(LETTER, T)                                                                             \
  cusolverStatus_t cusolverDn##LETTER##potrfBatched(cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T* a[], \
                                                    int lda, int* statuses, int count) {                             \
    return handle->submit<T>(fill == CUBLAS_FILL_MODE_LOWER,                                                         \
                             {Routine::potrf, n, count, a, lda, nullptr, nullptr, statuses});                        \
  }                                                                                                                  \
  cusolverStatus_t cusolverDn##LETTER##potrsBatched(cusolverDnHandle_t handle, cublasFillMode_t fill, int n,         \
                                                    int sides, T* a[], int lda, T* b[], int ldb, int* status,        \
                                                    int count) {                                                     \
    return handle->submit<T>(fill == CUBLAS_FILL_MODE_LOWER && sides == 1 && ldb >= n,                               \
                             {Routine::potrs, n, count, a, lda, b, nullptr, status});                                \
  }                                                                                                                  \
  cublasStatus_t cublas##LETTER##getrfBatched(cublasHandle_t handle, int n, T* const a[], int lda, int* pivots,      \
                                              int* statuses, int count) {                                            \
    return submit<T>(handle, pivots != nullptr, {Routine::getrf, n, count, a, lda, nullptr, pivots, statuses});      \
  }                                                                                                                  \
  cublasStatus_t cublas##LETTER##getrsBatched(cublasHandle_t handle, cublasOperation_t op, int n, int sides,         \
                                              const T* const a[], int lda, const int* pivots, T* const b[], int ldb, \
                                              int* status, int count) {                                              \
    *status = 0;                                                                                                     \
    int* swaps = stand_in::fault_is("wrong") ? nullptr : const_cast<int*>(pivots);                                   \
    return submit<T>(handle, op == CUBLAS_OP_N && sides == 1 && ldb >= n,                                            \
                     {Routine::getrs, n, count, a, lda, b, swaps});                                                  \
  }                                                                                                                  \
  cublasStatus_t cublas##LETTER##trsmBatched(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,    \
                                             cublasOperation_t op, cublasDiagType_t diagonal, int n, int sides,      \
                                             const T* alpha, const T* const a[], int lda, T* const b[], int ldb,     \
                                             int count) {                                                            \
    const bool plain = side == CUBLAS_SIDE_LEFT && fill == CUBLAS_FILL_MODE_LOWER && op == CUBLAS_OP_N &&            \
                       diagonal == CUBLAS_DIAG_NON_UNIT;                                                             \
    return submit<T>(handle, plain && sides == 1 && *alpha == 1 && ldb >= n, {Routine::trsm, n, count, a, lda, b});  \
  }

SHEAF_DEFINE_ROUTINES(S, float)
SHEAF_DEFINE_ROUTINES(D, double)
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-non-const-parameter, bugprone-macro-parentheses)
