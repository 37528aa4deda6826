// Gram. Threads read the picked rows where they lie, sum patches of the lower triangle, and write each sum twice.
#pragma once

#include <cstdint>

#include "kernels/gemm/patches.cuh"
#include "sheaf/plugin/helpers/gemm/rules.hpp"

namespace sheaf::cuda {

template <class T>
struct GramStep {
  static constexpr Family family = Family::grams;
  using Layout = Patches<4, 4>;

  plugin::Arguments<schema::Gram> op;
  Layout patches;
  FailureSlot slot;

  __device__ __forceinline__ void run(const Step& step) const {
    const plugin::GramTerms<T> terms(op);
    if (const auto failure = terms.failure(step.team())) return step.report(slot, failure);
    const T alpha = op.alpha.now<T>();
    const T beta = op.beta.now<T>();
    const std::int64_t count = alpha == 0 ? 0 : terms.count();
    patches.for_each(step, [&](std::int64_t row, std::int64_t col) {
      if (col > row) return;
      T sums[Layout::rows][Layout::cols] = {};
#pragma unroll 1
      for (std::int64_t term = 0; term < count; ++term) {
        const std::int64_t picked = terms.row(term);
        const T weight = terms.weight(term);
        patches.add_term(
            sums, row, col, [&](std::int64_t i) { return weight * terms.table(picked, i); },
            [&](std::int64_t j) { return terms.table(picked, j); });
      }
      patches.hand_over(sums, row, col, [&](T sum, std::int64_t i, std::int64_t j) {
        if (j <= i) plugin::finish_sum(sum, count == 0, alpha, beta, op.c.as<T>()(i, j));
        if (j < i) plugin::finish_sum(sum, count == 0, alpha, beta, op.c.as<T>()(j, i));
      });
    });
  }
};

template <>
struct KernelsOf<Family::grams> : InBothTypes<GramStep> {};

struct GramOps {
  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    const auto op = plugin::arguments<schema::Gram>(item);
    const GramStep<T> gram{op, {op.c.rows, op.c.cols}, recorder.failure_slot(item)};
    recorder.add(gram, gram.patches.work(plugin::GramTerms<T>(op).count(), 2));
  }

  static constexpr auto ops = typed_ops<f32_f64, GramOps>(SHEAF_OP_GRAM);
};

}  // namespace sheaf::cuda
