// The decompositions in complex types.
#include "kernels/catalogue.hpp"
#include "kernels/core/run_records.cuh"
#include "kernels/decompositions/decompositions.cuh"

namespace sheaf::cuda {

Module complex_decompositions_module() { return {nullptr, {}, {lone_variant_of<3, Family::complex_decompositions>()}}; }

}  // namespace sheaf::cuda
