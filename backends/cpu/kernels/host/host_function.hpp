// An item that is a call back into the host.
#pragma once

#include "record.hpp"

namespace sheaf::cpu {

/// The kernel of all of a program's own ops.
void call_host_function(Record& record, const Context& context);

}  // namespace sheaf::cpu
