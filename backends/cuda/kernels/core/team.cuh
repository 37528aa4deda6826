// The threads that run a step together.
#pragma once

#include <cstdint>

#include "kernels/core/program.hpp"

namespace sheaf::cuda {

/// 1, 2, 4, 8, 16 or 32 neighbouring lanes of a warp, or a whole block. All of its threads must make each call.
class Team {
 public:
  static constexpr bool is_alone = false;

  /// The team of that size to which this thread belongs. With a constant size, every loop below unrolls.
  __device__ explicit Team(int size) : size_(size) {}

  [[nodiscard]] __device__ int size() const { return size_; }
  [[nodiscard]] __device__ int rank() const { return static_cast<int>(threadIdx.x) & (size_ - 1); }
  [[nodiscard]] __device__ bool is_block() const { return size_ > warp_threads; }

  /// This thread's part of the team, if that is split to do so many jobs side by side. It is at most a warp.
  [[nodiscard]] __device__ Team crew_for(int jobs) const {
    int threads = size_ < warp_threads ? size_ : warp_threads;
    while (threads > 1 && size_ / threads < jobs) threads /= 2;
    return Team(threads);
  }

  /// The team's lanes in this thread's warp.
  [[nodiscard]] __device__ unsigned mask() const {
    if (size_ >= warp_threads) return ~0U;
    return ((1U << size_) - 1) << (threadIdx.x & (warp_threads - size_));
  }

  /// Waits for the team. What its threads wrote before, all of them can read after.
  __device__ void sync() const {
    if (is_block()) {
      __syncthreads();
    } else {
      __syncwarp(mask());
    }
  }

  // The rest exchange numbers of 4 or 8 bytes, and do not order memory.

  /// The `value` of the thread with the rank `from`.
  template <class T>
  [[nodiscard]] __device__ T broadcast(T value, int from) const {
    if (!is_block()) return __shfl_sync(mask(), value, from, size_);
    T* slots = free_slots<T>();
    if (rank() == from) slots[0] = value;
    __syncthreads();
    return slots[0];
  }

  /// Combines all threads' values in a fixed tree. Each gets the same bits, if `combine` is commutative.
  template <class T, class Combine>
  [[nodiscard]] __device__ T reduce(T value, Combine combine) const {
    for (int distance = is_block() ? warp_threads / 2 : size_ / 2; distance > 0; distance /= 2) {
      value = combine(value, __shfl_xor_sync(mask(), value, distance));
    }
    if (!is_block()) return value;
    T* slots = free_slots<T>();
    if (rank() % warp_threads == 0) slots[rank() / warp_threads] = value;
    __syncthreads();
    return combine(combine(slots[0], slots[1]), combine(slots[2], slots[3]));
  }

  template <class T>
  [[nodiscard]] __device__ T sum(T value) const {
    return reduce(value, [](T x, T y) { return x + y; });
  }

  template <class T>
  [[nodiscard]] __device__ T least(T value) const {
    return reduce(value, [](T x, T y) { return y < x ? y : x; });
  }

  [[nodiscard]] __device__ bool any(bool vote) const {
    const int votes = static_cast<int>(vote);
    return (is_block() ? __syncthreads_or(votes) : __any_sync(mask(), votes)) != 0;
  }

 private:
  __device__ static void* slots() {
    __shared__ std::uint64_t memory[block_warps];
    return memory;
  }

  /// One for each warp of the block, once the last exchange has been read.
  template <class T>
  __device__ static T* free_slots() {
    static_assert(block_warps == 4 && sizeof(T) <= sizeof(std::uint64_t));
    __syncthreads();
    return static_cast<T*>(slots());
  }

  int size_;
};

}  // namespace sheaf::cuda
