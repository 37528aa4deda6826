// Gives groups chains of their own in a schedule.
#pragma once

#include <vector>

#include "batch/items.hpp"
#include "plan/groups/keys.hpp"
#include "schedule/schedule.hpp"

namespace sheaf::detail {

/// The scheduler takes a group for one item that covers its sets. But a group's members run in parallel, so it cannot
/// share a chain with anything but its bundle. This cuts such chains, and moves their later parts to new levels.
///
/// Returns the chains of each group.
std::vector<GroupChains> separate_groups(const Items& items, Schedule& schedule);

}  // namespace sheaf::detail
