// Seeded programs whose items depend on each other.
#pragma once

#include <cstdint>
#include <functional>

#include "program.hpp"
#include "random.hpp"

namespace sheaf::check {

struct Recipe {
  std::uint64_t seed = 0;
  Values values = Values::integers;
  int items = 100;
  std::int64_t max_side = 8;
  std::int64_t array_length = 1000;  ///< The shorter, the more the items overlap. At least 4 * (max_side + 2)^2.
  /// The ops and types to keep to. There must be one, and for chains it must be a gemm.
  std::function<bool(std::string_view op, DataType type)> allows = [](std::string_view, DataType) { return true; };
};

/// All six ops in f32 and f64, over overlapping views of any form, with some coefficients held in arrays. Every item is
/// legal, and every magnitude stays below `exact_limit`.
Program random_mix(const Recipe& recipe);

/// Gemms that add into shared blocks, as in a block-sparse product. Some have another alpha or beta, or k = 0.
Program random_chains(const Recipe& recipe);

}  // namespace sheaf::check
