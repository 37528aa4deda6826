// The dot product. Its threads and parts follow from its length alone, and so does the order of its sum.
#pragma once

#include <cstdint>

#include "kernels/recorder.hpp"
#include "kernels/step.cuh"
#include "kernels/strips.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {

template <class T>
struct Dot {
  static constexpr Family family = Family::vectors;

  const T* x;
  const T* y;
  T* result;
  std::int64_t x_stride;
  std::int64_t y_stride;
  Line<strip_length<T>> line;
  Scratch<T> part_sums;  // These two are for a dot of several parts.
  Counters finished;

  __device__ void run(const Step& step) const {
    const Team team = step.team();
    T sum = team.sum(thread_sum(step));
    if (step.parts() > 1) {
      T* sums = step.data(part_sums);
      if (team.rank() == 0) sums[step.part()] = sum;
      if (!step.arrives_last(finished, 0, step.parts())) return;
      sum = 0;
      for (int part = team.rank(); part < step.parts(); part += team.size()) sum += sums[part];
      sum = team.sum(sum);
    }
    if (team.rank() == 0) *global(result) = sum;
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
    const sheaf_operand& x = item.operands()[0];
    const sheaf_operand& y = item.operands()[1];
    Dot<T> dot{.x = device_pointer<T>(x.address),
               .y = device_pointer<T>(y.address),
               .result = device_pointer<T>(item.operands()[2].address),
               .x_stride = x.row_stride,
               .y_stride = y.row_stride,
               .line = {x.rows},
               .part_sums = {},
               .finished = {}};
    const Work work = dot.line.work();
    if (work.parts > 1) {
      dot.part_sums = recorder.scratch<T>(work.parts);
      dot.finished = recorder.counters(1);
    }
    recorder.add(dot, work);
  }

  static constexpr Op ops[] = {real_op<encode<float>, encode<double>>(SHEAF_OP_DOT)};
};

}  // namespace sheaf::cuda
