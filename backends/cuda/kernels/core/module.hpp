// What host code needs to know of the one module that holds all device code.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <vector>

#include "kernels/core/program.hpp"

namespace sheaf::cuda {

inline constexpr std::size_t constant_space_bytes = 65536;

/// The module's `__constant__` array, for cudaGetSymbolAddress and cudaMemcpyToSymbolAsync. It is aligned to 16 bytes.
[[nodiscard]] const void* constant_space_symbol() noexcept;

/// Loads every kernel on the current device, so that no launch has to. Fails if the module has no code for the card.
[[nodiscard]] cudaError_t load_kernels() noexcept;

struct KernelOp;

[[nodiscard]] std::vector<KernelOp> all_ops();

/// Launches the smallest variant of the kernel that has these families.
[[nodiscard]] cudaError_t start_launch(Launch launch, Families families, unsigned grid, cudaStream_t stream) noexcept;

}  // namespace sheaf::cuda
