// The kinds of failure, shared by programs and plugins.
#pragma once

#include <cstdint>

#include "sheaf/plugin/abi.h"

namespace sheaf {

/// The kind of an error, or of an item's failure.
enum class ErrorCode : std::int32_t {
  invalid_argument = SHEAF_INVALID_ARGUMENT,  ///< A wrong value, or values that do not go together.
  out_of_range = SHEAF_OUT_OF_RANGE,          ///< Outside a buffer, or past a limit.
  unsupported = SHEAF_UNSUPPORTED,            ///< The backend lacks this op, type or feature.
  unavailable = SHEAF_UNAVAILABLE,            ///< No such backend, driver or device here.
  out_of_memory = SHEAF_OUT_OF_MEMORY,        ///< The backend still works.
  item_failed = SHEAF_ITEM_FAILED,            ///< Some items met bad data; the others ran.
  device_lost = SHEAF_DEVICE_LOST,            ///< The backend no longer works.
  internal = SHEAF_INTERNAL,                  ///< A fault in Sheaf or in a plugin.
  io_failed = SHEAF_IO_FAILED,                ///< A file or stream cannot be opened, read or written.
};

}  // namespace sheaf
