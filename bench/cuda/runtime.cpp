#include "runtime.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

#include "sheaf/loader.hpp"

namespace sheaf::bench::cuda {

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or cuBLAS would take it for the failure of its next launch
  throw std::runtime_error(fmt::format("{} failed: {}", call, cudaGetErrorString(status)));
}

Backend open_cuda_backend() {
  const char* choice = std::getenv("SHEAF_BACKEND");  // NOLINT(concurrency-mt-unsafe): nothing sets variables
  Backend backend = load_backend(choice != nullptr && *choice != '\0' ? choice : "cuda");
  if (!backend.name().starts_with("cuda")) {
    throw std::runtime_error(fmt::format("cuBLAS cannot use the memory of the backend {}", backend.name()));
  }
  backend.set_allocation_mode(AllocationMode::direct);
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer_to(backend.allocate(DataType::u8, 1))),
        "cudaPointerGetAttributes");
  check(cudaSetDevice(attributes.device), "cudaSetDevice");
  return backend;
}

std::string version_text(void (*get)(libraryPropertyType which, int* value)) {
  const auto part = [get](libraryPropertyType which) {
    int value = 0;
    get(which, &value);
    return value;
  };
  return fmt::format("{}.{}.{}", part(MAJOR_VERSION), part(MINOR_VERSION), part(PATCH_LEVEL));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  return Stream(stream);
}

PinnedMemory allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "cudaMallocHost");
  return PinnedMemory(memory);
}

void* pointer_to(const DataBuffer& buffer, std::int64_t index) {
  return reinterpret_cast<void*>(buffer.address() + index * buffer.element_size());
}

}  // namespace sheaf::bench::cuda
