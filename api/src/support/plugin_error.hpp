// Reading a failure that a plugin has reported.
#pragma once

#include <cstring>
#include <string_view>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/error_code.hpp"

namespace sheaf::detail {

/// A code that this version does not know counts as a fault in the plugin.
inline ErrorCode error_code_of(sheaf_code code) {
  return code > SHEAF_OK && code <= SHEAF_IO_FAILED ? static_cast<ErrorCode>(code) : ErrorCode::internal;
}

inline std::string_view message_of(const sheaf_error& error) {
  const std::string_view message(error.message, strnlen(error.message, sizeof error.message));
  return message.empty() ? "it gave no reason" : message;
}

}  // namespace sheaf::detail
