// What a plan says about itself. Both look at every item of a kept plan.
#pragma once

#include <string>

#include "plan/plan_state.hpp"
#include "sheaf/executor.hpp"

namespace sheaf::detail {

PlanStats stats_of(const PlanState& plan);
std::string explanation_of(const PlanState& plan);

}  // namespace sheaf::detail
