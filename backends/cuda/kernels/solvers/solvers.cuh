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

  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    if (item.op() == SHEAF_OP_CHOLESKY) return encode_cholesky<T>(item, recorder);
    item.op() == SHEAF_OP_LU ? encode_lu<T>(item, recorder) : encode_solve<T>(item, recorder);
  }

  static constexpr auto ops = typed_ops<f32_f64, Ops>(SHEAF_OP_CHOLESKY, SHEAF_OP_LU, SHEAF_OP_CHOLESKY_SOLVE,
                                                      SHEAF_OP_LU_SOLVE, SHEAF_OP_TRIANGULAR_SOLVE);
};

}  // namespace sheaf::cuda::solvers
