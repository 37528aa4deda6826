// Norm2. As for a dot, the order of its sum follows from its operand alone.
#pragma once

#include <cstdint>

#include "kernels/core/member.cuh"
#include "kernels/core/recorder.hpp"
#include "kernels/core/reduction.cuh"
#include "kernels/core/step.cuh"
#include "kernels/core/strips.cuh"
#include "kernels/vectors/squares.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/helpers/straighten.hpp"

namespace sheaf::cuda {

template <class T>
struct Norm {
  static constexpr Family family = Family::vectors;
  using Squares = SquaresOf<T>;

  const T* x;
  T* result;
  Grid<strip_length<T>> grid;
  Reduction<Squares> reduction;

  void join(const Work& work, Recorder& recorder) { reduction = Reduction<Squares>::of(work, recorder); }

  __device__ void run(const Step& step) const {
    Squares squares = thread_sum(step);
    if (reduction.finish(step, squares) && step.team().rank() == 0) *global(result) = static_cast<T>(squares.root());
  }

  [[nodiscard]] __device__ Squares thread_sum(const Step& step) const {
    Squares squares;
    grid.for_each_strip(step, [&](const Strip<std::int64_t>& strip) {
      T xs[strip_length<T>] = {};
      load_strip(x + strip.x, strip.x_stride, strip.count, xs);
#pragma unroll
      for (const double element : xs) {
        if constexpr (Squares::needs_scaling) {
          squares.add(element);
        } else {
          squares.middle = fma(element, element, squares.middle);
        }
      }
    });
    return squares;
  }
};

template <class T, class Steps>
SHEAF_HOST_DEVICE void record_norm(const plugin::Arguments<schema::Norm2>& op, Steps& steps) {
  auto x = op.x.as<T>();
  Norm<T> norm{};
  if (!x.empty()) {
    plugin::straighten(x);
    norm.grid = Grid<strip_length<T>>::of(x, x);
  }
  norm.x = x.data;
  norm.result = device_pointer<T>(op.result.address);
  steps.add(norm, norm.grid.work());
}

struct NormOps {
  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    record_norm<T>(plugin::arguments<schema::Norm2>(item), recorder);
  }

  template <class T>
  using MemberKernels = List<Norm<T>>;

  SHEAF_HOST_DEVICE static bool takes_members(std::uint32_t op) { return op == SHEAF_OP_NORM2; }

  template <class T, class Steps>
  SHEAF_HOST_DEVICE static void encode_member(const Member& member, Steps& steps) {
    record_norm<T>(member.arguments<schema::Norm2>(), steps);
  }

  static constexpr auto ops = typed_ops<f32_f64, NormOps>(SHEAF_OP_NORM2);
};

}  // namespace sheaf::cuda
