// CUDA's status codes as Sheaf's errors.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "sheaf/plugin/error.hpp"

namespace sheaf::cuda {

/// CUDA's text and name for the status.
[[nodiscard]] std::string describe(cudaError_t status);

/// True if every later call on the device fails too, until the process ends.
[[nodiscard]] bool is_sticky(cudaError_t status) noexcept;

[[nodiscard]] plugin::Error error_of(cudaError_t status, const char* call);

/// The `device_lost` error for a sticky status, or for that of a failed wait.
[[nodiscard]] plugin::Error death_by(cudaError_t status);

}  // namespace sheaf::cuda
