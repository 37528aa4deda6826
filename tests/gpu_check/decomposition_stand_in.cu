// The batched decompositions of cuSOLVER and cuBLAS that sheaf-bench-cuda calls, for the emulated runtime. They are
// plain loops for square matrices of full rank, and run in stream order. With SHEAF_STAND_IN_FAULT=wrong, gesvdj
// stops after two sweeps, and with `unsupported`, XsyevBatched refuses.
#include <cusolverDn.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "stand_in.hpp"

namespace {

using Column = std::vector<double>;
using Columns = std::vector<Column>;

double dot(const Column& x, const Column& y) { return std::inner_product(x.begin(), x.end(), y.begin(), 0.0); }

void rotate(Column& x, Column& y, double angle) {
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double old = x[i];
    x[i] = cosine * old + sine * y[i];
    y[i] = cosine * y[i] - sine * old;
  }
}

/// One-sided Jacobi. Each rotation puts the longer column first, so a's columns end as those of `u s`, in order.
Columns orthogonalise(Columns& a, int sweeps) {
  Columns v(a.size(), Column(a.size()));
  for (std::size_t j = 0; j < a.size(); ++j) v[j][j] = 1;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (std::size_t p = 0; p < a.size(); ++p) {
      for (std::size_t q = p + 1; q < a.size(); ++q) {
        const double angle = std::atan2(2 * dot(a[p], a[q]), dot(a[p], a[p]) - dot(a[q], a[q])) / 2;
        rotate(a[p], a[q], angle);
        rotate(v[p], v[q], angle);
      }
    }
  }
  return v;
}

enum class Driver : std::uint8_t { svd, eigh, qr };

/// Column-major matrices: one after another in `a`, or for a QR, those that `pointers` lists.
template <class T>
struct Stack {
  Driver driver;
  int n;
  int count;
  T* a = nullptr;
  T* values = nullptr;
  T* u = nullptr;
  T* v = nullptr;
  T* const* pointers = nullptr;
  int sweeps = 12;

  [[nodiscard]] Columns read(const T* matrix) const {
    Columns columns;
    for (int j = 0; j < n; ++j) columns.emplace_back(matrix + j * n, matrix + (j + 1) * n);
    return columns;
  }

  void write(const Column& column, double divisor, T* to) const {
    for (int i = 0; i < n; ++i) to[i] = static_cast<T>(column[i] / divisor);
  }

  void svd(int item) const {
    Columns columns = read(a + item * n * n);
    const Columns right = orthogonalise(columns, sweeps);
    std::fill_n(a + item * n * n, n * n, 0);  // The manual says that it is destroyed.
    for (int j = 0, at = item * n; j < n; ++j, ++at) {
      const double length = std::sqrt(dot(columns[j], columns[j]));
      values[at] = static_cast<T>(length);
      write(columns[j], length, u + at * n);
      write(right[j], 1, v + at * n);
    }
  }

  /// Shifted by its norm, the matrix has no positive eigenvalue, so those ascend as its singular values descend.
  void eigh(int item) const {
    T* matrix = a + item * n * n;
    const double shift = std::sqrt(std::inner_product(matrix, matrix + n * n, matrix, 0.0));
    Columns columns = read(matrix);
    for (int j = 0; j < n; ++j) columns[j][j] -= shift;
    const Columns vectors = orthogonalise(columns, sweeps);
    for (int j = 0; j < n; ++j) {
      values[item * n + j] = static_cast<T>(shift - std::sqrt(dot(columns[j], columns[j])));
      write(vectors[j], 1, matrix + j * n);
    }
  }

  /// By Gram and Schmidt. What lies below the diagonal stays, where cuBLAS would leave its reflectors.
  void qr(int item) const {
    T* r = pointers[item];
    Columns columns = read(r);
    for (int i = 0; i < n; ++i) {
      const double square = dot(columns[i], columns[i]);
      for (int j = n - 1; j >= i; --j) {
        const double share = dot(columns[i], columns[j]) / square;
        r[i + j * n] = static_cast<T>(share * std::sqrt(square));
        for (int p = 0; p < n; ++p) columns[j][p] -= share * columns[i][p];
      }
    }
  }
};

template <class T>
__global__ void decompose_all(Stack<T> stack) {
  for (int i = 0; i < stack.count; ++i)
    stack.driver == Driver::svd ? stack.svd(i) : stack.driver == Driver::eigh ? stack.eigh(i) : stack.qr(i);
}

/// `arrays` are those that must be on the device.
template <class T>
bool start(Stack<T> stack, std::initializer_list<const void*> arrays, cudaStream_t stream) {
  void* arguments[] = {&stack};
  return std::ranges::all_of(arrays, stand_in::is_on_device) &&
         cudaLaunchKernel(decompose_all<T>, dim3(1), dim3(1), arguments, 0, stream) == cudaSuccess;
}

/// `known` says that the other arguments are ones that the stand-in has.
template <class T>
cusolverStatus_t submit(cusolverDnHandle_t handle, bool known, const Stack<T>& stack, const void* work,
                        const int* statuses) {
  cudaStream_t stream = nullptr;
  cusolverDnGetStream(handle, &stream);
  return known && start(stack, {stack.a, stack.values, work, statuses}, stream) ? CUSOLVER_STATUS_SUCCESS
                                                                                : CUSOLVER_STATUS_INVALID_VALUE;
}

bool wants_lower_with_vectors(cusolverEigMode_t job, cublasFillMode_t fill) {
  return job == CUSOLVER_EIG_MODE_VECTOR && fill == CUBLAS_FILL_MODE_LOWER;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-non-const-parameter, bugprone-macro-parentheses): NVIDIA's declarations.
#define SHEAF_DEFINE_OPTIONS(NAME, Options)                    \
  struct Options {};                                           \
  cusolverStatus_t cusolverDnCreate##NAME(Options** options) { \
    *options = new Options;                                    \
    return CUSOLVER_STATUS_SUCCESS;                            \
  }                                                            \
  cusolverStatus_t cusolverDnDestroy##NAME(Options* options) { \
    delete options;                                            \
    return CUSOLVER_STATUS_SUCCESS;                            \
  }

SHEAF_DEFINE_OPTIONS(GesvdjInfo, gesvdjInfo)
SHEAF_DEFINE_OPTIONS(SyevjInfo, syevjInfo)
SHEAF_DEFINE_OPTIONS(Params, cusolverDnParams)

#define SHEAF_DEFINE_DRIVERS(LETTER, T)                                                                                \
  cusolverStatus_t cusolverDn##LETTER##gesvdjBatched_bufferSize(cusolverDnHandle_t, cusolverEigMode_t, int, int n,     \
                                                                const T*, int, const T*, const T*, int, const T*, int, \
                                                                int* length, gesvdjInfo_t, int count) {                \
    *length = n * count;                                                                                               \
    return CUSOLVER_STATUS_SUCCESS;                                                                                    \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##LETTER##gesvdjBatched(cusolverDnHandle_t handle, cusolverEigMode_t job, int m, int n,   \
                                                     T* a, int lda, T* s, T* u, int ldu, T* v, int ldv, T* work,       \
                                                     int length, int* statuses, gesvdjInfo_t, int count) {             \
    Stack<T> stack{Driver::svd, n, count, a, s, u, v};                                                                 \
    if (stand_in::fault_is("wrong")) stack.sweeps = 2;                                                                 \
    const bool packed = m == n && lda == n && ldu == n && ldv == n;                                                    \
    return submit(handle, job == CUSOLVER_EIG_MODE_VECTOR && packed && n <= 32 && length >= n * count, stack, work,    \
                  statuses);                                                                                           \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##LETTER##syevjBatched_bufferSize(cusolverDnHandle_t, cusolverEigMode_t,                  \
                                                               cublasFillMode_t, int n, const T*, int, const T*,       \
                                                               int* length, syevjInfo_t, int count) {                  \
    *length = n * count;                                                                                               \
    return CUSOLVER_STATUS_SUCCESS;                                                                                    \
  }                                                                                                                    \
  cusolverStatus_t cusolverDn##LETTER##syevjBatched(cusolverDnHandle_t handle, cusolverEigMode_t job,                  \
                                                    cublasFillMode_t fill, int n, T* a, int lda, T* w, T* work,        \
                                                    int length, int* statuses, syevjInfo_t, int count) {               \
    return submit<T>(handle, wants_lower_with_vectors(job, fill) && lda == n && length >= n * count,                   \
                     {Driver::eigh, n, count, a, w}, work, statuses);                                                  \
  }                                                                                                                    \
  cublasStatus_t cublas##LETTER##geqrfBatched(cublasHandle_t handle, int m, int n, T* const a[], int lda,              \
                                              T* const tau[], int* status, int count) {                                \
    cudaStream_t stream = nullptr;                                                                                     \
    cublasGetStream(handle, &stream);                                                                                  \
    *status = 0;                                                                                                       \
    const Stack<T> stack{.driver = Driver::qr, .n = n, .count = count, .pointers = a};                                 \
    return m == n && lda == n && start(stack, {a, tau}, stream) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE; \
  }

SHEAF_DEFINE_DRIVERS(S, float)
SHEAF_DEFINE_DRIVERS(D, double)

#if CUSOLVER_VERSION >= 11701
cusolverStatus_t cusolverDnXsyevBatched_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                                                   cublasFillMode_t, std::int64_t n, cudaDataType, const void*,
                                                   std::int64_t, cudaDataType, const void*, cudaDataType,
                                                   std::size_t* device_bytes, std::size_t* host_bytes,
                                                   std::int64_t count) {
  *device_bytes = n * count;
  *host_bytes = 0;
  return stand_in::fault_is("unsupported") ? CUSOLVER_STATUS_NOT_SUPPORTED : CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXsyevBatched(cusolverDnHandle_t handle, cusolverDnParams_t, cusolverEigMode_t job,
                                        cublasFillMode_t fill, std::int64_t n, cudaDataType a_type, void* a,
                                        std::int64_t lda, cudaDataType w_type, void* w, cudaDataType type, void* work,
                                        std::size_t device_bytes, void*, std::size_t, int* statuses,
                                        std::int64_t count) {
  const bool known = wants_lower_with_vectors(job, fill) && lda == n && a_type == type && w_type == type &&
                     std::cmp_greater_equal(device_bytes, n * count);
  const auto submit_in = [&]<class T>(T* matrices) {
    return submit<T>(handle, known,
                     {Driver::eigh, static_cast<int>(n), static_cast<int>(count), matrices, static_cast<T*>(w)}, work,
                     statuses);
  };
  return type == CUDA_R_32F ? submit_in(static_cast<float*>(a)) : submit_in(static_cast<double*>(a));
}
#endif
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// readability-non-const-parameter, bugprone-macro-parentheses)
