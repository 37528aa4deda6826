#include "buckets.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace sheaf::bench::cuda {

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
    check_cusolver(factor(solvers_.of(lane), lower, n, a, n, bucket.statuses, bucket.count), "potrfBatched");
    check_cusolver(finish(solvers_.of(lane), lower, n, 1, a, n, b, n, bucket.statuses, bucket.count), "potrsBatched");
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

}  // namespace sheaf::bench::cuda
