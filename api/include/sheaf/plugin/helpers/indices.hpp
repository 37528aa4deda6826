// Vectors of i32 or i64, such as row numbers and pivots. For host and CUDA code.
#pragma once

#include <cstdint>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/helpers/host_device.hpp"

namespace sheaf::plugin {

SHEAF_HOST_DEVICE inline std::int64_t load_integer(const sheaf_operand& vector, std::int64_t index) noexcept {
  if (vector.type == SHEAF_I32) return reinterpret_cast<const std::int32_t*>(vector.address)[index * vector.row_stride];
  return reinterpret_cast<const std::int64_t*>(vector.address)[index * vector.row_stride];
}

/// `value` fits the vector's type.
SHEAF_HOST_DEVICE inline void store_integer(const sheaf_operand& vector, std::int64_t index,
                                            std::int64_t value) noexcept {
  if (vector.type == SHEAF_I32) {
    reinterpret_cast<std::int32_t*>(vector.address)[index * vector.row_stride] = static_cast<std::int32_t>(value);
  } else {
    reinterpret_cast<std::int64_t*>(vector.address)[index * vector.row_stride] = value;
  }
}

}  // namespace sheaf::plugin
