// A sum of squares, as the value of a Reduction.
#pragma once

#include <type_traits>

#include "kernels/core/team.cuh"
#include "sheaf/plugin/helpers/vectors/rules.hpp"

namespace sheaf::cuda {

template <class R>
struct SquaresOf : plugin::SumOfSquares {
  static constexpr bool needs_scaling = std::is_same_v<R, double>;  // A double holds the square of any f32.

  [[nodiscard]] __device__ SquaresOf over(Team team) const {
    SquaresOf all;
    all.middle = team.sum(middle);
    if (needs_scaling && team.any(tiny != 0 || huge != 0)) {
      all.tiny = team.sum(tiny);
      all.huge = team.sum(huge);
    }
    return all;
  }
};

}  // namespace sheaf::cuda
