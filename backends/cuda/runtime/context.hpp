// All that a backend has on its card, which buffers and plans share.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <optional>

#include "runtime/column_cache.hpp"
#include "runtime/constant_space.hpp"
#include "runtime/device.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue.hpp"
#include "runtime/staging.hpp"
#include "runtime/stream.hpp"

namespace sheaf::cuda {

/// Thread-safe. It outlives every buffer and plan.
struct Context {
  Context(int device_number, std::optional<cudaStream_t> borrowed_stream);

  /// Where memory comes from. `internal` is for what is not a user's buffer, such as a plan's records and scratch.
  enum class From { internal, pool, direct, pinned };

  /// If the card is full, this empties the cache and both pools, and tries again. It then throws `out_of_memory`.
  [[nodiscard]] Memory allocate(std::size_t bytes, From from = From::internal);

  void trim() noexcept;

  Gpu device;
  Stream stream;
  std::array<SideStream, 4> side_streams{SideStream(stream), SideStream(stream), SideStream(stream),
                                         SideStream(stream)};
  Pool buffer_pool;
  Pool internal_pool;
  ColumnCache columns{device.card().memory_bytes / 64};
  PinnedStaging staging{stream};
  ConstantSpace constant_space{stream, staging};
  StreamQueue queue{stream};
};

}  // namespace sheaf::cuda
