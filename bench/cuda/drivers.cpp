// A matrix that does not converge is not reported here: its residual shows it.
#include "drivers.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace sheaf::bench::cuda {
namespace {

constexpr cusolverEigMode_t with_vectors = CUSOLVER_EIG_MODE_VECTOR;
constexpr cublasFillMode_t lower_half = CUBLAS_FILL_MODE_LOWER;

/// The matrices of one size. `a` is the copy that may be overwritten.
template <class T>
struct Stack : PerOperand<T*> {
  int n = 0;
  int count = 0;
  DataBuffer statuses{};

  [[nodiscard]] int* status() const { return static_cast<int*>(pointer_to(statuses)); }
};

/// What a call needs to prepare itself.
struct Site {
  Backend backend;
  SolverHandles* solvers;
  cusolverDnHandle_t sizer;  ///< Answers for the sizes of workspaces.

  [[nodiscard]] DataBuffer workspace(std::size_t bytes) const {
    return backend.allocate(DataType::u8, std::max<std::int64_t>(static_cast<std::int64_t>(bytes), 1));
  }
};

/// A routine's default options. Each call has its own, since cuSOLVER may write to them.
template <class Options>
std::shared_ptr<Options> default_options(cusolverStatus_t (*create)(Options**), cusolverStatus_t (*destroy)(Options*)) {
  Options* options = nullptr;
  check_cusolver(create(&options), "creating cuSOLVER's options");
  return {options, destroy};
}

template <class T>
Call gesvdj_call(const Site& site, const Stack<T>& x) {
  const auto options = default_options(cusolverDnCreateGesvdjInfo, cusolverDnDestroyGesvdjInfo);
  const auto size = either<T>(cusolverDnSgesvdjBatched_bufferSize, cusolverDnDgesvdjBatched_bufferSize);
  const auto run = either<T>(cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched);
  const int n = x.n;
  int length = 0;
  check_cusolver(
      size(site.sizer, with_vectors, n, n, x.a, n, x.values, x.left, n, x.right, n, &length, options.get(), x.count),
      "gesvdjBatched_bufferSize");
  return [=, work = site.workspace(length * sizeof(T))](cublasHandle_t lane) {
    check_cusolver(run(site.solvers->of(lane), with_vectors, n, n, x.a, n, x.values, x.left, n, x.right, n,
                       static_cast<T*>(pointer_to(work)), length, x.status(), options.get(), x.count),
                   "gesvdjBatched");
  };
}

template <class T>
Call syevj_call(const Site& site, const Stack<T>& x) {
  const auto options = default_options(cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo);
  const auto size = either<T>(cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize);
  const auto run = either<T>(cusolverDnSsyevjBatched, cusolverDnDsyevjBatched);
  int length = 0;
  check_cusolver(size(site.sizer, with_vectors, lower_half, x.n, x.a, x.n, x.values, &length, options.get(), x.count),
                 "syevjBatched_bufferSize");
  return [=, work = site.workspace(length * sizeof(T))](cublasHandle_t lane) {
    check_cusolver(run(site.solvers->of(lane), with_vectors, lower_half, x.n, x.a, x.n, x.values,
                       static_cast<T*>(pointer_to(work)), length, x.status(), options.get(), x.count),
                   "syevjBatched");
  };
}

#if CUSOLVER_VERSION >= 11701
template <class T>
Call xsyev_call(const Site& site, const Stack<T>& x) {
  const auto options = default_options(cusolverDnCreateParams, cusolverDnDestroyParams);
  const cudaDataType type = either<T>(CUDA_R_32F, CUDA_R_64F);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check_cusolver(cusolverDnXsyevBatched_bufferSize(site.sizer, options.get(), with_vectors, lower_half, x.n, type, x.a,
                                                   x.n, type, x.values, type, &device_bytes, &host_bytes, x.count),
                 "XsyevBatched_bufferSize");
  return [=, device = site.workspace(device_bytes), host = std::vector<char>(host_bytes)](cublasHandle_t lane) mutable {
    check_cusolver(cusolverDnXsyevBatched(site.solvers->of(lane), options.get(), with_vectors, lower_half, x.n, type,
                                          x.a, x.n, type, x.values, type, pointer_to(device), device_bytes, host.data(),
                                          host_bytes, x.status(), x.count),
                   "XsyevBatched");
  };
}
#endif

/// An array on the device, of `count` addresses that are `stride` elements apart.
template <class T>
DataBuffer spaced_pointers(const Backend& backend, const T* first, int stride, int count) {
  std::vector<std::uint64_t> pointers(count);
  for (int i = 0; i < count; ++i) pointers[i] = reinterpret_cast<std::uint64_t>(first + i * stride);
  DataBuffer array = backend.upload(pointers);
  array.flush();
  return array;
}

/// The reflectors' factors go to `values`.
template <class T>
Call geqrf_call(const Site& site, const Stack<T>& x) {
  return [n = x.n, count = x.count, a = spaced_pointers(site.backend, x.a, x.n * x.n, x.count),
          tau = spaced_pointers(site.backend, x.values, x.n, x.count)](cublasHandle_t lane) {
    const auto run = either<T>(cublasSgeqrfBatched, cublasDgeqrfBatched);
    int status = 0;  // This one is on the host.
    check_cublas(run(lane, n, n, static_cast<T**>(pointer_to(a)), n, static_cast<T**>(pointer_to(tau)), &status, count),
                 "geqrfBatched");
  };
}

template <class T>
std::vector<Stack<T>> stacks_of(const Backend& backend, const Problems& problems,
                                const PerOperand<DataBuffer>& buffers) {
  std::vector<Stack<T>> stacks;
  for (auto first = problems.items.begin(); first != problems.items.end(); first += stacks.back().count) {
    const auto count = std::ranges::count(problems.items, first->n, &Problem::n);
    const auto at = [](const DataBuffer& buffer, std::int64_t index) {
      return static_cast<T*>(pointer_to(buffer, index));
    };
    const std::int64_t matrix = first->a - problems.a.data();
    stacks.push_back({{.a = at(buffers.a, matrix),
                       .left = at(buffers.left, matrix),
                       .values = at(buffers.values, first->values - problems.values.data()),
                       .right = at(buffers.right, matrix)},
                      first->n,
                      static_cast<int>(count),
                      backend.allocate(DataType::i32, count)});
  }
  return stacks;
}

template <class T>
std::vector<Driver> drivers_in(const Backend& backend, const Problems& problems, PerOperand<DataBuffer> buffers) {
  const auto driver = [&](const char* name, const DataBuffer& overwritten, auto make_call) {
    buffers.a = overwritten;
    return Driver{name, overwritten, [=, &problems](SolverHandles& solvers, const Lanes& lanes) {
                    const Site site{backend, &solvers, solvers.of(lanes.first())};
                    Calls calls;
                    for (const Stack<T>& x : stacks_of<T>(backend, problems, buffers))
                      calls.push_back(make_call(site, x));
                    return calls;
                  }};
  };
  if (problems.kind == Decomposition::svd) return {driver("gesvdjBatched", buffers.a.dup(), gesvdj_call<T>)};
  if (problems.kind != Decomposition::eigh) return {driver("geqrfBatched", buffers.right, geqrf_call<T>)};
  std::vector drivers{driver("syevjBatched", buffers.left, syevj_call<T>)};
#if CUSOLVER_VERSION >= 11701
  drivers.push_back(driver("XsyevBatched", buffers.left, xsyev_call<T>));
#endif
  return drivers;
}

}  // namespace

std::vector<Driver> drivers_for(const Backend& backend, const Problems& problems,
                                const PerOperand<DataBuffer>& buffers) {
  return buffers.a.type() == DataType::f32 ? drivers_in<float>(backend, problems, buffers)
                                           : drivers_in<double>(backend, problems, buffers);
}

}  // namespace sheaf::bench::cuda
