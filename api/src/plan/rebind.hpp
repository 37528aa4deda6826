// Moves a plan's operands to other buffers.
#pragma once

#include <optional>
#include <vector>

#include "device/device.hpp"
#include "plan/work.hpp"
#include "sheaf/executor.hpp"

namespace sheaf::detail {

struct Rebound {
  Placement placement;
  /// If only whole buffers have moved, the plugin may be able to move its plan with them.
  std::optional<std::vector<sheaf_move>> moves{};
};

/// Throws unless the work is as valid there, under its schedule, as it is where it lies now.
Rebound rebound(const Work& work, const Placement& now, const std::vector<Rebinding>& buffers, const Device& device);

}  // namespace sheaf::detail
