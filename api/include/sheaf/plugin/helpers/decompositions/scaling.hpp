// Bringing a matrix to a size near 1, where no square of an element that matters overflows or underflows.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/helpers/decompositions/columns.hpp"

namespace sheaf::plugin::decompositions {

template <class R>
inline constexpr R epsilon = std::numeric_limits<R>::epsilon();

/// A power of two, as two factors, since the type may not hold their product. Multiplying by it is exact.
template <class R>
struct Power {
  using Bits = std::conditional_t<sizeof(R) == 4, std::int32_t, std::int64_t>;
  static constexpr int fraction_bits = std::numeric_limits<R>::digits - 1;
  static constexpr int bias = std::numeric_limits<R>::max_exponent - 1;

  /// Of a finite number that is not negative. Zero has that of the least subnormal.
  SHEAF_HOST_DEVICE static int exponent_of(R x) {
    const auto field = [](R y) { return static_cast<int>(__builtin_bit_cast(Bits, y) >> fraction_bits) - bias; };
    return field(x) > -bias ? field(x) : field(x / epsilon<R>) - fraction_bits;
  }

  SHEAF_HOST_DEVICE explicit Power(int exponent) : one(factor(exponent / 2)), other(factor(exponent - exponent / 2)) {}

  template <class T>
  [[nodiscard]] SHEAF_HOST_DEVICE T times(T x) const {
    return x * one * other;
  }

  R one;
  R other;

 private:
  SHEAF_HOST_DEVICE static R factor(int exponent) {
    const int field = exponent > bias ? 2 * bias : exponent > -bias ? exponent + bias : 1;
    return __builtin_bit_cast(R, Bits{field} << fraction_bits);
  }
};

/// Divides the matrix by a power of two, and returns the exponent. There is none if an element is not finite.
template <class Loops, class T>
SHEAF_KERNEL_CODE std::optional<int> normalise(const Loops& team, Columns<T> a) {
  const RealOf<T> largest = team.largest_part(a);
  if (!(largest >= 0)) return std::nullopt;
  const int exponent = Power<RealOf<T>>::exponent_of(largest);
  const Power<RealOf<T>> inverse(-exponent);
  team.scale(a, inverse.one, inverse.other);
  return exponent;
}

/// What a decomposition returns.
using Outcome = std::optional<Breakdown>;

/// Fills an output of a failed item. One that was left out has no elements.
template <class T, class Team>
SHEAF_KERNEL_CODE void fill_with_nan(const Team& team, const OperandView<true>& output) {
  constexpr auto nan = std::numeric_limits<RealOf<T>>::quiet_NaN();
  const StridedMatrix<T> x = output.as<T>();
  share_elements(team, x.rows, x.cols, [&](std::int64_t i, std::int64_t j) { x(i, j) = T{1} * nan; });
}

}  // namespace sheaf::plugin::decompositions
