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

cudaError_t error_of_kernels(const Machine& machine) {
  if (machine.kernel_error != cudaSuccess) return machine.kernel_error;
  return machine.capability < oldest_capability ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}

template <class Body>
cudaError_t kernel_call(Body body) {
  return device_call([&](Runtime& state) -> cudaError_t {
    const cudaError_t error = error_of_kernels(state.machine);
    return error != cudaSuccess ? error : body(state);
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

void check_pointer(Runtime& state, const void* value) {
  const void* pointer = *static_cast<const void* const*>(value);
  if (pointer && !state.memory.arena().covers(pointer))
    fault("a kernel is given %p, which is pageable memory", pointer);
}

Payload pack(Runtime& state, std::span<const Parameter> parameters, void** values) {
  std::size_t size = 0;
  for (const Parameter& parameter : parameters) size = round_up(size, parameter.alignment) + parameter.size;
  if (size > most_parameter_bytes) fault("a kernel has %zu bytes of parameters", size);

  Payload packed = state.streams.payload(size);
  std::size_t offset = 0;
  for (const Parameter& parameter : parameters) {
    if (parameter.is_pointer) check_pointer(state, *values);
    offset = round_up(offset, parameter.alignment);
    std::memcpy(reinterpret_cast<std::byte*>(packed.data()) + offset, *values++, parameter.size);
    offset += parameter.size;
  }
  return packed;
}

}  // namespace

cudaError_t Runtime::describe_launch(const cudaKernelNodeParams& call, command::Launch& launch) {
  if (const cudaError_t error = error_of_kernels(machine); error != cudaSuccess) return error;
  const auto kernel = kernels.find(call.func);
  if (kernel == kernels.end()) return cudaErrorInvalidDeviceFunction;
  if (!within_limits(call.gridDim, call.blockDim)) return cudaErrorInvalidConfiguration;
  if (std::cmp_greater(call.sharedMemBytes, shared_bytes_allowed(*this, call.func))) return cudaErrorInvalidValue;
  launch.grid = {kernel->second, call.gridDim, call.blockDim, call.sharedMemBytes, machine.resident_blocks};
  launch.parameters = pack(*this, kernel->second.parameters, call.kernelParams);
  return cudaSuccess;
}

void Runtime::issue_launch(Stream& stream, const command::Launch& launch) {
  ++counters.launches;
  counters.blocks += std::int64_t{launch.grid.blocks.x} * launch.grid.blocks.y * launch.grid.blocks.z;
  if (launches_until_crash > 0 && --launches_until_crash == 0) return streams.issue(stream, command::Crash{});
  streams.issue(stream, command::Launch{launch.grid, {launch.parameters, launch.parameters.get_allocator()}});
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                             cudaStream_t handle) {
  return capturable_call([&](Runtime& state) {
    Stream* stream = state.find_stream(handle);
    if (!stream || stream->device != Runtime::current_device) return cudaErrorInvalidResourceHandle;
    if (state.would_wait_for_capture(handle)) return state.spoil_capture();
    const cudaKernelNodeParams call{const_cast<void*>(kernel),           grid,      block,
                                    static_cast<unsigned>(shared_bytes), arguments, nullptr};
    command::Launch launch{{}, state.streams.payload(0)};
    if (const cudaError_t error = state.describe_launch(call, launch); error != cudaSuccess) return error;
    if (Nodes* end = state.captured_end(*stream)) {
      *end = {state.graphs.at(state.capture->graph).add({*end, std::make_shared<command::Launch>(std::move(launch))})};
    } else {
      state.issue_launch(*stream, launch);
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
