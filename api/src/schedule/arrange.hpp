// Lays chains out in the arrays that a backend reads.
#pragma once

#include "schedule/chains.hpp"
#include "schedule/schedule.hpp"

namespace sheaf::detail {

/// The items of a chain keep their order in the batch.
Schedule arrange(Chains chains);

}  // namespace sheaf::detail
