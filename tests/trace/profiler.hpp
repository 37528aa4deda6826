// Stands in for a profiler that NVTX attaches to a program.
#pragma once

#include <string>

namespace sheaf::test {

/// The ranges since the last call, as "[outer[inner]]".
std::string take_profiled_ranges();

}  // namespace sheaf::test
