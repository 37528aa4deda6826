// From the struct that a program fills to the lists that an item holds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "sheaf/ops/schema.hpp"

namespace sheaf::schema {

/// An op's arguments, by kind. It borrows the op's operands, arrays and scalars.
template <template <class> class Op, class Form = Single>
class Packed {
 public:
  using Operand = typename Form::AnyOperand;
  using Real = typename Form::Real;

  explicit Packed(const Op<Form>& op) noexcept {
    op.with_fields([this](const auto&... fields) { (this->add(fields), ...); });
  }

  std::array<const Operand*, schema_of<Op>.operands.size()> operands{};
  std::array<std::int64_t, schema_of<Op>.integers.size()> integers{};
  std::array<IntegerArray, schema_of<Op>.arrays.size()> arrays{};
  std::array<const Real*, schema_of<Op>.reals.size()> reals{};

 private:
  void add(const Operand& operand) noexcept { operands[operand_count_++] = &operand; }
  void add(IntegerArray array) noexcept { arrays[array_count_++] = array; }
  void add(const Real& real) noexcept { reals[real_count_++] = &real; }
  void add(const std::optional<Real>& real) noexcept { add(real ? *real : *reals[real_count_ - 1]); }

  template <class Integer>
  requires std::is_integral_v<Integer> || std::is_enum_v<Integer>
  void add(Integer integer) noexcept { integers[integer_count_++] = static_cast<std::int64_t>(integer); }

  void add(const std::optional<std::int64_t>& integer) noexcept {
    add(integer.has_value());
    add(integer.value_or(0));
  }

  std::size_t operand_count_ = 0;
  std::size_t integer_count_ = 0;
  std::size_t array_count_ = 0;
  std::size_t real_count_ = 0;
};

}  // namespace sheaf::schema
