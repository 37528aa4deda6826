// Shared by the user API and plugins.
#pragma once

#include <cstdint>

namespace sheaf {

/// The half of a square matrix that an op uses, diagonal included. The other half does not matter or change.
enum class Triangle : std::uint8_t { lower = 0, upper = 1 };

/// Where the triangular matrix stands in a system: `a x = b` or `x a = b`.
enum class Side : std::uint8_t { left = 0, right = 1 };

}  // namespace sheaf
