// The dot product. Its threads and parts follow from its operands' sizes and strides alone, and so does the order of
// its sum.
#pragma once

#include <cstdint>

#include "kernels/core/member.cuh"
#include "kernels/core/recorder.hpp"
#include "kernels/core/reduction.cuh"
#include "kernels/core/step.cuh"
#include "kernels/core/strips.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/helpers/straighten.hpp"

namespace sheaf::cuda {

/// A Line gives places that the strides then spread, and a Grid has strides of its own.
template <class T, class Layout>
struct Dot {
  static constexpr Family family = Family::vectors;

  struct Sum {
    T value;

    __device__ void add(Sum other) { value += other.value; }
    [[nodiscard]] __device__ Sum over(Team team) const { return {team.sum(value)}; }
  };

  const T* x;
  const T* y;
  T* result;
  std::int64_t x_stride;
  std::int64_t y_stride;
  Layout layout;
  Reduction<Sum> reduction;

  void join(const Work& work, Recorder& recorder) { reduction = Reduction<Sum>::of(work, recorder); }

  __device__ void run(const Step& step) const {
    Sum sum{thread_sum(step)};
    if (reduction.finish(step, sum) && step.team().rank() == 0) *global(result) = sum.value;
  }

  [[nodiscard]] __device__ T thread_sum(const Step& step) const {
    T sum = 0;
    layout.for_each_strip(step, [&](const auto& strip) {
      T xs[strip_length<T>] = {};
      T ys[strip_length<T>] = {};
      load_strip(x + strip.x * x_stride, strip.x_stride * x_stride, strip.count, xs);
      load_strip(y + strip.y * y_stride, strip.y_stride * y_stride, strip.count, ys);
#pragma unroll
      for (int i = 0; i < strip_length<T>; ++i) sum = fma(xs[i], ys[i], sum);
    });
    return sum;
  }
};

template <class T>
using LineDot = Dot<T, Line<strip_length<T>>>;
template <class T>
using GridDot = Dot<T, Grid<strip_length<T>>>;

template <class T, class Steps>
SHEAF_HOST_DEVICE void record_dot(const plugin::Arguments<schema::Dot>& op, Steps& steps) {
  auto x = op.x.as<T>();
  auto y = op.y.as<T>();
  T* result = op.result.as<T>().data;
  LineDot<T> line{x.data, y.data, result, x.row_stride, y.row_stride, {x.rows * x.cols}, {}};
  if (x.cols != 1 && !x.empty()) {
    plugin::straighten(y, x);
    if (y.rows != 1) {
      const auto grid = Grid<strip_length<T>>::of(x, y);
      return steps.add(GridDot<T>{x.data, y.data, result, 1, 1, grid, {}}, grid.work());
    }
    line = {x.data, y.data, result, x.col_stride, y.col_stride, {y.cols}, {}};
  }
  steps.add(line, line.layout.work());
}

struct DotOps {
  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    record_dot<T>(plugin::arguments<schema::Dot>(item), recorder);
  }

  template <class T>
  using MemberKernels = List<LineDot<T>, GridDot<T>>;

  SHEAF_HOST_DEVICE static bool takes_members(std::uint32_t op) {
    return op == SHEAF_OP_DOT || op == SHEAF_OP_MATRIX_DOT;
  }

  template <class T, class Steps>
  SHEAF_HOST_DEVICE static void encode_member(const Member& member, Steps& steps) {
    record_dot<T>(member.arguments<schema::Dot>(), steps);
  }

  static constexpr auto ops = typed_ops<f32_f64, DotOps>(SHEAF_OP_DOT, SHEAF_OP_MATRIX_DOT);
};

}  // namespace sheaf::cuda
