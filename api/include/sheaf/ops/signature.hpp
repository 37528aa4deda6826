// Which element types an op's operands may have together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sheaf/ops/bounded_list.hpp"
#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/data_type.hpp"

namespace sheaf::schema {

/// The types that one operand may have, in terms of T, the type of its item.
struct TypeRule {
  /// What the rule allows beside `fixed`.
  enum class Varying : std::uint8_t { nothing, t, real_of_t, any_listed };

  Varying varying = Varying::nothing;
  TypeSet fixed{};

  /// `listed` holds the types that the backend lists the op in.
  [[nodiscard]] constexpr TypeSet allowed(DataType item_type, TypeSet listed) const noexcept {
    if (varying == Varying::nothing) return fixed;
    if (varying == Varying::any_listed) return {fixed.bits | listed.bits};
    const bool takes_part = varying == Varying::real_of_t && is_complex(item_type);
    const DataType part = item_type == DataType::complex64 ? DataType::f32 : DataType::f64;
    return {fixed.bits | TypeSet::bit_of(takes_part ? part : item_type)};
  }

  bool operator==(const TypeRule&) const = default;
};

/// T itself.
inline constexpr TypeRule t{TypeRule::Varying::t};
/// The type of T's parts if T is complex, and otherwise T.
inline constexpr TypeRule real_of_t{TypeRule::Varying::real_of_t};
/// Any type that the backend lists the op in.
inline constexpr TypeRule any_listed{TypeRule::Varying::any_listed};

/// One of these types, whatever T is.
constexpr TypeRule one_of(std::same_as<DataType> auto... types) noexcept { return {.fixed = type_set(types...)}; }
/// T, or one of these types.
constexpr TypeRule t_or(std::same_as<DataType> auto... types) noexcept {
  return {TypeRule::Varying::t, type_set(types...)};
}

/// Row numbers, offsets and pivots.
inline constexpr TypeRule i32_or_i64 = one_of(DataType::i32, DataType::i64);

/// One way to give an op's operands types, such as `(T, T, f32)` for T in f16 and bf16.
///
/// Each signature has an op number of its own. A backend lists that number with the types that T may have, so it never
/// meets a combination of types that was added after it was built.
///
/// An op's `signatures` are a `std::array` of these. g++ 16 and nvcc each fail on a C array there.
struct TypeSignature {
  std::uint32_t number = 0;
  TypeSet types{};                   ///< The types that Sheaf defines for T. A backend may list fewer, or others.
  BoundedList<TypeRule> operands{};  ///< One for each operand, or none if all are T.
  bool vectors_only = false;         ///< Each operand must be one column.

  /// True if its complex items may have conjugated inputs and complex coefficients. abi.h says how those arrive.
  [[nodiscard]] constexpr bool takes_complex_parts() const noexcept {
    return number != SHEAF_OP_COPY && (types.bits & complex_types.bits) != 0;
  }

  [[nodiscard]] constexpr TypeRule rule(std::size_t operand) const noexcept {
    return operands.empty() ? t : operands[operand];
  }

  /// T is the type of the last operand that is present and whose rule is `t`. It is 0 if there is none.
  [[nodiscard]] constexpr DataType item_type(std::span<const sheaf_operand> given) const noexcept {
    for (std::size_t i = given.size(); i-- > 0;) {
      if (given[i].type != 0 && rule(i) == t) return static_cast<DataType>(given[i].type);
    }
    return {};
  }

  /// True if each operand that is present follows its rule, on a backend that lists every type.
  [[nodiscard]] constexpr bool fits(std::span<const sheaf_operand> given) const noexcept {
    const DataType type = item_type(given);
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (given[i].type != 0 && vectors_only && given[i].cols != 1) return false;
      if (given[i].type != 0 && !rule(i).allowed(type, all_types).has(static_cast<DataType>(given[i].type)))
        return false;
    }
    return true;
  }
};

}  // namespace sheaf::schema
