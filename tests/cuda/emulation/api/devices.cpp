#include <climits>
#include <cstdio>
#include <optional>

#include "fault.hpp"
#include "runtime.hpp"

using namespace sheaf::emulation;

namespace {

cudaDeviceProp properties_of(const Runtime& state) {
  cudaDeviceProp properties{};
  std::snprintf(properties.name, sizeof properties.name, "Emulated CUDA device");
  properties.major = state.machine.capability / 10;
  properties.minor = state.machine.capability % 10;
  properties.totalGlobalMem = state.machine.memory_bytes;
  properties.totalConstMem = 64 << 10;
  properties.multiProcessorCount = state.machine.multiprocessors;
  properties.warpSize = 32;
  properties.maxThreadsPerBlock = max_block_threads;
  properties.maxThreadsPerMultiProcessor = state.machine.capability < 80 ? 1024 : 2048;
  properties.maxGridSize[0] = INT_MAX;
  properties.maxGridSize[1] = properties.maxGridSize[2] = 65535;
  properties.sharedMemPerBlock = 48 << 10;
  properties.sharedMemPerBlockOptin = state.shared_memory_limit();
  properties.sharedMemPerMultiprocessor = state.shared_memory_limit() + (state.machine.capability < 80 ? 0 : 1024);
  properties.memoryPoolsSupported = static_cast<int>(state.machine.memory_pools);
  properties.canMapHostMemory = properties.unifiedAddressing = properties.managedMemory = 1;
  return properties;
}

std::optional<std::size_t> attribute_of(const cudaDeviceProp& properties, cudaDeviceAttr attribute) {
  // clang-format off
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return properties.major;
    case cudaDevAttrComputeCapabilityMinor: return properties.minor;
    case cudaDevAttrComputeMode: return cudaComputeModeDefault;
    case cudaDevAttrTotalConstantMemory: return properties.totalConstMem;
    case cudaDevAttrMultiProcessorCount: return properties.multiProcessorCount;
    case cudaDevAttrWarpSize: return properties.warpSize;
    case cudaDevAttrMaxThreadsPerBlock: return properties.maxThreadsPerBlock;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return properties.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxGridDimX: return properties.maxGridSize[0];
    case cudaDevAttrMaxSharedMemoryPerBlock: return properties.sharedMemPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return properties.sharedMemPerBlockOptin;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return properties.sharedMemPerMultiprocessor;
    case cudaDevAttrMemoryPoolsSupported: return properties.memoryPoolsSupported;
    case cudaDevAttrCanMapHostMemory: return properties.canMapHostMemory;
    case cudaDevAttrUnifiedAddressing: return properties.unifiedAddressing;
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* version) {
  const std::scoped_lock lock(runtime().mutex);
  ++runtime().counters.calls;
  *version = runtime().machine.driver_version;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return driver_call([&](Runtime& state) {
    *count = state.machine.devices;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return driver_call([&](Runtime&) {
    *device = Runtime::current_device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return driver_call([&](Runtime& state) {
    if (!state.has_device(device)) return cudaErrorInvalidDevice;
    if (state.capture_forbids_calls()) return state.spoil_capture();  // since it may start a context
    Runtime::has_context = true;
    Runtime::current_device = device;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return driver_call([&](Runtime& state) {
    if (!state.has_device(device)) return cudaErrorInvalidDevice;
    *properties = properties_of(state);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return driver_call([&](Runtime& state) {
    if (!state.has_device(device)) return cudaErrorInvalidDevice;
    const std::optional<std::size_t> found = attribute_of(properties_of(state), attribute);
    if (!found) fault("device attribute %d is not emulated", attribute);
    *value = static_cast<int>(*found);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return device_call([](Runtime& state) {
    // In any mode: the device's streams include the one that is being captured, for which nobody can wait.
    if (state.capture && state.capture->device == Runtime::current_device) return state.spoil_capture();
    return state.synchronise_device(Runtime::current_device);
  });
}
