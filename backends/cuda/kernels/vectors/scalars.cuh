// Arithmetic on single elements.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/helpers/vectors/rules.hpp"

namespace sheaf::cuda {

template <class T>
struct alignas(record_unit) ScalarItem {
  Real<T> x;
  Real<T> y;
  T* result;
  std::uint32_t op;
};

/// Consecutive items of a chain, for one thread. After a step of several parts, such as a long dot, this has as many,
/// and the last to finish runs the items. So they need no launch of their own.
template <class T>
struct Scalars {
  static constexpr Family family = Family::vectors;

  Stored<ScalarItem<T>> items;
  Counters finished;

  __device__ void run(const Step& step) const {
    if (step.parts() > 1 && !step.arrives_last(finished, 0, step.parts())) return;
    if (step.team().rank() != 0) return;
#pragma unroll 1
    for (std::uint32_t i = 0; i < items.count; ++i) {
      const ScalarItem<T>& item = step.data(items)[i];
      *global(item.result) = plugin::scalar_result(item.op, Step::value(item.x), Step::value(item.y));
    }
  }
};

struct ScalarOps {
  /// A step's time is that of its first item, so it takes only a few.
  static constexpr std::uint32_t most_items = 8;

  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    const auto [x, y, result] = plugin::scalar_op_of(item);
    const ScalarItem<T> scalar{recorder.real<T>(x), recorder.real<T>(y), device_pointer<T>(result), item.op()};
    const auto store = [&] { return recorder.store<ScalarItem<T>>(std::span(&scalar, 1)); };
    auto* previous = recorder.previous<Scalars<T>>();
    if (previous != nullptr && previous->items.count < most_items) {
      previous->items.count += store().count;  // Nothing has been stored since its last item.
      return;
    }
    const int parts = previous == nullptr ? recorder.blocks_of_previous() : 1;
    const Counters finished = recorder.counters(parts > 1 ? 1 : 0);
    recorder.add(Scalars<T>{store(), finished},
                 {.threads = parts > 1 ? block_threads : 1, .parts = parts, .follows_by_part = true});
  }

  static constexpr auto ops =
      typed_ops<f32_f64, ScalarOps>(SHEAF_OP_DIVIDE, SHEAF_OP_MULTIPLY, SHEAF_OP_NEGATE, SHEAF_OP_SQUARE_ROOT);
};

}  // namespace sheaf::cuda
