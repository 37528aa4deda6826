// What a conversion between two types does to an array's values.
#pragma once

#include <string>

#include "sheaf/array.hpp"

namespace sheaf::tools {

/// How many values were lost, and in which ways, as in "2 overflowed and 1 vanished". Empty if none was. A float that
/// is rounded to a nearby float is not lost. The arrays must have equal extents.
[[nodiscard]] std::string describe_losses(const Array& before, const Array& after);

}  // namespace sheaf::tools
