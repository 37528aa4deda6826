// These are slow to compile, so they are here only for f64 and dynamic sizes, and in one file to share their parts.
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <map>
#include <memory>
#include <utility>

#include "peers/decompositions.hpp"

namespace sheaf::bench {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using MatrixAt = Eigen::Map<MatrixXd>;
using VectorAt = Eigen::Map<VectorXd>;

template <class Solver>
struct SvdStep {
  Solver solver;
  MatrixXd a;  ///< `compute` would otherwise make one for each call.

  void operator()(const Problem& item) {
    a = MatrixAt(item.a, item.m, item.n);
    solver.compute(a, Eigen::ComputeThinU | Eigen::ComputeThinV);
    MatrixAt(item.left, item.m, item.k()) = solver.matrixU();
    VectorAt(item.values, item.k()) = solver.singularValues();
    MatrixAt(item.right, item.k(), item.n) = solver.matrixV().transpose();
  }
};

struct EighStep {
  Eigen::SelfAdjointEigenSolver<MatrixXd> solver;

  void operator()(const Problem& item) {
    solver.compute(MatrixAt(item.a, item.n, item.n));
    MatrixAt(item.left, item.n, item.n) = solver.eigenvectors();
    VectorAt(item.values, item.n) = solver.eigenvalues();
  }
};

/// It forms q as LAPACK does. A product of `householderQ()` and a thin identity would also work on the zeros.
struct QrStep {
  Eigen::HouseholderQR<MatrixXd> solver;
  VectorXd workspace;

  void operator()(const Problem& item) {
    solver.compute(MatrixAt(item.a, item.m, item.n));
    workspace.resize(item.n);
    MatrixAt q(item.left, item.m, item.n);
    q.setIdentity();
    for (int j = item.n - 1; j >= 0; --j) {
      q.bottomRightCorner(item.m - j, item.n - j)
          .applyHouseholderOnTheLeft(solver.matrixQR().col(j).tail(item.m - j - 1), solver.hCoeffs()[j],
                                     workspace.data());
    }
    MatrixAt(item.right, item.n, item.n) = solver.matrixQR().topRows(item.n).triangularView<Eigen::Upper>();
  }
};

struct LeastSquaresStep {
  Eigen::HouseholderQR<MatrixXd> solver;

  void operator()(const Problem& item) {
    solver.compute(MatrixAt(item.a, item.m, item.n));
    VectorAt(item.values, item.n) = solver.solve(VectorAt(item.b, item.m));
  }
};

/// Each shape has a Step of its own, since Eigen's solvers allocate whenever their shape changes.
template <class Step>
Loop reusing_loop(const char* form, const Problems& problems) {
  const auto by_shape = std::make_shared<std::map<std::pair<int, int>, Step>>();
  std::vector<Step*> steps;
  steps.reserve(problems.items.size());
  for (const Problem& item : problems.items) steps.push_back(&(*by_shape)[{item.m, item.n}]);
  return {"Eigen", form, [by_shape, steps, items = problems.items](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) (*steps[i])(items[i]);
          }};
}

Loops eigen_svd_loops(const Problems& problems) {
  constexpr int hopeless_for_jacobi = 64;
  Loops loops{reusing_loop<SvdStep<Eigen::BDCSVD<MatrixXd>>>("BDCSVD", problems)};
  if (problems.longest_side() < hopeless_for_jacobi)
    loops.push_back(reusing_loop<SvdStep<Eigen::JacobiSVD<MatrixXd>>>("JacobiSVD", problems));
  return loops;
}

}  // namespace

Loops eigen_decomposition_loops(const Problems& problems) {
  switch (problems.kind) {
    case Decomposition::svd:
      return eigen_svd_loops(problems);
    case Decomposition::eigh:
      return {reusing_loop<EighStep>("SelfAdjointEigenSolver", problems)};
    case Decomposition::least_squares:
      return {reusing_loop<LeastSquaresStep>("HouseholderQR", problems)};
    default:
      return {reusing_loop<QrStep>("HouseholderQR", problems)};
  }
}

}  // namespace sheaf::bench
