// Every op, and the variants of the kernel that run them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/embeddings/embedding_bag.cuh"
#include "kernels/embeddings/scatter_add.cuh"
#include "kernels/gemm/gemm.cuh"
#include "kernels/nd4j/nd4j.cuh"
#include "kernels/solvers/solvers.cuh"
#include "kernels/vectors/copy.cuh"
#include "kernels/vectors/dot.cuh"
#include "kernels/vectors/element_wise.cuh"
#include "kernels/vectors/norm.cuh"
#include "kernels/vectors/scalars.cuh"
#include "kernels/word2vec/word2vec.cuh"

namespace sheaf::cuda {

/// Each has `Kernels`, a List of those that no other entry lists, and `ops`, an array of KernelOp.
// clang-format off
using AllOps = List<
    GemmOps,
    ElementWiseOps,
    DotOps,
    NormOps,
    ScalarOps,
    solvers::Ops,
    Nd4jOps,
    Word2vecOps,
    EmbeddingBagOps,
    ScatterAddOps,
    CopyOps>;
// clang-format on

/// One instance of the kernel. It needs the registers of its hungriest family, and takes time to compile.
struct Variant {
  Families families;
  int blocks;  ///< That a multiprocessor must be able to hold. A thread then has at most 512 / blocks registers.
};

inline constexpr Families all_families = 0xFFFF;

/// A launch uses the first that has all of its families.
inline constexpr Variant variants[] = {
    {families_of(Family::vectors, Family::casts), 7},
    {families_of(Family::vectors, Family::embeddings), 4},
    {families_of(Family::vectors, Family::small_solvers), 5},
    {families_of(Family::vectors, Family::small_gemms_f32), 5},
    {families_of(Family::vectors, Family::small_gemms_f32, Family::small_gemms_f64), 4},
    {families_of(Family::vectors, Family::casts, Family::small_gemms_f32, Family::small_gemms_f64, Family::large_gemms),
     3},
    {all_families, 2},
};

template <class... First, class... Second>
constexpr List<First..., Second...> operator+(List<First...>, List<Second...>) {
  return {};
}

template <class... Ops>
constexpr auto kernels_of(List<Ops...>) {
  return (List<>{} + ... + (typename Ops::Kernels()));
}

using AllKernels = decltype(kernels_of(AllOps{}));

template <class Kernel, class... Kernels>
SHEAF_HOST_DEVICE constexpr std::uint8_t place_in(List<Kernels...>) {
  static_assert((std::is_same_v<Kernel, Kernels> + ...) == 1, "a kernel must be listed once");
  std::uint8_t place = 0;
  (void)((!std::is_same_v<Kernel, Kernels> && ++place != 0) && ...);
  return place;
}

template <class Kernel>
std::uint8_t kernel_number() {
  return place_in<Kernel>(AllKernels{});
}

}  // namespace sheaf::cuda
