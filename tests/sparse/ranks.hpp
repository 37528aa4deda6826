// The grids that a test program runs its cases on.
#pragma once

#include <functional>

#include "checks.hpp"

namespace sheaf::test {

/// Calls `work` on every rank of each grid. Each rank has a backend of its own. Use CHECK in it, and not REQUIRE.
void on_each_grid(const std::function<void(const Grid&)>& work);

}  // namespace sheaf::test
