// Gemm in complex types.
#pragma once

#include <cstdint>

#include "kernels/gemm/patches.cuh"
#include "sheaf/plugin/helpers/gemm/rules.hpp"

namespace sheaf::cuda {

template <class T>
struct ComplexGemm {
  static constexpr Family family = Family::complex_algebra;
  using Layout = Patches<4, 2>;

  plugin::Arguments<schema::Gemm> op;
  Layout patches;

  static void record(const plugin::Item& item, Recorder& recorder) {
    const auto given = plugin::arguments<schema::Gemm>(item);
    const ComplexGemm gemm{given, {given.c.rows, given.c.cols}};
    if (given.c.address != 0) recorder.add(gemm, gemm.patches.work(given.a.cols, 6));
  }

  __device__ __forceinline__ void run(const Step& step) const {
    const std::int64_t depth = op.alpha.now<T>() == T{0} ? 0 : op.a.cols;
    patches.for_each(step, [&](std::int64_t row, std::int64_t col) {
      const plugin::InputMatrix<T> a = op.a.input<T>();
      const plugin::InputMatrix<T> b = op.b.input<T>();
      T sums[Layout::rows][Layout::cols] = {};
#pragma unroll 1
      for (std::int64_t p = 0; p < depth; ++p) {
        patches.add_term(
            sums, row, col, [&](std::int64_t i) { return a(i, p); }, [&](std::int64_t j) { return b(p, j); });
      }
      const T alpha = op.alpha.now<T>();
      const T beta = op.beta.now<T>();
      patches.hand_over(sums, row, col, [&](T sum, std::int64_t i, std::int64_t j) {
        plugin::finish_sum(sum, depth == 0, alpha, beta, op.c.as<T>()(i, j));
      });
    });
  }
};

}  // namespace sheaf::cuda
