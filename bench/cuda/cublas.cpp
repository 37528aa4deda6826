// cuBLAS is column-major, so each call asks for c' = b' a', which is the same memory.
#include "cublas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <stdexcept>

namespace sheaf::bench::cuda {
namespace {

/// The size that NVIDIA recommends for its largest cards.
constexpr std::int64_t workspace_bytes = std::int64_t{32} << 20U;

/// A type as cuBLAS names it, and the coefficients in it.
struct Precision {
  cudaDataType data;
  cublasComputeType_t compute;
  const void* one;
  const void* zero;
};

template <class T, int Value>
constexpr T constant = Value;

Precision precision_of(DataType type) {
  if (type == DataType::f32) return {CUDA_R_32F, CUBLAS_COMPUTE_32F, &constant<float, 1>, &constant<float, 0>};
  return {CUDA_R_64F, CUBLAS_COMPUTE_64F, &constant<double, 1>, &constant<double, 0>};
}

void** entry(void* pointer_array, int index) { return static_cast<void**>(pointer_array) + index; }

/// The grouped call takes each argument as a host array with an element for each group.
template <class T>
Call grouped_call_in(std::span<const Bucket> buckets, Addresses arrays) {
  std::vector<int> m;
  std::vector<int> n;
  std::vector<int> k;
  std::vector<int> counts;
  for (const Bucket& bucket : buckets) {
    m.push_back(bucket.shape.m);
    n.push_back(bucket.shape.n);
    k.push_back(bucket.shape.k);
    counts.push_back(bucket.count);
  }
  return [=, p = precision_of(data_type_of<T>), plain = std::vector(buckets.size(), CUBLAS_OP_N),
          ones = std::vector<T>(buckets.size(), 1), zeros = std::vector<T>(buckets.size(), 0)](cublasHandle_t handle) {
    check_cublas(cublasGemmGroupedBatchedEx(handle, plain.data(), plain.data(), n.data(), m.data(), k.data(),
                                            ones.data(), entry(arrays.b, 0), p.data, n.data(), entry(arrays.a, 0),
                                            p.data, k.data(), zeros.data(), entry(arrays.c, 0), p.data, n.data(),
                                            static_cast<int>(counts.size()), counts.data(), p.compute),
                 "cublasGemmGroupedBatchedEx");
  };
}

using Graph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

Graph capture(cudaStream_t stream, const std::function<void()>& issue) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  std::exception_ptr failure;
  try {
    issue();
  } catch (const std::exception&) {
    failure = std::current_exception();  // The stream is of no use until its capture has ended.
  }
  cudaGraph_t recorded = nullptr;
  check(cudaStreamEndCapture(stream, &recorded), "cudaStreamEndCapture");
  const Owned<cudaGraph_t, cudaGraphDestroy> owner(recorded);
  if (failure) std::rethrow_exception(failure);
  cudaGraphExec_t graph = nullptr;
  check(cudaGraphInstantiate(&graph, recorded, 0), "cudaGraphInstantiate");
  return Graph(graph);
}

}  // namespace

void check_cublas(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(fmt::format("{} failed: {}", call, cublasGetStatusString(status)));
  }
}

std::string cublas_version() {
  return version_text([](libraryPropertyType which, int* value) {
    check_cublas(cublasGetProperty(which, value), "cublasGetProperty");
  });
}

Call single_call(DataType type, Shape shape, Addresses matrices) {
  return [=, p = precision_of(type)](cublasHandle_t handle) {
    const auto [m, n, k] = shape;
    check_cublas(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, p.one, matrices.b, p.data, n, matrices.a,
                              p.data, k, p.zero, matrices.c, p.data, n, p.compute, CUBLAS_GEMM_DEFAULT),
                 "cublasGemmEx");
  };
}

Call strided_call(DataType type, Shape shape, int count, Addresses matrices) {
  return [=, p = precision_of(type)](cublasHandle_t handle) {
    const auto [m, n, k] = shape;
    check_cublas(cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, p.one, matrices.b, p.data, n,
                                            k * n, matrices.a, p.data, k, m * k, p.zero, matrices.c, p.data, n, m * n,
                                            count, p.compute, CUBLAS_GEMM_DEFAULT),
                 "cublasGemmStridedBatchedEx");
  };
}

Call batched_call(DataType type, Bucket bucket, Addresses pointer_arrays) {
  return [=, p = precision_of(type)](cublasHandle_t handle) {
    const auto [m, n, k] = bucket.shape;
    const auto [a, b, c] = pointer_arrays;
    check_cublas(cublasGemmBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, p.one, entry(b, bucket.first), p.data,
                                     n, entry(a, bucket.first), p.data, k, p.zero, entry(c, bucket.first), p.data, n,
                                     bucket.count, p.compute, CUBLAS_GEMM_DEFAULT),
                 "cublasGemmBatchedEx");
  };
}

Call grouped_call(DataType type, std::span<const Bucket> buckets, Addresses pointer_arrays) {
  return type == DataType::f32 ? grouped_call_in<float>(buckets, pointer_arrays)
                               : grouped_call_in<double>(buckets, pointer_arrays);
}

Lanes::Lanes(const Backend& backend, std::size_t count) : lanes_(count) {
  for (Lane& lane : lanes_) {
    lane.stream = make_stream();
    lane.workspace = backend.allocate(DataType::u8, workspace_bytes);
    cublasHandle_t handle = nullptr;
    check_cublas(cublasCreate(&handle), "cublasCreate");
    lane.handle.reset(handle);
    // Setting the stream forgets the workspace, so it comes first.
    check_cublas(cublasSetStream(handle, lane.stream.get()), "cublasSetStream");
    check_cublas(cublasSetWorkspace(handle, pointer_to(lane.workspace), workspace_bytes), "cublasSetWorkspace");
  }
}

void Lanes::issue(const Calls& calls, std::size_t width) const {
  for (std::size_t i = 0; i < calls.size(); ++i) calls[i](lanes_[i % width].handle.get());
}

void Lanes::wait(std::size_t width) const {
  for (const Lane& lane : std::span(lanes_).first(width)) {
    check(cudaStreamSynchronize(lane.stream.get()), "cudaStreamSynchronize");
  }
}

void Lanes::run(const Calls& calls, std::size_t width) const {
  issue(calls, width);
  wait(std::min(width, calls.size()));
}

std::function<void()> Lanes::record(const Calls& calls) const {
  run(calls, size());  // cuBLAS loads its kernels at their first use, which a capture should not see.
  const auto graphs = std::make_shared<std::vector<Graph>>();
  for (std::size_t lane = 0; lane < std::min(size(), calls.size()); ++lane) {
    graphs->push_back(capture(lanes_[lane].stream.get(), [&] {
      for (std::size_t i = lane; i < calls.size(); i += size()) calls[i](lanes_[lane].handle.get());
    }));
  }
  return [this, graphs] {
    for (std::size_t lane = 0; lane < graphs->size(); ++lane) {
      check(cudaGraphLaunch((*graphs)[lane].get(), lanes_[lane].stream.get()), "cudaGraphLaunch");
    }
    wait(graphs->size());
  };
}

}  // namespace sheaf::bench::cuda
