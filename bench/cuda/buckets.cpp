#include "buckets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace sheaf::bench::cuda {
namespace {

void check_cusolver(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw std::runtime_error(fmt::format("{} failed with status {}", call, static_cast<int>(status)));
}

/// Of two functions, the one for T.
template <class T>
auto either(auto in_f32, auto in_f64) {
  if constexpr (std::is_same_v<T, float>) {
    return in_f32;
  } else {
    return in_f64;
  }
}

}  // namespace

std::string cusolver_version() {
  return version_text([](libraryPropertyType which, int* value) {
    check_cusolver(cusolverGetProperty(which, value), "cusolverGetProperty");
  });
}

struct Buckets::SameSize {
  int size;
  int count;
  void* matrices;
  void* vectors;
  int* pivots;
  int* statuses;
};

Buckets::Buckets(const Systems& systems) : solver_(systems.solver) {
  std::vector<Systems::Place> sorted = systems.places;
  std::ranges::stable_sort(sorted, std::greater(), &Systems::Place::size);
  const auto upload_pointers = [&](const DataBuffer& buffer, std::int64_t Systems::Place::*offset) {
    std::vector<std::uint64_t> pointers(sorted.size());
    std::ranges::transform(sorted, pointers.begin(), [&, start = buffer.address()](const Systems::Place& place) {
      return start + place.*offset * buffer.element_size();
    });
    return systems.backend.upload(pointers);
  };
  matrices_ = upload_pointers(systems.a, &Systems::Place::matrix);
  vectors_ = upload_pointers(systems.b, &Systems::Place::vector);
  pivots_ = systems.backend.allocate(DataType::i32, systems.b.length());
  statuses_ = systems.backend.allocate(DataType::i32, std::ssize(sorted));
  vectors_.flush();

  const auto in_type = systems.a.type() == DataType::f32 ? &Buckets::solve<float> : &Buckets::solve<double>;
  for (std::int64_t first = 0, first_pivot = 0; first < std::ssize(sorted);) {
    const int size = sorted[first].size;
    const auto count = static_cast<std::size_t>(std::ranges::count(sorted, size, &Systems::Place::size));
    const SameSize bucket{size,
                          static_cast<int>(count),
                          pointer_to(matrices_, first),
                          pointer_to(vectors_, first),
                          static_cast<int*>(pointer_to(pivots_, first_pivot)),
                          static_cast<int*>(pointer_to(statuses_, first))};
    calls_.emplace_back([=, this](cublasHandle_t lane) { (this->*in_type)(bucket, lane); });
    first += bucket.count;
    first_pivot += bucket.count * size;
  }
}

template <class T>
void Buckets::solve(const SameSize& bucket, cublasHandle_t lane) {
  constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  const int n = bucket.size;
  T** a = static_cast<T**>(bucket.matrices);
  T** b = static_cast<T**>(bucket.vectors);
  if (solver_ == Solver::cholesky) {
    const auto factor = either<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched);
    const auto finish = either<T>(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched);
    check_cusolver(factor(solver_for(lane), lower, n, a, n, bucket.statuses, bucket.count), "potrfBatched");
    check_cusolver(finish(solver_for(lane), lower, n, 1, a, n, b, n, bucket.statuses, bucket.count), "potrsBatched");
  } else if (solver_ == Solver::lu) {
    const auto factor = either<T>(cublasSgetrfBatched, cublasDgetrfBatched);
    const auto finish = either<T>(cublasSgetrsBatched, cublasDgetrsBatched);
    int status = 0;  // This one alone is on the host.
    check_cublas(factor(lane, n, a, n, bucket.pivots, bucket.statuses, bucket.count), "getrfBatched");
    check_cublas(finish(lane, CUBLAS_OP_N, n, 1, a, n, bucket.pivots, b, n, &status, bucket.count), "getrsBatched");
  } else {
    const auto trsm = either<T>(cublasStrsmBatched, cublasDtrsmBatched);
    const T one = 1;
    check_cublas(
        trsm(lane, CUBLAS_SIDE_LEFT, lower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, 1, &one, a, n, b, n, bucket.count),
        "trsmBatched");
  }
}

cusolverDnHandle_t Buckets::solver_for(cublasHandle_t lane) {
  auto& solver = solvers_[lane];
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
