// The decompositions in f32 and f64, and the encoders for all of their types.
#include "kernels/catalogue.hpp"
#include "kernels/core/run_records.cuh"
#include "kernels/decompositions/decompositions.cuh"

namespace sheaf::cuda {

Module decompositions_module() {
  return {nullptr, ops_of<DecompositionOps>(), {lone_variant_of<3, Family::decompositions>()}};
}

}  // namespace sheaf::cuda
