// The table ops.
#include "kernels/catalogue.hpp"
#include "kernels/core/run_records.cuh"
#include "kernels/embeddings/embeddings.cuh"
#include "kernels/vectors/vectors.cuh"

namespace sheaf::cuda {

Module embeddings_module() {
  return {constant_space, ops_of<EmbeddingBagOps, ScatterAddOps>(), {variant_of<4, Family::embeddings>()}};
}

}  // namespace sheaf::cuda
