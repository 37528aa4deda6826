// The factorisations and solves. A matrix that fits a team's shared memory is one step. A larger one is a sequence of
// such tiles on its diagonal, with updates between them that can spread over the card.
#pragma once

#include "kernels/core/recorder.hpp"
#include "kernels/solvers/cholesky.cuh"
#include "kernels/solvers/lu.cuh"
#include "kernels/solvers/solve.cuh"

namespace sheaf::cuda::solvers {

struct Ops {
  template <template <class> class... Steps>
  using InBothTypes = List<Steps<float>..., Steps<double>...>;

  using Kernels = InBothTypes<CholeskyTile, LuTile, SolveTile, Update, Swaps, LuColumn, Check, CholeskyEnd>;

  static constexpr KernelOp ops[] = {real_op<encode_cholesky<float>, encode_cholesky<double>>(SHEAF_OP_CHOLESKY),
                                     real_op<encode_lu<float>, encode_lu<double>>(SHEAF_OP_LU),
                                     real_op<encode_solve<float>, encode_solve<double>>(SHEAF_OP_CHOLESKY_SOLVE),
                                     real_op<encode_solve<float>, encode_solve<double>>(SHEAF_OP_LU_SOLVE),
                                     real_op<encode_solve<float>, encode_solve<double>>(SHEAF_OP_TRIANGULAR_SOLVE)};
};

}  // namespace sheaf::cuda::solvers
