// Runs the threads of a kernel on the calling thread, one at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hooks.hpp"

namespace sheaf::emulation {

inline constexpr int max_block_threads = 1024;

struct Grid {
  Kernel kernel;
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes;
  int resident_blocks;
};

/// Not thread-safe: callers hold the runtime's lock.
void run_grid(const Grid& grid, const std::byte* parameters);
void seed_thread_order(std::uint64_t seed);

}  // namespace sheaf::emulation
