// What an item of the three solves means, worked out apart from the SDK's kernels, so that it checks them too.
#pragma once

#include <cstddef>

#include "model/trial.hpp"
#include "ops/solvers/accuracy.hpp"

namespace sheaf::check {

/// Expects the last item's solution or its failure, given what the earlier items are expected to leave. The system must
/// be well conditioned.
void expect_solution(Trial& trial);

/// The `b` for which the solve gives `x`, which is as many right-hand sides in columns.
Dense right_hand_side_for(const Dense& x, const Item& item, const Arrays& arrays);

Equation equation_of_solve(const Item& item, const Arrays& before, const Arrays& after);

}  // namespace sheaf::check
