// Gemm, the vector ops and the solvers in complex types.
#include "kernels/catalogue.hpp"
#include "kernels/complex/complex.cuh"
#include "kernels/core/run_records.cuh"

namespace sheaf::cuda {

Module complex_module() { return {nullptr, ops_of<ComplexOps>(), {lone_variant_of<4, Family::complex_algebra>()}}; }

}  // namespace sheaf::cuda
