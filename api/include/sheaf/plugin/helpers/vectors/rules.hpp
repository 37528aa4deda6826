// What backends share for the vector ops: arguments of like ops in one form, and arithmetic for host and CUDA code.
#pragma once

#include <cmath>
#include <cstdint>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/helpers/host_device.hpp"
#include "sheaf/plugin/helpers/straighten.hpp"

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

/// A complex item of Axpy, Scale, Fill or Hadamard, or a Copy that conjugates, with its matrices straightened. An op
/// that lacks x or y has its result there.
template <class T>
struct ComplexUpdate {
  InputMatrix<T> x;
  InputMatrix<T> y;
  StridedMatrix<T> result;
  RealView alpha;
  std::uint32_t op;

  /// The result has elements.
  static ComplexUpdate of(const Item& item) noexcept {
    const auto make = [&](const auto& first, const auto& second, const auto& output, const RealView& factor) {
      ComplexUpdate made{first.template input<T>(), second.template input<T>(), output.template as<T>(), factor,
                         item.op()};
      straighten(made.result, made.x.stored, made.y.stored);
      return made;
    };
    if (item.op() == SHEAF_OP_COMPLEX_AXPY) {
      const auto axpy = arguments<schema::Axpy>(item);
      return make(axpy.x, axpy.y, axpy.y, axpy.alpha);
    }
    if (item.op() == SHEAF_OP_COMPLEX_HADAMARD) {
      const auto product = arguments<schema::Hadamard>(item);
      return make(product.x, product.y, product.result, 0);
    }
    if (item.op() == SHEAF_OP_CONJUGATE_COPY) {
      const auto copy = arguments<schema::Copy>(item);
      return make(copy.from, copy.from, copy.to, 0);
    }
    const auto scale = arguments<schema::Scale>(item);  // Fill has the same form
    return make(scale.x, scale.x, scale.x, scale.alpha);
  }

  /// Calls `for_each(value)`, unless the item has no effect. That must set each element (i, j) to `value(i, j)`.
  template <class ForEach>
  SHEAF_KERNEL_CODE void run(ForEach for_each) const {
    using Index = std::int64_t;
    const T factor = alpha.now<T>();
    const InputMatrix<T> u = x;
    const InputMatrix<T> v = y;
    if (op == SHEAF_OP_COMPLEX_FILL) return for_each([=](Index /*i*/, Index /*j*/) { return factor; });
    if (op == SHEAF_OP_COMPLEX_SCALE) return for_each([=](Index i, Index j) { return scaled(factor, u.stored(i, j)); });
    if (op == SHEAF_OP_COMPLEX_HADAMARD) return for_each([=](Index i, Index j) { return u(i, j) * v(i, j); });
    if (op == SHEAF_OP_CONJUGATE_COPY) return for_each([=](Index i, Index j) { return u(i, j); });
    if (factor != T{0}) for_each([=](Index i, Index j) { return v.stored(i, j) + scaled(factor, u(i, j)); });
  }
};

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

  template <class R>
  SHEAF_HOST_DEVICE void add(Complex<R> x) noexcept {
    add(x.re);
    add(x.im);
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
