// The one-pass schedule, for batches that write each buffer from low addresses to high.
#pragma once

#include <optional>

#include "schedule/footprints.hpp"
#include "schedule/schedule.hpp"

namespace sheaf::detail {

/// One level in index order, in which consecutive items with the same output form a chain. Gives up at the first
/// access that might depend on another chain. Takes O(n), and no temporary memory per item.
std::optional<Schedule> schedule_ascending(const Footprints& footprints);

}  // namespace sheaf::detail
