// The kernel that runs the members of groups. members.hpp gives the idea.
//
// It takes lists of ops. Each has
//
//     template <class T> using MemberKernels = List<...>;
//     static bool takes_members(std::uint32_t op);
//     template <class T, class Steps> static void encode_member(const Member& member, Steps& steps);
//
// The last adds at most one step, or else calls `steps.refuse()`. Both functions are for the host and the card.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>

#include "kernels/core/member.cuh"
#include "kernels/core/run_records.cuh"

namespace sheaf::cuda {

/// On the card: takes a member's step into a slot. A header with no units ends the chain, and one with no threads is a
/// member that has no effect.
struct SlotWriter {
  std::byte* slot;

  template <class Kernel>
  SHEAF_HOST_DEVICE void add(const Kernel& kernel, const Work& work) const {
    static_assert(sizeof(Record<Kernel>) <= record_slot_bytes);
    new (slot) Record<Kernel>{{number_of<Kernel>, 1, 1, static_cast<std::uint8_t>(work.threads), 0}, kernel};
  }
  SHEAF_HOST_DEVICE void refuse() const {}
};

/// On the host: notes only what the step needs.
struct WorkProbe {
  Work work{.threads = 0};

  template <class Kernel>
  SHEAF_HOST_DEVICE void add(const Kernel& /*kernel*/, const Work& its_work) {
    work = its_work;
  }
  SHEAF_HOST_DEVICE void refuse() { work.parts = 0; }

  [[nodiscard]] MemberNeeds needs() const {
    if (work.parts != 1 || work.shared_bytes > block_threads * max_member_bytes_per_thread) {
      return {0, MemberNeeds::too_large, 0};
    }
    if (work.threads == 0) return {};
    const int span =
        std::max({work.threads, threads_per_slot, team_for(divide_up(work.shared_bytes, max_member_bytes_per_thread))});
    return {static_cast<std::uint16_t>(std::clamp<double>(work.time / MemberNeeds::time_unit, 1, UINT16_MAX)),
            static_cast<std::uint8_t>(std::countr_zero(static_cast<unsigned>(span))),
            static_cast<std::uint8_t>(divide_up(work.shared_bytes, 16 * span))};
  }
};

template <class T, class... Ops, class Steps>
SHEAF_HOST_DEVICE __forceinline__ void encode_member(const Member& member, Steps& steps) {
  (void)((Ops::takes_members(member.group.op) && (Ops::template encode_member<T>(member, steps), true)) || ...);
}

/// Makes the record of a chain's step number `step`. The chain runs through all of the groups in turn.
template <class T, class... Ops>
__device__ __forceinline__ void fill_slot(const Launch& launch, std::uint32_t chain, std::uint32_t step,
                                          std::byte* slot) {
  const GroupTable* group = stored_in(launch, launch.bundle.groups);
  for (std::uint32_t left = launch.bundle.groups.count; left != 0; --left, ++group) {
    const std::uint32_t* starts = stored_in(launch, group->chain_starts);
    const bool has_chains = group->chain_starts.count != 0;
    const std::uint32_t first = has_chains ? starts[chain] : chain;
    const std::uint32_t length = has_chains ? starts[chain + 1] - first : 1;
    if (step < length) {
      const std::uint32_t number =
          group->order.count != 0 ? stored_in(launch, group->order)[first + step] : first + step;
      new (slot) StepHeader{0, 1, 1, 0, 0};
      const SlotWriter writer{slot};
      return encode_member<T, Ops...>({*group, number, step != 0, step + 1 < length}, writer);
    }
    step -= length;
  }
  new (slot) StepHeader{};
}

/// A team runs one chain. Its first threads each make a record, so a large team waits for the columns only once in
/// several steps.
template <int Blocks, class T, class... Ops>
__global__ void __launch_bounds__(block_threads, Blocks) run_members(const Launch launch) {
  using Kernels = decltype((List<>{} + ... + typename Ops::template MemberKernels<T>{}));
  const Assignment given = launch.assignments[std::size_t{blockIdx.x} * block_warps + threadIdx.x / warp_threads];
  const int which = static_cast<int>(threadIdx.x % warp_threads) >> given.log2_threads;
  if (which >= given.teams) return;
  const std::uint32_t chain = stored_in(launch, launch.bundle.chains)[given.task + which];
  const Team owner(1 << given.log2_threads);
#pragma unroll 1
  for (std::uint32_t step = 0;; ++step, owner.sync()) {
    const int slot_count = owner.size() / threads_per_slot;
    const std::uint32_t place = step & (slot_count - 1);
    std::byte* slots = block_memory() + block_threads * launch.shared_bytes_per_thread +
                       (threadIdx.x - owner.rank()) / threads_per_slot * record_slot_bytes;
    if (place == 0) {
      if (owner.rank() < slot_count) {
        fill_slot<T, Ops...>(launch, chain, step + owner.rank(), slots + owner.rank() * record_slot_bytes);
      }
      owner.sync();
    }
    const std::byte* record = slots + place * record_slot_bytes;
    const StepHeader& header = *reinterpret_cast<const StepHeader*>(record);
    if (header.units == 0) return;
    if (owner.rank() < header.threads) run_part(Kernels{}, header.kernel, record, Step(launch, header, 0));
  }
}

template <int Blocks, class T, class... Ops>
MemberVariant member_variant_of() {
  const auto needs_of = [](const GroupTable& group, std::uint32_t number) {
    WorkProbe probe;
    const bool is_chained = group.chain_starts.count != 0;  // which needs the most
    encode_member<T, Ops...>({group, number, is_chained, is_chained}, probe);
    return probe.needs();
  };
  return {kernel_function<run_members<Blocks, T, Ops...>>(), sizeof(T) == 4 ? DataType::f32 : DataType::f64,
          [](std::uint32_t op) { return (Ops::takes_members(op) || ...); }, needs_of};
}

}  // namespace sheaf::cuda
