// The CUDA runtime as an application uses it beside Sheaf, on the same device and the same memory.
#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include "sheaf/backend.hpp"

namespace sheaf::bench::cuda {

/// Throws unless the call succeeded.
void check(cudaError_t status, const char* call);

/// Opens the backend that SHEAF_BACKEND names, or else `cuda`, and makes its device the current one. Its buffers come
/// from cudaMalloc.
[[nodiscard]] Backend open_cuda_backend();

/// "major.minor.patch", from a library's function that gives each.
[[nodiscard]] std::string version_text(void (*get)(libraryPropertyType which, int* value));

template <auto Destroy>
struct CallsOnDelete {
  void operator()(auto* handle) const noexcept { Destroy(handle); }
};

/// Owns a handle of CUDA or of one of its libraries, which `Destroy` frees.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, CallsOnDelete<Destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using PinnedMemory = Owned<void*, cudaFreeHost>;

[[nodiscard]] Stream make_stream();
[[nodiscard]] PinnedMemory allocate_pinned(std::size_t bytes);

/// The device's address of an element.
[[nodiscard]] void* pointer_to(const DataBuffer& buffer, std::int64_t index = 0);

}  // namespace sheaf::bench::cuda
