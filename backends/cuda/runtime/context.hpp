// All that a backend has on its card, which buffers and plans share.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <optional>

#include "constant_space.hpp"
#include "device.hpp"
#include "memory.hpp"
#include "queue.hpp"
#include "staging.hpp"
#include "stream.hpp"

namespace sheaf::cuda {

/// Thread-safe. It outlives every buffer and plan.
struct Context {
  Context(int device_number, std::optional<cudaStream_t> borrowed_stream);

  /// Where memory comes from. `internal` is for what is not a user's buffer, such as a plan's records and scratch.
  enum class From { internal, pool, direct, pinned };

  /// If the card is full, this empties both pools and tries again. It then throws `out_of_memory`.
  [[nodiscard]] Memory allocate(std::size_t bytes, From from = From::internal);

  void trim() noexcept;

  Device device;
  Stream stream;
  Pool buffer_pool;
  Pool internal_pool;
  Staging staging{stream};
  ConstantSpace constant_space{stream, staging};
  Queue queue{stream};
};

}  // namespace sheaf::cuda
