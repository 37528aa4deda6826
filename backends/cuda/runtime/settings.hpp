// The backend's options.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "sheaf/plugin/backend.hpp"

namespace sheaf::cuda {

struct Settings {
  /// Throws `invalid_argument` for a wrong value. Makes no CUDA call.
  explicit Settings(const plugin::KeyValues& options);

  int device;
  std::optional<cudaStream_t> stream;  ///< The application's own.
};

}  // namespace sheaf::cuda
