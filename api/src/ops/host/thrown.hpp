// Putting what a program's function has thrown into words.
#pragma once

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/error_code.hpp"

namespace sheaf::detail {

/// Call it in a catch block. Fills `error`, and returns the exception's code, or `otherwise` if its type implies none.
ErrorCode describe_thrown(ErrorCode otherwise, sheaf_error& error) noexcept;

}  // namespace sheaf::detail
