// The dot product. Its threads and parts follow from its length alone, and so does the order of its sum.
#pragma once

#include <cstdint>

#include "kernels/core/recorder.hpp"
#include "kernels/core/reduction.cuh"
#include "kernels/core/step.cuh"
#include "kernels/core/strips.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {

template <class T>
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
  Line<strip_length<T>> line;
  Reduction<Sum> reduction;

  __device__ void run(const Step& step) const {
    Sum sum{thread_sum(step)};
    if (reduction.finish(step, sum) && step.team().rank() == 0) *global(result) = sum.value;
  }

  [[nodiscard]] __device__ T thread_sum(const Step& step) const {
    T sum = 0;
    line.for_each_strip(step, [&](const Strip<int>& strip) {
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

struct DotOps {
  using Kernels = List<Dot<float>, Dot<double>>;

  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    const auto [x, y, result] = plugin::arguments<schema::Dot>(item);
    const Line<strip_length<T>> line{x.rows};
    const Work work = line.work();
    recorder.add(Dot<T>{.x = device_pointer<T>(x.address),
                        .y = device_pointer<T>(y.address),
                        .result = device_pointer<T>(result.address),
                        .x_stride = x.row_stride,
                        .y_stride = y.row_stride,
                        .line = line,
                        .reduction = Reduction<typename Dot<T>::Sum>::of(work, recorder)},
                 work);
  }

  static constexpr auto ops = typed_ops<f32_f64, DotOps>(SHEAF_OP_DOT);
};

}  // namespace sheaf::cuda
