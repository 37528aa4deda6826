// Included ahead of unchanged CUDA sources, so that a C++ compiler can build them for the emulated runtime.
#pragma once

// NOLINTBEGIN(*-reserved-identifier, *-reserved-macro-identifier, readability-identifier-naming): the names are CUDA's.

// One block runs at a time, so its shared memory can be static. The tags let module.ld gather the variables.
#define __shared__ static __attribute__((abi_tag("cuda_shared")))
#define __constant__ __attribute__((abi_tag("cuda_constant")))
#define __launch_bounds__(...)
#define SHEAF_CUDA_EMULATED 1

#include <cuda_runtime.h>

#include <array>
#include <type_traits>
#include <utility>

#include "hooks.hpp"
#include "intrinsics.hpp"
#include "pipeline.hpp"

// Empty, because the standard library writes `__attribute__((__noinline__))`.
#define __noinline__

#pragma GCC visibility push(hidden)
extern "C" std::byte cuda_shared_begin[], cuda_shared_end[], cuda_constants_begin[], cuda_constants_end[];

namespace sheaf::emulation {

inline const Module* const this_module =
    add_module({{cuda_shared_begin, cuda_shared_end}, {cuda_constants_begin, cuda_constants_end}});

template <class T>
const T& next_parameter(const std::byte* parameters, std::size_t& offset) {
  const std::size_t start = (offset + alignof(T) - 1) / alignof(T) * alignof(T);
  offset = start + sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  return *reinterpret_cast<const T*>(parameters + start);
}

template <class... Parameters>
struct KernelCall {
  KernelCall(const void* function, const Parameters&... values) {  // NOLINT(google-explicit-constructor)
    reinterpret_cast<void (*)(Parameters...)>(const_cast<void*>(function))(values...);
  }
};

template <class... Parameters>
void call_kernel(const void* function, [[maybe_unused]] const std::byte* parameters) {
  [[maybe_unused]] std::size_t offset = 0;
  // Only between braces are arguments evaluated from left to right.
  KernelCall<Parameters...>{function, next_parameter<Parameters>(parameters, offset)...};
}

/// nvcc tells the runtime of each kernel. Here, that happens whenever one is passed with its type.
template <class... Parameters>
const void* address_of(void (*kernel)(Parameters...)) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...), "a kernel's parameters are copied as bytes");
  static constexpr std::array<Parameter, sizeof...(Parameters)> parameters{
      // NOLINTNEXTLINE(bugprone-sizeof-expression): a parameter may be a pointer
      Parameter{sizeof(Parameters), alignof(Parameters), std::is_pointer_v<Parameters>}...};
  return add_kernel({this_module, reinterpret_cast<const void*>(kernel), call_kernel<Parameters...>, parameters});
}

}  // namespace sheaf::emulation

/// A better match than the toolkit's template.
template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
  return cudaLaunchKernel(sheaf::emulation::address_of(kernel), grid, block, arguments, shared_bytes, stream);
}

// The toolkit shows these two to nvcc alone.
template <class... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

template <class... Parameters>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)(Parameters...)) {
  return cudaFuncGetAttributes(attributes, sheaf::emulation::address_of(kernel));
}
#pragma GCC visibility pop
// NOLINTEND(*-reserved-identifier, *-reserved-macro-identifier, readability-identifier-naming)
