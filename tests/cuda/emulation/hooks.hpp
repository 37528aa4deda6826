// What device.hpp calls in the emulated runtime.
#pragma once

#include <driver_types.h>
#include <vector_types.h>

#include <cstddef>
#include <cstdint>
#include <span>

#pragma GCC visibility push(default)
namespace sheaf::emulation {

/// Where the linker gathered the `__shared__` and `__constant__` variables of one program or plugin.
struct Module {
  std::span<std::byte> shared;
  std::span<std::byte> constants;
};

struct Parameter {
  std::size_t size;
  std::size_t alignment;
  bool is_pointer;
};

struct Kernel {
  const Module* module;
  const void* function;
  /// Calls `function` with parameters that lie one after another, each at its alignment.
  void (*call)(const void* function, const std::byte* parameters);
  std::span<const Parameter> parameters;
};

enum class WarpOp : std::uint8_t { sync, shuffle, ballot, match };

/// A thread's copies to shared memory that it has not waited for, in a ring.
struct AsyncCopies {
  struct Copy {
    void* to;
    const void* from;
    std::uint16_t size;
    std::uint16_t zeros;
    std::uint32_t group;
  };

  static constexpr std::uint32_t capacity = 256;
  std::uint32_t issued, done, groups;
  Copy ring[capacity];
};

const Module* add_module(const Module& module);
/// Lets the runtime take the kernel by its address. Returns that.
const void* add_kernel(const Kernel& kernel);

// The rest is for kernels.

/// Stands for `extern __shared__`. The memory is aligned to 16 bytes.
[[nodiscard]] void* dynamic_shared_memory();
[[nodiscard]] int lane();
/// Waits for the lanes in `mask`. A shuffle returns the `value` of the lane `source`.
std::uint64_t meet_warp(WarpOp op, unsigned mask, std::uint64_t value, int source);
/// Waits for the block, and returns how many of its threads voted.
int meet_block(bool vote, const char* file, int line);
/// Where blocks are interleaved, others may run now.
void before_store();
[[nodiscard]] AsyncCopies& async_copies();
[[noreturn]] void kernel_fault(const char* message);
void fence();
void after_atomic();

}  // namespace sheaf::emulation

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
