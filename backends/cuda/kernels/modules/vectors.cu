// The vector ops, copies and casts.
#include "kernels/catalogue.hpp"
#include "kernels/core/run_members.cuh"
#include "kernels/vectors/copy.cuh"
#include "kernels/vectors/vectors.cuh"

namespace sheaf::cuda {

Module vectors_module() {
  return {constant_space,
          ops_of<ElementWiseOps, DotOps, NormOps, ScalarOps, CopyOps>(),
          {variant_of<7, Family::casts>()},
          {member_variant_of<7, float, ElementWiseOps, DotOps, NormOps>(),
           member_variant_of<7, double, ElementWiseOps, DotOps, NormOps>()}};
}

}  // namespace sheaf::cuda
