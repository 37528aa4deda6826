// Running an item of a host op.
#pragma once

#include <cstdint>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/error_code.hpp"

namespace sheaf::plugin {

/// Runs a SHEAF_OP_HOST_FUNCTION item on this thread, and reports it if it fails. `function` is its batch's.
inline void run_host_function(const sheaf_host_function& function, std::uint32_t item, const Submission& submission) {
  sheaf_error error;  // clearing all of it would take longer than a small item
  error.message[0] = '\0';
  const sheaf_code code = function.call(function.context, item, &error);
  if (code != SHEAF_OK) submission.fail(item, SHEAF_OP_HOST_FUNCTION, static_cast<ErrorCode>(code), 0, error.message);
}

}  // namespace sheaf::plugin
