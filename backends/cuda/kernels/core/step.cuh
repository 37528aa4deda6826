// What a step has to work with as it runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "kernels/core/module.hpp"
#include "kernels/core/program.hpp"
#include "kernels/core/team.cuh"

namespace sheaf::cuda {

/// Each module has its own, and they hold the same.
static __constant__ __align__(16) std::byte constant_space[constant_space_bytes];

/// Tells the compiler that a pointer from a record is not one to shared memory, which makes its loads cheaper.
template <class T>
__device__ T* global(T* pointer) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

/// The block's dynamic shared memory.
__device__ inline std::byte* block_memory() {
#ifdef __CUDACC__
  extern __shared__ __align__(16) std::byte memory[];
  return memory;
#else
  return static_cast<std::byte*>(emulation::dynamic_shared_memory());
#endif
}

template <class T>
__device__ const T* stored_in(const Launch& launch, Stored<T> stored) {
  return reinterpret_cast<const T*>(launch.stored + stored.offset * record_unit);
}

/// One team's view of one part of a step. The parts of a step run in any order, and must not wait for each other.
class Step {
 public:
  __device__ Step(const Launch& launch, const StepHeader& header, int part)
      : launch_(launch), header_(header), part_(part) {}

  [[nodiscard]] __device__ Team team() const { return Team(header_.threads); }
  [[nodiscard]] __device__ int part() const { return part_; }
  [[nodiscard]] __device__ int parts() const { return header_.parts; }

  /// The team's shared memory, aligned to 16 bytes. It starts with no values.
  template <class T>
  [[nodiscard]] __device__ T* shared() const {
    const unsigned first_thread = threadIdx.x - team().rank();
    return reinterpret_cast<T*>(block_memory() + first_thread * launch_.shared_bytes_per_thread);
  }

  template <class T>
  [[nodiscard]] __device__ const T* data(Stored<T> stored) const {
    return stored_in(launch_, stored);
  }

  template <class T>
  [[nodiscard]] __device__ T* data(Scratch<T> scratch) const {
    return reinterpret_cast<T*>(launch_.scratch + scratch.offset);
  }

  [[nodiscard]] __device__ unsigned* data(Counters counters) const {
    return reinterpret_cast<unsigned*>(launch_.stored + counters.offset * record_unit);
  }

  /// Constant space is read by offset, since only that goes through the constant cache.
  template <class T>
  [[nodiscard]] __device__ static T value(Uniform<T> uniform) {
    if (uniform.place % 2 == 0) return *global(reinterpret_cast<const T*>(uniform.place));
    return *reinterpret_cast<const T*>(constant_space + (uniform.place - 1));
  }

  template <class T>
  [[nodiscard]] __device__ static T value(Real<T> real) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    if (real.source == RealSource::number) return __builtin_bit_cast(T, static_cast<Bits>(real.bits));
    if (real.source == RealSource::f32) return static_cast<T>(value(Uniform<float>{real.bits}));
    return static_cast<T>(value(Uniform<double>{real.bits}));
  }

  /// True for the last of the `count` teams that call it with this counter. That team can read what the others wrote
  /// before their calls. The counter is then ready for the next run.
  [[nodiscard]] __device__ bool arrives_last(Counters counters, int which, int count) const {
    __threadfence();
    team().sync();
    bool last = false;
    if (team().rank() == 0) {
      unsigned* counter = data(counters) + which;
      const auto others = static_cast<unsigned>(count - 1);
      last = atomicInc(counter, others) == others;
      __threadfence();
    }
    team().sync();
    return team().any(last);
  }

  /// Reports the failure, if there is one. All threads of the step have found the same.
  __device__ void report(FailureSlot slot, const std::optional<plugin::Failure>& failure) const {
    if (failure && part_ == 0 && team().rank() == 0) fail(slot, {failure->code, failure->detail});
  }

  /// Reports that the item met bad data. One thread calls it. The item's other parts and steps still run.
  __device__ void fail(FailureSlot slot, const LoggedFailure& failure) const {
    const FailureLog log = launch_.current_log != nullptr ? *launch_.current_log : launch_.log;
    log.slots[slot.index] = failure;
    // A store, since not every bus carries an atomic exchange to host memory.
#ifdef __CUDACC__
    *static_cast<volatile int*>(log.any_failed) = 1;  // which PTX takes as relaxed, for the whole system
#else
    __atomic_store_n(log.any_failed, 1, __ATOMIC_RELAXED);
#endif
  }

 private:
  const Launch& launch_;
  const StepHeader& header_;  // in memory, so that it takes no registers
  int part_;
};

}  // namespace sheaf::cuda
