// Gemm.
#include "kernels/catalogue.hpp"
#include "kernels/core/run_members.cuh"
#include "kernels/gemm/gemm.cuh"
#include "kernels/vectors/vectors.cuh"

namespace sheaf::cuda {

Module gemms_module() {
  return {constant_space,
          ops_of<GemmOps>(),
          {variant_of<5, Family::small_gemms_f32>(), variant_of<4, Family::small_gemms_f32, Family::small_gemms_f64>(),
           variant_of<3, Family::small_gemms_f32, Family::small_gemms_f64, Family::large_gemms>()},
          {member_variant_of<5, float, GemmOps, ElementWiseOps, DotOps, NormOps>(),
           member_variant_of<4, double, GemmOps, ElementWiseOps, DotOps, NormOps>()}};
}

}  // namespace sheaf::cuda
