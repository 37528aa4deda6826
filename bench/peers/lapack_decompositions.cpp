// A failure is not reported here: the residuals show it.
#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <span>

#include "peers/decompositions.hpp"

// OpenBLAS has these, and its headers do not. Fortran takes numbers by reference, and the lengths of texts last.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dgesvd_(const char* u_job, const char* vt_job, const int& m, const int& n, double* a, const int& lda, double* s,
             double* u, const int& ldu, double* vt, const int& ldvt, double* work, const int& length, int& info,
             std::size_t = 1, std::size_t = 1);
void dgesdd_(const char* job, const int& m, const int& n, double* a, const int& lda, double* s, double* u,
             const int& ldu, double* vt, const int& ldvt, double* work, const int& length, int* integers, int& info,
             std::size_t = 1);
void dsyev_(const char* job, const char* triangle, const int& n, double* a, const int& lda, double* values,
            double* work, const int& length, int& info, std::size_t = 1, std::size_t = 1);
void dsyevd_(const char* job, const char* triangle, const int& n, double* a, const int& lda, double* values,
             double* work, const int& length, int* integers, const int& integer_count, int& info, std::size_t = 1,
             std::size_t = 1);
void dgeqrf_(const int& m, const int& n, double* a, const int& lda, double* tau, double* work, const int& length,
             int& info);
void dorgqr_(const int& m, const int& n, const int& k, double* a, const int& lda, const double* tau, double* work,
             const int& length, int& info);
void dgeqr2_(const int& m, const int& n, double* a, const int& lda, double* tau, double* work, int& info);
void dorg2r_(const int& m, const int& n, const int& k, double* a, const int& lda, const double* tau, double* work,
             int& info);
void dgels_(const char* transpose, const int& m, const int& n, const int& sides, double* a, const int& lda, double* b,
            const int& ldb, double* work, const int& length, int& info, std::size_t = 1);
void dgelsy_(const int& m, const int& n, const int& sides, double* a, const int& lda, double* b, const int& ldb,
             int* pivots, const double& rcond, int& rank, double* work, const int& length, int& info);
void dgelsd_(const int& m, const int& n, const int& sides, double* a, const int& lda, double* b, const int& ldb,
             double* s, const double& rcond, int& rank, double* work, const int& length, int* integers, int& info);
}
// NOLINTEND(readability-identifier-naming)

namespace sheaf::bench {
namespace {

/// LAPACK's drivers, with more than the workspace that any of them asks for up to a side.
class Drivers {
 public:
  explicit Drivers(int side)
      : length_(10 * side * side + 256 * side + 8192),
        work_(length_),
        a_(static_cast<std::size_t>(side) * side),
        b_(side),
        diagonal_(side),
        integers_(length_) {}

  void gesvd(const Problem& x) {
    dgesvd_("S", "S", x.m, x.n, copy_a(x, a_.data()), x.m, x.values, x.left, x.m, x.right, x.k(), work_.data(), length_,
            info_);
  }

  void gesdd(const Problem& x) {
    dgesdd_("S", x.m, x.n, copy_a(x, a_.data()), x.m, x.values, x.left, x.m, x.right, x.k(), work_.data(), length_,
            integers_.data(), info_);
  }

  void syev(const Problem& x) { dsyev_("V", "L", x.n, copy_a(x, x.left), x.n, x.values, work_.data(), length_, info_); }

  void syevd(const Problem& x) {
    dsyevd_("V", "L", x.n, copy_a(x, x.left), x.n, x.values, work_.data(), length_, integers_.data(), length_, info_);
  }

  void geqrf(const Problem& x) {
    dgeqrf_(x.m, x.n, copy_a(x, x.left), x.m, diagonal_.data(), work_.data(), length_, info_);
    copy_r(x);
    dorgqr_(x.m, x.n, x.n, x.left, x.m, diagonal_.data(), work_.data(), length_, info_);
  }

  void geqr2(const Problem& x) {
    dgeqr2_(x.m, x.n, copy_a(x, x.left), x.m, diagonal_.data(), work_.data(), info_);
    copy_r(x);
    dorg2r_(x.m, x.n, x.n, x.left, x.m, diagonal_.data(), work_.data(), info_);
  }

  void gels(const Problem& x) {
    dgels_("N", x.m, x.n, 1, copy_a(x, a_.data()), x.m, copy_b(x), x.m, work_.data(), length_, info_);
    std::copy_n(b_.data(), x.n, x.values);
  }

  void gelsy(const Problem& x) {
    std::fill_n(integers_.data(), x.n, 0);  // Every column is free to move.
    dgelsy_(x.m, x.n, 1, copy_a(x, a_.data()), x.m, copy_b(x), x.m, integers_.data(), rcond(x), rank_, work_.data(),
            length_, info_);
    std::copy_n(b_.data(), x.n, x.values);
  }

  void gelsd(const Problem& x) {
    dgelsd_(x.m, x.n, 1, copy_a(x, a_.data()), x.m, copy_b(x), x.m, diagonal_.data(), rcond(x), rank_, work_.data(),
            length_, integers_.data(), info_);
    std::copy_n(b_.data(), x.n, x.values);
  }

 private:
  static double rcond(const Problem& x) { return std::numeric_limits<double>::epsilon() * x.m; }

  static double* copy_a(const Problem& x, double* to) {
    std::copy_n(x.a, x.m * x.n, to);
    return to;
  }

  double* copy_b(const Problem& x) {
    std::copy_n(x.b, x.m, b_.data());
    return b_.data();
  }

  static void copy_r(const Problem& x) {
    std::fill_n(x.right, x.n * x.n, 0.0);
    for (int j = 0; j < x.n; ++j) std::copy_n(x.left + j * x.m, j + 1, x.right + j * x.n);
  }

  int length_;
  std::vector<double> work_, a_, b_;
  std::vector<double> diagonal_;  ///< The reflectors' factors, or the singular values.
  std::vector<int> integers_;
  int rank_ = 0;
  int info_ = 0;
};

}  // namespace

Loops lapack_decomposition_loops(const Problems& problems) {
  const auto drivers = std::make_shared<Drivers>(problems.longest_side());
  const auto loop = [&](const char* form, void (Drivers::*driver)(const Problem&), const char* library = "OpenBLAS") {
    return Loop{library, form, [drivers, driver, items = problems.items](std::size_t first, std::size_t last) {
                  for (const Problem& item : std::span(items).subspan(first, last - first)) (*drivers.*driver)(item);
                }};
  };
  switch (problems.kind) {
    case Decomposition::svd:
      return {loop("gesvd", &Drivers::gesvd), loop("gesdd", &Drivers::gesdd)};
    case Decomposition::eigh:
      return {loop("syev", &Drivers::syev), loop("syevd", &Drivers::syevd)};
    case Decomposition::least_squares:
      return {loop("gels", &Drivers::gels), loop("gelsy", &Drivers::gelsy, any_rank_library),
              loop("gelsd", &Drivers::gelsd, any_rank_library)};
    default:
      return {loop("geqrf, orgqr", &Drivers::geqrf), loop("geqr2, org2r", &Drivers::geqr2)};
  }
}

}  // namespace sheaf::bench
