// Norm2. As for a dot, the order of its sum follows from its operand alone.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/recorder.hpp"
#include "kernels/step.cuh"
#include "kernels/strips.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/arithmetic.hpp"
#include "sheaf/plugin/straighten.hpp"

namespace sheaf::cuda {

template <class T>
struct Norm {
  static constexpr Family family = Family::vectors;
  static constexpr bool needs_scaling = std::is_same_v<T, double>;  // A double holds the square of any f32.

  using Squares = plugin::SumOfSquares;

  const T* x;
  T* result;
  Grid<strip_length<T>> grid;
  Scratch<Squares> part_sums;  // These two are for a norm of several parts.
  Counters finished;

  __device__ void run(const Step& step) const {
    const Team team = step.team();
    Squares squares = team_sum(team, thread_sum(step));
    if (step.parts() > 1) {
      Squares* sums = step.data(part_sums);
      if (team.rank() == 0) sums[step.part()] = squares;
      if (!step.arrives_last(finished, 0, step.parts())) return;
      squares = {};
#pragma unroll 2
      for (int part = team.rank(); part < step.parts(); part += team.size()) squares.add(sums[part]);
      squares = team_sum(team, squares);
    }
    if (team.rank() == 0) *global(result) = static_cast<T>(squares.root());
  }

  [[nodiscard]] __device__ Squares thread_sum(const Step& step) const {
    Squares squares;
    grid.for_each_strip(step, [&](const Strip<std::int64_t>& strip) {
      T xs[strip_length<T>] = {};
      load_strip(x + strip.x, strip.x_stride, strip.count, xs);
#pragma unroll
      for (const double element : xs) {
        if constexpr (needs_scaling) {
          squares.add(element);
        } else {
          squares.middle = fma(element, element, squares.middle);
        }
      }
    });
    return squares;
  }

  __device__ static Squares team_sum(Team team, Squares own) {
    Squares all;
    all.middle = team.sum(own.middle);
    if (needs_scaling && team.any(own.tiny != 0 || own.huge != 0)) {
      all.tiny = team.sum(own.tiny);
      all.huge = team.sum(own.huge);
    }
    return all;
  }
};

struct NormOps {
  using Kernels = List<Norm<float>, Norm<double>>;

  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    auto x = plugin::host_matrix<const T>(item.operands()[0]);
    auto leader = plugin::host_matrix<T>(item.operands()[0]);
    Norm<T> norm{};
    if (!x.empty()) {
      plugin::straighten(x, leader);
      norm.grid = Grid<strip_length<T>>::of(x, leader);
    }
    norm.x = x.data;
    norm.result = device_pointer<T>(item.operands()[1].address);
    const Work work = norm.grid.work();
    if (work.parts > 1) {
      norm.part_sums = recorder.scratch<plugin::SumOfSquares>(work.parts);
      norm.finished = recorder.counters(1);
    }
    recorder.add(norm, work);
  }

  static constexpr Op ops[] = {real_op<encode<float>, encode<double>>(SHEAF_OP_NORM2)};
};

}  // namespace sheaf::cuda
