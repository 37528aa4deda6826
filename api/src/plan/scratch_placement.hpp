// Gives a batch's scratch real memory, and gives that memory again to scratch that is used at other times.
#pragma once

#include <memory>

#include "batch/items.hpp"
#include "plan/work.hpp"
#include "schedule/schedule.hpp"

namespace sheaf::detail {

/// Allocates the memory, and moves the placement's operands into it. No group may use scratch.
///
/// Chains that run in parallel cannot share memory. So a level with far more chains than the device can run at once is
/// cut into several, each of which takes over the memory of the one before.
void place_scratch(const Items& items, const std::shared_ptr<Device>& device, Schedule& schedule, Placement& placement);

}  // namespace sheaf::detail
