// A failure is not reported here: the residuals show it.
#include <cblas.h>
#include <f77blas.h>

#include <algorithm>
#include <array>
#include <vector>

#include "peers/peers.hpp"

namespace sheaf::bench {
namespace {

template <class T>
void solve_with_potrs(char triangle, int n, T* a, T* x) {
  int one = 1;
  int info = 0;
  pick<T>(spotrs_, dpotrs_)(&triangle, &n, &one, a, &n, x, &n, &info);
}

template <class T>
void solve_with_trsv(char triangle, int n, T* a, T* x) {
  const bool lower = triangle == 'L';
  for (const bool transposed : {!lower, lower}) {
    pick<T>(cblas_strsv, cblas_dtrsv)(CblasColMajor, lower ? CblasLower : CblasUpper,
                                      transposed ? CblasTrans : CblasNoTrans, CblasNonUnit, n, a, n, x, 1);
  }
}

template <class T>
Loops lapack_cholesky_loops(const Work<T>& work) {
  Loops loops;
  const auto add = [&](const std::string& form, auto factor, auto solve) {
    for (const char triangle : {'L', 'U'}) {
      const auto step = [=](const Item& item, T* a, const T* /*b*/, T* x) {
        char half = triangle;
        int n = item.m;
        int info = 0;
        factor(&half, &n, a, &n, &info);
        solve(half, n, a, x);
      };
      loops.push_back({"OpenBLAS", form + " " + triangle, loop_over(work, step)});
    }
  };
  add("potrf, potrs", pick<T>(spotrf_, dpotrf_), solve_with_potrs<T>);
  add("potrf, trsv", pick<T>(spotrf_, dpotrf_), solve_with_trsv<T>);
  add("potf2, trsv", pick<T>(spotf2_, dpotf2_), solve_with_trsv<T>);
  return loops;
}

template <class T>
Loops lapack_lu_loops(const Work<T>& work) {
  const auto loop = [&](const char* form, auto factor) {
    const auto step = [=](const Item& item, T* a, const T* /*b*/, T* x) {
      std::array<int, max_system_side> pivots;  // NOLINT(cppcoreguidelines-pro-type-member-init): an output
      char plain = 'N';
      int n = item.m;
      int one = 1;
      int info = 0;
      factor(&n, &n, a, &n, pivots.data(), &info);
      pick<T>(sgetrs_, dgetrs_)(&plain, &n, &one, a, &n, pivots.data(), x, &n, &info);
    };
    return Loop{"OpenBLAS", form, loop_over(work, step)};
  };
  return {loop("getrf, getrs", pick<T>(sgetrf_, dgetrf_)), loop("getf2, getrs", pick<T>(sgetf2_, dgetf2_))};
}

/// Forms the column-major triangle of a user's matrix in `a`, and the right-hand side in x.
void form_normal_equations(const HalfStep& step, std::size_t user, char triangle, float* rows, float* a, float* x) {
  constexpr int n = HalfStep::factors;
  const int start = step.starts[user];
  const int count = step.counts[user];
  for (int i = 0; i < count; ++i) std::copy_n(&step.table[step.films[start + i] * n], n, rows + i * n);
  cblas_ssyrk(CblasColMajor, triangle == 'L' ? CblasLower : CblasUpper, CblasNoTrans, n, count, 1, rows, n, 0, a, n);
  for (int j = 0; j < n; ++j) a[j * n + j] += HalfStep::ridge;
  cblas_sgemv(CblasColMajor, CblasNoTrans, n, count, 1, rows, n, &step.ratings[start], 1, 0, x, 1);
}

Loop half_step_loop(const HalfStep& step, const std::string& form, char triangle,
                    decltype(solve_with_trsv<float>)* solve) {
  int n = HalfStep::factors;
  auto run = [=, &step, rows = std::vector<float>(std::size_t{1} * n * std::ranges::max(step.counts)),
              a = std::vector<float>(std::size_t{1} * n * n)](std::size_t first, std::size_t last) mutable {
    for (std::size_t user = first; user < last; ++user) {
      float* x = &step.fits[user * n];
      int info = 0;
      form_normal_equations(step, user, triangle, rows.data(), a.data(), x);
      spotrf_(&triangle, &n, a.data(), &n, &info);
      solve(triangle, n, a.data(), x);
    }
  };
  return {"OpenBLAS", form + " " + triangle, run};
}

}  // namespace

Loops half_step_loops(const HalfStep& step) {
  Loops loops;
  for (const char triangle : {'L', 'U'}) {
    loops.push_back(half_step_loop(step, "potrs", triangle, solve_with_potrs<float>));
    loops.push_back(half_step_loop(step, "trsv", triangle, solve_with_trsv<float>));
  }
  return loops;
}

template <class T>
Loops lapack_solver_loops(const Work<T>& work, Factorisation factorisation) {
  return factorisation == Factorisation::cholesky ? lapack_cholesky_loops(work) : lapack_lu_loops(work);
}

template Loops lapack_solver_loops(const Work<float>&, Factorisation);
template Loops lapack_solver_loops(const Work<double>&, Factorisation);

}  // namespace sheaf::bench
