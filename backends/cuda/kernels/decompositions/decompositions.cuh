// Qr, LeastSquares, Eigh and Svd: the SDK's algorithms, with a team for each item. Its working memory is shared memory
// if it fits, and otherwise scratch, so the method is the same at every size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"
#include "sheaf/plugin/helpers/decompositions/decompose.hpp"

namespace sheaf::cuda {

template <template <class> class Op, class T>
struct Decompose {
  using Loops = plugin::decompositions::ColumnLoops<Team>;
  static constexpr Family family =
      plugin::is_complex_number<T> ? Family::complex_decompositions : Family::decompositions;

  plugin::Arguments<Op> op;
  Scratch<std::byte> scratch;
  FailureSlot slot;
  bool is_in_shared;

  __device__ __forceinline__ void run(const Step& step) const {
    std::byte* memory = is_in_shared ? step.shared<std::byte>() : step.data(scratch);
    step.report(slot, plugin::decompositions::decompose<T>(Loops{step.team()}, op,
                                                           {reinterpret_cast<std::uintptr_t>(memory), 0}));
  }

  /// `passes` says how often the op goes over its matrix for each column.
  static void record(const plugin::Item& item, double passes, Recorder& recorder) {
    constexpr std::int64_t most_elements_of_a_warp = 1024;
    const auto given = plugin::arguments<Op>(item);
    const std::int64_t elements = given.a.rows * given.a.cols;
    const std::int64_t longest = std::max(given.a.rows, given.a.cols);
    const int threads =
        team_for(elements <= most_elements_of_a_warp ? std::min<std::int64_t>(longest, warp_threads) : longest);
    const std::size_t bytes = plugin::decompositions::workspace_bytes<Loops, T>(given, 0);
    const bool fits = bytes <= std::size_t{max_shared_bytes_per_thread} * std::max(threads, warp_threads);
    const auto steps = static_cast<double>(std::min(given.a.rows, given.a.cols));
    const double time =
        cost::of_trip + passes * steps * cost::of_instruction * (100 + 4 * static_cast<double>(elements) / threads);
    recorder.add(Decompose{given, recorder.scratch<std::byte>(fits ? 0 : bytes), recorder.failure_slot(item), fits},
                 {.threads = threads, .shared_bytes = fits ? static_cast<int>(bytes) : 0, .time = time});
  }
};

template <class... T>
using DecompositionsIn = List<Decompose<schema::Qr, T>..., Decompose<schema::LeastSquares, T>...,
                              Decompose<schema::Eigh, T>..., Decompose<schema::Svd, T>...>;

template <>
struct KernelsOf<Family::decompositions> : DecompositionsIn<float, double> {};
template <>
struct KernelsOf<Family::complex_decompositions> : DecompositionsIn<plugin::Complex<float>, plugin::Complex<double>> {};

struct DecompositionOps {
  template <class T>
  static void encode(const plugin::Item& item, Recorder& recorder) {
    if (item.op() == SHEAF_OP_QR) return Decompose<schema::Qr, T>::record(item, 2, recorder);
    if (item.op() == SHEAF_OP_EIGH) return Decompose<schema::Eigh, T>::record(item, 12, recorder);
    if (item.op() == SHEAF_OP_SVD) return Decompose<schema::Svd, T>::record(item, 24, recorder);
    Decompose<schema::LeastSquares, T>::record(item, 2, recorder);
  }

  static constexpr auto ops =
      typed_ops<f32_f64_complex, DecompositionOps>(SHEAF_OP_QR, SHEAF_OP_LEAST_SQUARES, SHEAF_OP_EIGH, SHEAF_OP_SVD);
};

}  // namespace sheaf::cuda
