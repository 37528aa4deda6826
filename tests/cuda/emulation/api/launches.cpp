#include <algorithm>
#include <climits>
#include <cstring>
#include <utility>

#include "fault.hpp"
#include "runtime.hpp"

using namespace sheaf::emulation;

namespace {

constexpr int oldest_capability = 75;
constexpr int shared_bytes_without_asking = 48 << 10;
constexpr std::size_t most_parameter_bytes = 32764;

template <class Body>
cudaError_t kernel_call(Body body) {
  return device_call([&](Runtime& state) -> cudaError_t {
    if (state.machine.kernel_error != cudaSuccess) return state.machine.kernel_error;
    return state.machine.capability < oldest_capability ? cudaErrorNoKernelImageForDevice : body(state);
  });
}

int shared_bytes_allowed(Runtime& state, const void* kernel) {
  const auto asked = state.shared_memory_asked.find({Runtime::current_device, kernel});
  return asked == state.shared_memory_asked.end() ? shared_bytes_without_asking : asked->second;
}

bool fits(dim3 size, dim3 most) {
  return size.x - 1 < most.x && size.y - 1 < most.y && size.z - 1 < most.z;  // 0 wraps round
}

bool within_limits(dim3 grid, dim3 block) {
  return fits(grid, {INT_MAX, 65535, 65535}) && fits(block, {1024, 1024, 64}) &&
         block.x * block.y * block.z <= max_block_threads;
}

void check_pointer(Runtime& state, const Parameter& parameter) {
  const void* pointer = *static_cast<const void* const*>(parameter.value);
  if (pointer && !state.memory.arena().covers(pointer))
    fault("a kernel is given %p, which is pageable memory", pointer);
}

Payload pack(Runtime& state, std::span<const Parameter> parameters) {
  std::size_t size = 0;
  for (const Parameter& parameter : parameters) size = round_up(size, parameter.alignment) + parameter.size;
  if (size > most_parameter_bytes) fault("a kernel has %zu bytes of parameters", size);

  Payload packed = state.streams.payload(size);
  std::size_t offset = 0;
  for (const Parameter& parameter : parameters) {
    if (parameter.is_pointer) check_pointer(state, parameter);
    offset = round_up(offset, parameter.alignment);
    std::memcpy(reinterpret_cast<std::byte*>(packed.data()) + offset, parameter.value, parameter.size);
    offset += parameter.size;
  }
  return packed;
}

}  // namespace

cudaError_t sheaf::emulation::launch(const Kernel& kernel, dim3 grid, dim3 block, std::span<const Parameter> parameters,
                                     std::size_t shared_bytes, cudaStream_t stream) {
  return kernel_call([&](Runtime& state) {
    Stream* queue = state.find_stream(stream);
    if (!queue || queue->device != Runtime::current_device) return cudaErrorInvalidResourceHandle;
    if (!within_limits(grid, block)) return cudaErrorInvalidConfiguration;
    if (std::cmp_greater(shared_bytes, shared_bytes_allowed(state, kernel.function))) return cudaErrorInvalidValue;

    ++state.counters.launches;
    state.counters.blocks += std::int64_t{grid.x} * grid.y * grid.z;
    if (state.launches_until_crash > 0 && --state.launches_until_crash == 0) {
      state.streams.issue(*queue, command::Crash{});
    } else {
      const Grid launched{kernel, grid, block, shared_bytes, state.machine.resident_blocks};
      state.streams.issue(*queue, command::Launch{launched, pack(state, parameters)});
    }
    return cudaSuccess;
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return kernel_call([&](Runtime& state) {
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      return value >= -1 && value <= 100 ? cudaSuccess : cudaErrorInvalidValue;
    }
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
      fault("kernel attribute %d is not emulated", attribute);
    if (value < 0 || value > state.shared_memory_limit()) return cudaErrorInvalidValue;
    state.shared_memory_asked[{Runtime::current_device, kernel}] = value;
    return cudaSuccess;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return kernel_call([&](Runtime& state) {
    *attributes = {};
    attributes->maxThreadsPerBlock = max_block_threads;
    attributes->maxDynamicSharedSizeBytes = shared_bytes_allowed(state, kernel);
    attributes->binaryVersion = attributes->ptxVersion = state.machine.capability;
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          std::size_t shared_bytes) {
  return kernel_call([&](Runtime& state) {
    if (threads <= 0) return cudaErrorInvalidValue;
    const auto by_shared_memory =
        static_cast<int>(state.shared_memory_limit() / std::max<std::size_t>(shared_bytes, 1));
    const bool can_launch = std::cmp_less_equal(shared_bytes, shared_bytes_allowed(state, kernel));
    *blocks = can_launch ? std::min({16, max_block_threads / threads, by_shared_memory}) : 0;
    return cudaSuccess;
  });
}
