// The kernel that runs any mix of records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/core/module.hpp"
#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"

namespace sheaf::cuda {

template <class... First, class... Second>
constexpr List<First..., Second...> operator+(List<First...>, List<Second...>) {
  return {};
}

template <class Kernel, class... Kernels>
SHEAF_HOST_DEVICE constexpr unsigned place_in(List<Kernels...>) {
  static_assert((std::is_same_v<Kernel, Kernels> + ...) == 1, "a kernel's family must list it once");
  unsigned place = 0;
  (void)((!std::is_same_v<Kernel, Kernels> && ++place != 0) && ...);
  return place;
}

template <class Kernel>
inline constexpr auto number_of = static_cast<std::uint16_t>(static_cast<unsigned>(Kernel::family) << 8U |
                                                             place_in<Kernel>(KernelsOf<Kernel::family>{}));

template <class Kernel>
std::uint16_t kernel_number() {
  return number_of<Kernel>;
}

// Were one of these functions a call, each thread would copy the Launch to its stack, which lies in device memory.

template <class Kernel>
__device__ __forceinline__ bool run_if(int number, const std::byte* record, const Step& step) {
  if (number != number_of<Kernel>) return false;
  reinterpret_cast<const Record<Kernel>*>(record)->kernel.run(step);
  return true;
}

template <class... Kernels>
__device__ __forceinline__ void run_part(List<Kernels...>, int number, const std::byte* record, const Step& step) {
  (void)(run_if<Kernels>(number, record, step) || ...);
}

/// `owner` runs one part of each step of the task, or all parts. A step gets exactly the team that it asked for, so
/// its bits do not depend on its neighbours. A larger owner splits into such teams.
///
/// Steps and parts share one loop. With a loop of their own for parts, the compiler would prepare every kernel before
/// it, and keep the results in registers.
template <class Kernels>
__device__ __forceinline__ void run_task(const Launch& launch, Task task, Team owner, int only_part) {
  // The parts of this step that are done. To spare a register, an only part is held here too, as its complement.
  int done = only_part == Assignment::all_parts ? 0 : ~only_part;
  for (std::uint32_t at = task.begin;; owner.sync()) {
    const std::byte* record = launch.records + at * record_unit;
    const StepHeader& header = *reinterpret_cast<const StepHeader*>(record);
    const int parts = header.parts;
    const int part = done < 0 ? ~done : done + (owner.rank() >> header.log2_span);
    if (done >= 0) done += owner.size() >> header.log2_span;
    if (done >= parts) done = 0;
    if (done <= 0) at += header.units;
    if (part < parts && Team(1 << header.log2_span).rank() < header.threads) {
      run_part(Kernels{}, header.kernel, record, Step(launch, header, part));
    }
    if (at == task.end) return;
  }
}

/// A grid with fewer blocks than the launch takes turns at them. A grid of one runs them in order, each after the one
/// before has finished, so it can run several dependency levels.
template <int Blocks, Family... Present>
__global__ void __launch_bounds__(block_threads, Blocks) run_records(const Launch launch) {
  using Kernels = decltype((List<>{} + ... + KernelsOf<Present>{}));
  for (std::uint32_t block = blockIdx.x;;) {
    const Assignment given = launch.assignments[std::size_t{block} * block_warps + threadIdx.x / warp_threads];
    const int which = static_cast<int>(threadIdx.x % warp_threads) >> given.log2_threads;
    if (which < given.teams) {
      const bool takes_all = given.part == Assignment::all_parts;
      run_task<Kernels>(launch, launch.tasks[given.task + (takes_all ? which : 0)], Team(1 << given.log2_threads),
                        given.part + (takes_all ? 0 : which));
    }
    block += gridDim.x;
    if (block >= launch.blocks) return;
    __syncthreads();
  }
}

template <void (*Function)(Launch)>
KernelFunction kernel_function() {
  const auto load = [] {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, Function);
  };
  return {reinterpret_cast<const void*>(Function), load};
}

/// Such a variant has the vector ops too, so that a chain may clear or scale its block without needing the mixed one.
template <int Blocks, Family... Present>
Variant variant_of() {
  return {kernel_function<run_records<Blocks, Family::vectors, Present...>>(), families_of(Family::vectors, Present...),
          Blocks};
}

/// For a family that runs apart.
template <int Blocks, Family Only>
Variant lone_variant_of() {
  return {kernel_function<run_records<Blocks, Only>>(), families_of(Only), Blocks};
}

/// Each of these has `ops`, an array of KernelOp.
template <class... Ops>
std::vector<KernelOp> ops_of() {
  std::vector<KernelOp> ops;
  (std::copy(std::begin(Ops::ops), std::end(Ops::ops), std::back_inserter(ops)), ...);
  return ops;
}

}  // namespace sheaf::cuda
