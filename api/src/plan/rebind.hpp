// Moves a plan's operands to other buffers.
#pragma once

#include <vector>

#include "device/device.hpp"
#include "plan/work.hpp"
#include "sheaf/executor.hpp"

namespace sheaf::detail {

/// Throws unless the work is as valid there, under its schedule, as it is where it lies now.
Placement rebound(const Work& work, const Placement& now, const std::vector<Rebinding>& buffers, const Device& device);

}  // namespace sheaf::detail
