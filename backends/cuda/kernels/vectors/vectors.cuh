// The family of the vector ops, which every module has.
#pragma once

#include "kernels/vectors/dot.cuh"
#include "kernels/vectors/element_wise.cuh"
#include "kernels/vectors/norm.cuh"
#include "kernels/vectors/scalars.cuh"

namespace sheaf::cuda {

template <>
struct KernelsOf<Family::vectors>
    : InBothTypes<PackedElementWise, StridedElementWise, LineProduct, GridProduct, LineDot, GridDot, Norm, Scalars> {};

}  // namespace sheaf::cuda
