// The factorisations and solves. On sets, a gemm often makes their matrices just before.
#include "kernels/catalogue.hpp"
#include "kernels/core/run_members.cuh"
#include "kernels/gemm/gemm.cuh"
#include "kernels/solvers/solvers.cuh"
#include "kernels/vectors/vectors.cuh"

namespace sheaf::cuda {

Module solvers_module() {
  return {constant_space,
          ops_of<solvers::Ops>(),
          {variant_of<5, Family::small_solvers>(), variant_of<3, Family::small_solvers, Family::large_solvers>()},
          {member_variant_of<5, float, solvers::Ops, GemmOps, ElementWiseOps>(),
           member_variant_of<4, double, solvers::Ops, GemmOps, ElementWiseOps>()}};
}

}  // namespace sheaf::cuda
