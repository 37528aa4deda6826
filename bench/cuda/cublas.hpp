// cuBLAS's four gemm calls, for packed row-major matrices in f32 or f64, and the streams that they are issued on.
#pragma once

#include <cublas_v2.h>

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runtime.hpp"

namespace sheaf::bench::cuda {

/// Throws unless the call succeeded.
void check_cublas(cublasStatus_t status, const char* call);

[[nodiscard]] std::string cublas_version();

/// An m x k matrix times a k x n one.
struct Shape {
  int m = 1;
  int n = 1;
  int k = 1;
};

/// Some products of one shape. They are neighbours in a list that is sorted by shape.
struct Bucket {
  Shape shape;
  int first = 0;
  int count = 0;
};

/// Three addresses on the device: of matrices, or of arrays of pointers to them.
struct Addresses {
  void* a = nullptr;
  void* b = nullptr;
  void* c = nullptr;
};

/// Starts some work in the handle's stream, and does not wait.
using Call = std::function<void(cublasHandle_t)>;
using Calls = std::vector<Call>;

// Each of these is `c = a * b` for some products.

[[nodiscard]] Call single_call(DataType type, Shape shape, Addresses matrices);
/// The matrices lie one after another.
[[nodiscard]] Call strided_call(DataType type, Shape shape, int count, Addresses matrices);
[[nodiscard]] Call batched_call(DataType type, Bucket bucket, Addresses pointer_arrays);
[[nodiscard]] Call grouped_call(DataType type, std::span<const Bucket> buckets, Addresses pointer_arrays);

inline constexpr std::size_t lane_count = 8;

/// Streams, each with a cuBLAS handle and a workspace of its own. Calls are dealt to them in turn.
class Lanes {
 public:
  Lanes(const Backend& backend, std::size_t count);

  /// Issues the calls on the first `width` lanes, without waiting.
  void issue(const Calls& calls, std::size_t width) const;
  void wait(std::size_t width) const;

  /// Issues the calls, on no more lanes than there are calls, and waits.
  void run(const Calls& calls, std::size_t width) const;

  /// Records the calls as one CUDA graph for each lane. The result launches those and waits, and borrows the lanes.
  [[nodiscard]] std::function<void()> record(const Calls& calls) const;

  [[nodiscard]] std::size_t size() const { return lanes_.size(); }
  [[nodiscard]] cublasHandle_t first() const { return lanes_.front().handle.get(); }

 private:
  struct Lane {
    Stream stream;
    DataBuffer workspace;
    Owned<cublasHandle_t, cublasDestroy> handle;
  };

  std::vector<Lane> lanes_;
};

}  // namespace sheaf::bench::cuda
