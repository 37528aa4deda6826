// The arithmetic of Norm2 and of the ops on single elements. For host and CUDA code.
#pragma once

#include <cmath>
#include <cstdint>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/helpers/host_device.hpp"

namespace sheaf::plugin {

/// The result of SHEAF_OP_DIVIDE, MULTIPLY, NEGATE or SQUARE_ROOT. The last two ignore y.
template <class T>
SHEAF_HOST_DEVICE T scalar_result(std::uint32_t op, T x, T y) noexcept {
  if (op == SHEAF_OP_DIVIDE) return x / y;
  if (op == SHEAF_OP_MULTIPLY) return x * y;
  return op == SHEAF_OP_NEGATE ? -x : std::sqrt(x);
}

/// A sum of squares that neither overflows nor underflows. After Blue (1978), tiny and huge elements have sums of their
/// own, scaled by powers of two. Every f32 is in between.
struct SumOfSquares {
  double tiny = 0;
  double middle = 0;
  double huge = 0;

  SHEAF_HOST_DEVICE void add(double x) noexcept {
    const double size = std::abs(x);
    if (size < 0x1p-480) {
      tiny += (size * up) * (size * up);
    } else if (size > 0x1p+480) {
      huge += (size * down) * (size * down);
    } else {
      middle += size * size;  // or NaN
    }
  }

  SHEAF_HOST_DEVICE void add(const SumOfSquares& other) noexcept {
    tiny += other.tiny;
    middle += other.middle;
    huge += other.huge;
  }

  [[nodiscard]] SHEAF_HOST_DEVICE double root() const noexcept {
    if (huge != 0) return std::sqrt(huge + middle * down * down) * up;
    if (middle != 0) return std::sqrt(middle + tiny * down * down);
    return std::sqrt(tiny) * down;
  }

 private:
  static constexpr double up = 0x1p+600;
  static constexpr double down = 0x1p-600;
};

}  // namespace sheaf::plugin
