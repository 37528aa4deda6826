// Word2vec, and ND4J's training ops.
#include "kernels/catalogue.hpp"
#include "kernels/core/run_records.cuh"
#include "kernels/vectors/vectors.cuh"
#include "kernels/word2vec/training.cuh"

namespace sheaf::cuda {

Module training_module() {
  return {constant_space, ops_of<Nd4jOps, Word2vecOps>(), {variant_of<2, Family::training>()}};
}

}  // namespace sheaf::cuda
