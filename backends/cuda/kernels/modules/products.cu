// Gram, and gemm in f16 and bf16.
#include "kernels/catalogue.hpp"
#include "kernels/core/run_records.cuh"
#include "kernels/gemm/gram.cuh"
#include "kernels/gemm/half_gemm.cuh"

namespace sheaf::cuda {

Module products_module() {
  return {nullptr,
          ops_of<HalfGemmOps, GramOps>(),
          {lone_variant_of<4, Family::half_gemms>(), lone_variant_of<4, Family::grams>()}};
}

}  // namespace sheaf::cuda
