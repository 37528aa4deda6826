// The vector ops in complex types. The order of a sum follows from its operands' sizes and strides alone.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/core/recorder.hpp"
#include "kernels/core/reduction.cuh"
#include "kernels/core/step.cuh"
#include "kernels/vectors/squares.cuh"
#include "sheaf/plugin/helpers/team.hpp"
#include "sheaf/plugin/helpers/vectors/rules.hpp"

namespace sheaf::cuda {

/// Deals a matrix's elements out to all threads of a step in turn, row by row.
struct InTurn {
  std::int64_t rows;
  std::int64_t cols;

  [[nodiscard]] Work work() const {
    constexpr std::int64_t for_a_thread = 4;
    constexpr std::int64_t most_parts = 4096;
    const std::int64_t threads = std::max<std::int64_t>(divide_up(rows * cols, for_a_thread), 1);
    const std::int64_t blocks = divide_up(threads, block_threads);
    const std::int64_t parts = std::min(blocks, most_parts);
    return {.threads = team_for(threads),
            .parts = static_cast<int>(parts),
            .time = for_a_thread * cost::of_trip * static_cast<double>(divide_up(blocks, parts))};
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(const Step& step, Visit visit) const {
    const int threads = step.parts() * step.team().size();
    std::int64_t j = step.part() * step.team().size() + step.team().rank();
    for (std::int64_t i = 0; cols != 0; j += threads) {
      if (j >= cols) {
        i += j / cols;
        j %= cols;
      }
      if (i >= rows) return;
      visit(i, j);
    }
  }
};

template <class T>
struct ComplexUpdate {
  static constexpr Family family = Family::complex_algebra;

  plugin::ComplexUpdate<T> update;

  static void record(const plugin::Item& item, Recorder& recorder) {
    if (item.operands().back().address == 0) return;
    const ComplexUpdate step{plugin::ComplexUpdate<T>::of(item)};
    recorder.add(step, InTurn{step.update.result.rows, step.update.result.cols}.work());
  }

  __device__ __forceinline__ void run(const Step& step) const {
    const plugin::StridedMatrix<T> result = update.result;
    update.run([&](auto value) {
      InTurn{result.rows, result.cols}.for_each(step,
                                                [&](std::int64_t i, std::int64_t j) { result(i, j) = value(i, j); });
    });
  }
};

template <class T>
struct ComplexDot {
  static constexpr Family family = Family::complex_algebra;

  struct Sum {
    T value;

    __device__ void add(Sum other) { value += other.value; }
    [[nodiscard]] __device__ Sum over(Team team) const { return {plugin::sum_over(team, value)}; }
  };

  plugin::InputMatrix<T> x;
  plugin::InputMatrix<T> y;
  T* result;
  Reduction<Sum> reduction;

  static void record(const plugin::Item& item, Recorder& recorder) {
    const auto op = plugin::arguments<schema::Dot>(item);
    const Work work = InTurn{op.x.rows, op.x.cols}.work();
    ComplexDot dot{op.x.input<T>(), op.y.input<T>(), op.result.as<T>().data, Reduction<Sum>::of(work, recorder)};
    if (op.x.address != 0) plugin::straighten(dot.x.stored, dot.y.stored);
    recorder.add(dot, work);
  }

  __device__ __forceinline__ void run(const Step& step) const {
    Sum sum{0};
    InTurn{x.rows(), x.cols()}.for_each(
        step, [&](std::int64_t i, std::int64_t j) { sum.value = plugin::multiply_add(x(i, j), y(i, j), sum.value); });
    if (reduction.finish(step, sum) && step.team().rank() == 0) *result = sum.value;
  }
};

template <class T>
struct ComplexNorm {
  static constexpr Family family = Family::complex_algebra;
  using R = plugin::RealOf<T>;
  using Squares = SquaresOf<double>;

  plugin::StridedMatrix<const T> x;
  R* result;
  Reduction<Squares> reduction;

  static void record(const plugin::Item& item, Recorder& recorder) {
    const auto op = plugin::arguments<schema::Norm2>(item);
    const Work work = InTurn{op.x.rows, op.x.cols}.work();
    ComplexNorm norm{op.x.as<T>(), op.result.as<R>().data, Reduction<Squares>::of(work, recorder)};
    if (op.x.address != 0) plugin::straighten(norm.x);
    recorder.add(norm, work);
  }

  __device__ __forceinline__ void run(const Step& step) const {
    Squares squares;
    InTurn{x.rows, x.cols}.for_each(step, [&](std::int64_t i, std::int64_t j) { squares.add(x(i, j)); });
    if (reduction.finish(step, squares) && step.team().rank() == 0) *result = static_cast<R>(squares.root());
  }
};

}  // namespace sheaf::cuda
