// The one kernel, which runs any mix of steps. All device code is in this module, so that it shares constant space.
#ifdef __CUDACC__
#pragma nv_diag_suppress 186  // in templates, some instances compare an unsigned number with zero
#endif

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

#include "kernels/core/module.hpp"
#include "kernels/ops.cuh"

namespace sheaf::cuda {
namespace {

// Were one of these functions a call, each thread would copy the Launch to its stack, which lies in device memory.

template <Families Present, class Kernel>
__device__ __forceinline__ bool run_if(int number, const std::byte* record, const Step& step) {
  if constexpr ((Present >> static_cast<unsigned>(Kernel::family) & 1U) != 0) {
    constexpr int own_number = place_in<Kernel>(AllKernels{});
    if (number == own_number) {
      reinterpret_cast<const Record<Kernel>*>(record)->kernel.run(step);
      return true;
    }
  }
  return false;
}

template <Families Present, class... Kernels>
__device__ __forceinline__ void run_part(List<Kernels...>, int number, const std::byte* record, const Step& step) {
  (void)(run_if<Present, Kernels>(number, record, step) || ...);
}

/// `owner` runs one part of each step of the task, or all parts. A step gets exactly the team that it asked for, so
/// its bits do not depend on its neighbours. A larger owner splits into such teams.
///
/// Steps and parts share one loop. With a loop of their own for parts, the compiler would prepare every kernel before
/// it, and keep the results in registers.
template <Families Present>
__device__ __forceinline__ void run_task(const Launch& launch, Task task, Team owner, int only_part) {
  // The parts of this step that are done. To spare a register, an only part is held here too, as its complement.
  int done = only_part == Assignment::all_parts ? 0 : ~only_part;
  for (std::uint32_t at = task.begin;; owner.sync()) {
    const std::byte* record = launch.records + at * record_unit;
    const StepHeader& header = *reinterpret_cast<const StepHeader*>(record);
    const auto parts = static_cast<int>(header.parts);
    const int part = done < 0 ? ~done : done + (owner.rank() >> header.log2_span);
    if (done >= 0) done += owner.size() >> header.log2_span;
    if (done >= parts) done = 0;
    if (done <= 0) at += header.units;
    if (part < parts && Team(1 << header.log2_span).rank() < header.threads) {
      run_part<Present>(AllKernels{}, header.kernel, record, Step(launch, header, part));
    }
    if (at == task.end) return;
  }
}

/// A grid with fewer blocks than the launch takes turns at them. A grid of one runs them in order, each after the one
/// before has finished, so it can run several dependency levels.
template <Families Present, int Blocks>
__global__ void __launch_bounds__(block_threads, Blocks) run_launch(const Launch launch) {
  for (std::uint32_t block = blockIdx.x;;) {
    const Assignment given = launch.assignments[std::size_t{block} * block_warps + threadIdx.x / warp_threads];
    const int which = static_cast<int>(threadIdx.x % warp_threads) >> given.log2_threads;
    if (which < given.teams) {
      const bool takes_all = given.part == Assignment::all_parts;
      run_task<Present>(launch, launch.tasks[given.task + (takes_all ? which : 0)], Team(1 << given.log2_threads),
                        given.part + (takes_all ? 0 : which));
    }
    block += gridDim.x;
    if (block >= launch.blocks) return;
    __syncthreads();
  }
}

using KernelFunction = void (*)(Launch);

template <std::size_t... Index>
constexpr std::array<KernelFunction, sizeof...(Index)> instances(std::index_sequence<Index...>) {
  return {run_launch<variants[Index].families, variants[Index].blocks>...};
}

constexpr std::array functions = instances(std::make_index_sequence<std::size(variants)>());
static_assert(variants[functions.size() - 1].families == all_families);

template <class... Ops>
std::vector<KernelOp> ops_of(List<Ops...>) {
  std::vector<KernelOp> ops;
  (std::copy(std::begin(Ops::ops), std::end(Ops::ops), std::back_inserter(ops)), ...);
  return ops;
}

}  // namespace

const void* constant_space_symbol() noexcept { return constant_space; }

cudaError_t load_kernels() noexcept {
  for (const KernelFunction function : functions) {
    cudaFuncAttributes attributes{};
    if (const cudaError_t error = cudaFuncGetAttributes(&attributes, function); error != cudaSuccess) return error;
  }
  return cudaSuccess;
}

std::vector<KernelOp> all_ops() { return ops_of(AllOps{}); }

cudaError_t start_launch(Launch launch, Families families, unsigned grid, cudaStream_t stream) noexcept {
  std::size_t variant = 0;
  while ((families & ~variants[variant].families) != 0) ++variant;
  void* arguments[] = {&launch};
#if defined(__CUDACC__) && CUDART_VERSION < 12060  // whose template takes no pointer to a function
  const auto* kernel = reinterpret_cast<const void*>(functions[variant]);
#else
  const KernelFunction kernel = functions[variant];
#endif
  return cudaLaunchKernel(kernel, dim3(grid), dim3(block_threads), arguments,
                          std::size_t{launch.shared_bytes_per_thread} * block_threads, stream);
}

}  // namespace sheaf::cuda
