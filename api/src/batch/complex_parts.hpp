// What an item's conjugated inputs and complex coefficients add to its integers. abi.h gives their form.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "ops/op.hpp"
#include "support/access.hpp"

namespace sheaf::detail {

/// An imaginary part of -0 lies on the other side of a branch cut, so a complex item keeps it.
inline bool is_plus_zero(double x) { return std::bit_cast<std::uint64_t>(x) == 0; }

/// False for most items, which then need no ComplexParts.
inline bool may_have_complex_parts(std::span<const Matrix* const> operands, std::span<const Scalar* const> reals) {
  bool any = false;
  for (const Matrix* operand : operands) any |= operand->is_conjugated();
  for (const Scalar* real : reals) any |= Access::is_conjugated(*real) || !is_plus_zero(Access::imaginary(*real));
  return any;
}

struct ComplexParts {
  /// A group has a further operand for each real, which stands for that real.
  ComplexParts(const Op& op, const sheaf_item& item, std::span<const Matrix* const> operands,
               std::span<const Scalar* const> reals);

  schema::BoundedList<std::int64_t> integers;  ///< Empty if all would be 0.
  std::string_view culprit;                    ///< The first argument that the item cannot take.
  std::string_view problem;                    ///< Empty if there is none.
};

}  // namespace sheaf::detail
