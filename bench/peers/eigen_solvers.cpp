// These call the kernels behind Eigen's LLT and PartialPivLU. The classes would also allocate, and compute a norm.
#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "peers/peers.hpp"

namespace sheaf::bench {
namespace {

template <class T>
using Square = Eigen::Map<Eigen::MatrixX<T>>;
template <class T>
using Column = Eigen::Map<Eigen::VectorX<T>>;

template <class T, class Factor>
Loop eigen_cholesky_loop(const char* form, const Work<T>& work, Factor factor) {
  const auto step = [=](const Item& item, T* elements, const T* /*b*/, T* c) {
    Square<T> a(elements, item.m, item.m);
    Column<T> x(c, item.m);
    factor(a);
    a.template triangularView<Eigen::Lower>().solveInPlace(x);
    a.transpose().template triangularView<Eigen::Upper>().solveInPlace(x);
  };
  return {"Eigen", form, loop_over(work, step)};
}

template <class T, class Factor>
Loop eigen_lu_loop(const char* form, const Work<T>& work, Factor factor) {
  const auto step = [=](const Item& item, T* elements, const T* /*b*/, T* c) {
    Square<T> a(elements, item.m, item.m);
    Column<T> x(c, item.m);
    Eigen::Matrix<int, max_system_side, 1> pivots;
    int swaps = 0;
    factor(a, pivots.data(), swaps);
    for (int i = 0; i < item.m; ++i) std::swap(x[i], x[pivots[i]]);
    a.template triangularView<Eigen::UnitLower>().solveInPlace(x);
    a.template triangularView<Eigen::Upper>().solveInPlace(x);
  };
  return {"Eigen", form, loop_over(work, step)};
}

}  // namespace

template <class T>
Loops eigen_solver_loops(const Work<T>& work, Factorisation factorisation) {
  if (factorisation == Factorisation::cholesky) {
    using Kernels = Eigen::internal::llt_inplace<T, Eigen::Lower>;
    return {eigen_cholesky_loop("blocked", work, [](Square<T>& a) { Kernels::blocked(a); }),
            eigen_cholesky_loop("unblocked", work, [](Square<T>& a) { Kernels::unblocked(a); })};
  }
  using Kernels = Eigen::internal::partial_lu_impl<T, Eigen::ColMajor, int>;
  const auto blocked = [](Square<T>& a, int* pivots, int& swaps) {
    Kernels::blocked_lu(a.rows(), a.cols(), a.data(), a.rows(), pivots, swaps);
  };
  const auto unblocked = [](Square<T>& a, int* pivots, int& swaps) {
    typename Kernels::MatrixTypeRef matrix(a);
    Kernels::unblocked_lu(matrix, pivots, swaps);
  };
  return {eigen_lu_loop("blocked", work, blocked), eigen_lu_loop("unblocked", work, unblocked)};
}

template Loops eigen_solver_loops(const Work<float>&, Factorisation);
template Loops eigen_solver_loops(const Work<double>&, Factorisation);

}  // namespace sheaf::bench
