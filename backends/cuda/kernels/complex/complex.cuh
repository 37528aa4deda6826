// The family of the complex ops, but for the decompositions.
#pragma once

#include <algorithm>

#include "kernels/complex/gemm.cuh"
#include "kernels/complex/vectors.cuh"
#include "sheaf/plugin/helpers/solvers/reference.hpp"

namespace sheaf::cuda {

/// A factorisation or a solve, as the SDK's loops. One team works on the matrices where they lie.
template <template <class> class Op, class T>
struct ComplexSolver {
  static constexpr Family family = Family::complex_algebra;

  plugin::Arguments<Op> op;
  FailureSlot slot;

  static void record(const plugin::Item& item, Recorder& recorder) {
    std::int64_t longest = 0;
    for (const sheaf_operand& operand : item.operands()) longest = std::max({longest, operand.rows, operand.cols});
    const int threads = team_for(longest);
    const auto side = static_cast<double>(longest);
    recorder.add(
        ComplexSolver{plugin::arguments<Op>(item), recorder.failure_slot(item)},
        {.threads = threads, .time = (1 + side) * (cost::of_trip + 4 * cost::of_instruction * side * side / threads)});
  }

  __device__ __forceinline__ void run(const Step& step) const {
    step.report(slot, plugin::reference::run_solver<T>(op, step.team()));
  }
};

template <class... T>
using ComplexKernels = List<ComplexGemm<T>..., ComplexUpdate<T>..., ComplexDot<T>..., ComplexNorm<T>...,
                            ComplexSolver<schema::Cholesky, T>..., ComplexSolver<schema::CholeskySolve, T>...,
                            ComplexSolver<schema::TriangularSolve, T>..., ComplexSolver<schema::Lu, T>...,
                            ComplexSolver<schema::LuSolve, T>...>;

template <>
struct KernelsOf<Family::complex_algebra> : ComplexKernels<plugin::Complex<float>, plugin::Complex<double>> {};

struct ComplexOps {
  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    switch (item.op()) {
      // clang-format off
      case SHEAF_OP_COMPLEX_GEMM:             return ComplexGemm<T>::record(item, recorder);
      case SHEAF_OP_COMPLEX_DOT:              return ComplexDot<T>::record(item, recorder);
      case SHEAF_OP_COMPLEX_NORM2:            return ComplexNorm<T>::record(item, recorder);
      case SHEAF_OP_COMPLEX_CHOLESKY:         return ComplexSolver<schema::Cholesky, T>::record(item, recorder);
      case SHEAF_OP_COMPLEX_CHOLESKY_SOLVE:   return ComplexSolver<schema::CholeskySolve, T>::record(item, recorder);
      case SHEAF_OP_COMPLEX_TRIANGULAR_SOLVE: return ComplexSolver<schema::TriangularSolve, T>::record(item, recorder);
      case SHEAF_OP_COMPLEX_LU:               return ComplexSolver<schema::Lu, T>::record(item, recorder);
      case SHEAF_OP_COMPLEX_LU_SOLVE:         return ComplexSolver<schema::LuSolve, T>::record(item, recorder);
      default:                                return ComplexUpdate<T>::record(item, recorder);
        // clang-format on
    }
  }

  static constexpr auto ops = typed_ops<complex_types, ComplexOps>(
      SHEAF_OP_COMPLEX_GEMM, SHEAF_OP_COMPLEX_DOT, SHEAF_OP_COMPLEX_AXPY, SHEAF_OP_COMPLEX_SCALE, SHEAF_OP_COMPLEX_FILL,
      SHEAF_OP_COMPLEX_HADAMARD, SHEAF_OP_CONJUGATE_COPY, SHEAF_OP_COMPLEX_NORM2, SHEAF_OP_COMPLEX_CHOLESKY,
      SHEAF_OP_COMPLEX_CHOLESKY_SOLVE, SHEAF_OP_COMPLEX_TRIANGULAR_SOLVE, SHEAF_OP_COMPLEX_LU,
      SHEAF_OP_COMPLEX_LU_SOLVE);
};

}  // namespace sheaf::cuda
