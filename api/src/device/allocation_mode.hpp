// The default that a backend opens with.
#pragma once

#include "sheaf/allocation_mode.hpp"

namespace sheaf::detail {

/// What SHEAF_ALLOC names, or `pooled` if it is unset or blank. Throws for a wrong name.
AllocationMode allocation_mode_from_environment();

/// Throws for a value that is no AllocationMode.
AllocationMode checked_mode(AllocationMode mode);

}  // namespace sheaf::detail
