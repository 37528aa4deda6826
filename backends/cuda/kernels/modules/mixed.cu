// All families that do not run apart, in one kernel. It is for chains that mix them, and for rounds too narrow to be
// worth a launch for each.
#include "kernels/catalogue.hpp"
#include "kernels/core/run_records.cuh"
#include "kernels/embeddings/embeddings.cuh"
#include "kernels/gemm/gemm.cuh"
#include "kernels/solvers/solvers.cuh"
#include "kernels/vectors/copy.cuh"
#include "kernels/vectors/vectors.cuh"
#include "kernels/word2vec/training.cuh"

namespace sheaf::cuda {

Module mixed_module() {
  using enum Family;
  return {constant_space,
          {},
          {variant_of<2, casts, small_gemms_f32, small_gemms_f64, large_gemms, small_solvers, large_solvers, embeddings,
                      training>()}};
}

}  // namespace sheaf::cuda
