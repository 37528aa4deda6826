// Axpy, scale, fill, the element-wise product, and the copy of 4-byte and 8-byte words.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/core/member.cuh"
#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"
#include "kernels/core/strips.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/helpers/straighten.hpp"
#include "sheaf/plugin/helpers/vectors/rules.hpp"

namespace sheaf::cuda {

enum class Action : std::uint8_t { axpy, scale, fill, copy };

/// Memory sets the pace, so one kernel serves all four actions, and a warp can run a mix of them in step.
template <class T, class Layout>
struct ElementWise {
  static constexpr Family family = Family::vectors;

  const T* x;
  T* y;
  Layout layout;
  std::uint64_t alpha_bits;  // A Real, taken apart to make the record shorter.
  RealSource alpha_source;
  Action action;

  /// Two such items on one packed output read it only at the element that they are about to write.
  void join(Work& work, Recorder& recorder) const {
    if constexpr (std::is_same_v<Layout, Line<strip_length<T>>>) {
      const auto* previous = recorder.previous<ElementWise>();
      work.follows_by_part = previous != nullptr && previous->y == y && previous->layout.length == layout.length;
    }
  }

  __device__ void run(const Step& step) const {
    const Action what = action;
    const T alpha = Step::value(Real<T>{alpha_bits, alpha_source});
    if (what == Action::axpy && alpha == 0) return;
    const bool reads_x = what == Action::axpy || what == Action::copy;
    const bool reads_y = what == Action::axpy || what == Action::scale;
    layout.for_each_strip(step, [&](const auto& strip) {
      T* const first_y = y + strip.y;
      T xs[strip_length<T>] = {};
      T ys[strip_length<T>] = {};
      if (reads_x) load_strip(x + strip.x, strip.x_stride, strip.count, xs);
      if (reads_y) load_strip(first_y, strip.y_stride, strip.count, ys);
#pragma unroll
      for (int i = 0; i < strip_length<T>; ++i) {
        const T with_x = reads_y ? fma(alpha, xs[i], ys[i]) : xs[i];
        const T without_x = reads_y ? alpha * ys[i] : alpha;
        ys[i] = reads_x ? with_x : without_x;
      }
      store_strip(first_y, strip.y_stride, strip.count, ys);
    });
  }
};

template <class T>
using PackedElementWise = ElementWise<T, Line<strip_length<T>>>;
template <class T>
using StridedElementWise = ElementWise<T, Grid<strip_length<T>>>;

/// An action that does not read x takes y in its place.
template <class T, class Steps>
SHEAF_HOST_DEVICE void record_element_wise(Action action, plugin::StridedMatrix<const T> x, plugin::StridedMatrix<T> y,
                                           Real<T> alpha, Steps& steps) {
  if (y.empty()) return;
  plugin::straighten(y, x);
  if (y.rows > 1 || !x.has_packed_rows() || !y.has_packed_rows()) {
    const auto grid = Grid<strip_length<T>>::of(x, y);
    return steps.add(StridedElementWise<T>{x.data, y.data, grid, alpha.bits, alpha.source, action}, grid.work());
  }
  const PackedElementWise<T> kernel{x.data, y.data, {y.cols}, alpha.bits, alpha.source, action};
  steps.add(kernel, kernel.layout.work());
}

/// A strip holds places in two operands, and this has three. So its layout gives rows as x and columns as y.
template <class T, class Layout>
struct ElementProduct {
  static constexpr Family family = Family::vectors;

  plugin::StridedMatrix<const T> x;
  plugin::StridedMatrix<const T> y;
  plugin::StridedMatrix<T> result;
  Layout layout;

  __device__ void run(const Step& step) const {
    layout.for_each_strip(step, [&](const auto& strip) {
      const auto first = [&](const auto& of) { return of.data + strip.x * of.row_stride + strip.y * of.col_stride; };
      const auto stride = [&](const auto& of) {
        return strip.x_stride * of.row_stride + strip.y_stride * of.col_stride;
      };
      T xs[strip_length<T>] = {};
      T ys[strip_length<T>] = {};
      load_strip(first(x), stride(x), strip.count, xs);
      load_strip(first(y), stride(y), strip.count, ys);
#pragma unroll
      for (int i = 0; i < strip_length<T>; ++i) xs[i] *= ys[i];
      store_strip(first(result), stride(result), strip.count, xs);
    });
  }
};

template <class T>
using LineProduct = ElementProduct<T, Line<strip_length<T>>>;
template <class T>
using GridProduct = ElementProduct<T, Grid<strip_length<T>>>;

template <class T, class Steps>
SHEAF_HOST_DEVICE void record_hadamard(const plugin::Arguments<schema::Hadamard>& op, Steps& steps) {
  auto x = op.x.as<T>();
  auto y = op.y.as<T>();
  auto result = op.result.as<T>();
  if (result.empty()) return;
  plugin::straighten(result, x, y);
  if (result.rows == 1) {  // The row strides are 0, so a Line's x does not count.
    const LineProduct<T> kernel{x, y, result, {result.cols}};
    return steps.add(kernel, kernel.layout.work());
  }
  const bool down = Grid<strip_length<T>>::of(x, result).down || Grid<strip_length<T>>::of(y, result).down;
  const GridProduct<T> kernel{x, y, result, {result.rows, result.cols, 1, 0, 0, 1, down}};
  steps.add(kernel, kernel.layout.work());
}

struct ElementWiseOps {
  SHEAF_HOST_DEVICE static Action action_of(std::uint32_t op) {
    if (op == SHEAF_OP_COPY) return Action::copy;
    if (op == SHEAF_OP_AXPY) return Action::axpy;
    return op == SHEAF_OP_SCALE ? Action::scale : Action::fill;
  }

  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    if (item.op() == SHEAF_OP_HADAMARD) return record_hadamard<T>(plugin::arguments<schema::Hadamard>(item), recorder);
    const auto [x, y, alpha] = plugin::element_update_of(item, item.op());
    record_element_wise(action_of(item.op()), plugin::strided_matrix<const T>(x), plugin::strided_matrix<T>(y),
                        recorder.real<T>(alpha), recorder);
  }

  template <class T>
  using MemberKernels = List<PackedElementWise<T>, StridedElementWise<T>, LineProduct<T>, GridProduct<T>>;

  SHEAF_HOST_DEVICE static bool takes_members(std::uint32_t op) {
    return op == SHEAF_OP_AXPY || op == SHEAF_OP_SCALE || op == SHEAF_OP_FILL || op == SHEAF_OP_COPY ||
           op == SHEAF_OP_HADAMARD;
  }

  /// All but Hadamard have y as their last operand, and all but Copy one coefficient. A copy has one type.
  template <class T, class Steps>
  SHEAF_HOST_DEVICE static void encode_member(const Member& member, Steps& steps) {
    const GroupTable& group = member.group;
    if (group.op == SHEAF_OP_HADAMARD) return record_hadamard<T>(member.arguments<schema::Hadamard>(), steps);
    const sheaf_operand x = member.operand_of(group.operands[0]);
    const sheaf_operand y = group.operands[1].whole.type != 0 ? member.operand_of(group.operands[1]) : x;
    if (x.type != y.type) return steps.refuse();
    record_element_wise(action_of(group.op), plugin::strided_matrix<const T>(x), plugin::strided_matrix<T>(y),
                        real_of<T>(member.real_at(0)), steps);
  }

  static constexpr auto ops =
      typed_ops<f32_f64, ElementWiseOps>(SHEAF_OP_AXPY, SHEAF_OP_SCALE, SHEAF_OP_FILL, SHEAF_OP_HADAMARD);
};

}  // namespace sheaf::cuda
