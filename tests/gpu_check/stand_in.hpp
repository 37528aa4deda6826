// What the stand-ins for NVIDIA's libraries share.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <string_view>

namespace stand_in {

inline bool fault_is(std::string_view name) {
  const char* fault = std::getenv("SHEAF_STAND_IN_FAULT");
  return fault != nullptr && fault == name;
}

inline bool is_on_device(const void* pointer) {
  cudaPointerAttributes attributes{};
  return cudaPointerGetAttributes(&attributes, pointer) == cudaSuccess && attributes.type == cudaMemoryTypeDevice;
}

}  // namespace stand_in
