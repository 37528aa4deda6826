// What backends share for the vector ops: arguments of like ops in one form, and arithmetic for host and CUDA code.
#pragma once

#include <cmath>
#include <cstdint>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/helpers/host_device.hpp"

namespace sheaf::plugin {

/// An item of Divide, Multiply, Negate or SquareRoot. The last two have x as their y.
struct ScalarOp {
  sheaf_real x;
  sheaf_real y;
  std::uint64_t result;
};

inline ScalarOp scalar_op_of(const Item& item) noexcept {
  const auto binary = [](const auto& op) { return ScalarOp{op.x, op.y, op.result.address}; };
  const auto unary = [](const auto& op) { return ScalarOp{op.x, op.x, op.result.address}; };
  if (item.op() == SHEAF_OP_DIVIDE) return binary(arguments<schema::Divide>(item));
  if (item.op() == SHEAF_OP_MULTIPLY) return binary(arguments<schema::Multiply>(item));
  return item.op() == SHEAF_OP_NEGATE ? unary(arguments<schema::Negate>(item))
                                      : unary(arguments<schema::SquareRoot>(item));
}

/// An item of Axpy, Scale or Fill, which sets y from x, y and alpha. The last two have y as their x.
struct ElementUpdate {
  sheaf_operand x;
  sheaf_operand y;
  sheaf_real alpha;
};

[[gnu::always_inline]] inline ElementUpdate element_update_of(const Item& item, std::uint32_t op) noexcept {
  if (op == SHEAF_OP_AXPY) {
    const auto [x, y, alpha] = arguments<schema::Axpy>(item);
    return {x, y, alpha};
  }
  if (op == SHEAF_OP_SCALE) {
    const auto [x, alpha] = arguments<schema::Scale>(item);
    return {x, x, alpha};
  }
  const auto [x, value] = arguments<schema::Fill>(item);
  return {x, x, value};
}

/// Whether a Copy saturates. Only a backend that lists `max_integers` for the op gets the integer that says so.
inline bool saturates(const Item& copy) noexcept { return !copy.integers().empty() && copy.integers()[0] == 1; }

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
