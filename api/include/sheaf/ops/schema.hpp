// An op's statement as plain data, for code that treats all ops alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>

#include "sheaf/ops/fields.hpp"

namespace sheaf::schema {

/// The values that an integer argument may have.
struct IntegerRule {
  std::int64_t least = std::numeric_limits<std::int64_t>::min();
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::span<const std::string_view> choices{};  ///< Their names, if it is an enumeration.
};

/// All that is stated of an op. The lists are in the order that an item holds them, and borrow only static data.
struct Schema {
  using Names = BoundedList<std::string_view>;

  std::string_view name;
  std::span<const TypeSignature> signatures;
  InPlace in_place = InPlace::never;
  Names operands{};
  Names integers{};
  Names arrays{};
  Names reals{};
  BoundedList<OperandRule> operand_rules{};
  BoundedList<IntegerRule> integer_rules{};

  /// The signature of an item with these operands. One that Sheaf defines for their type goes before one that they
  /// merely fit. If they fit none, it is the first.
  [[nodiscard]] constexpr const TypeSignature& signature_for(std::span<const sheaf_operand> given) const noexcept {
    const TypeSignature* fitting = nullptr;
    for (const TypeSignature& signature : signatures) {
      if (!signature.fits(given)) continue;
      if (signature.types.has(signature.item_type(given))) return signature;
      if (fitting == nullptr) fitting = &signature;
    }
    return fitting != nullptr ? *fitting : signatures.front();
  }
};

namespace detail {

/// The form whose fields are empty, and whose types add themselves to a Schema.
struct Described {
  template <class Kind, OperandRule Rule>
  struct Operand {
    static constexpr void add_to(Schema& schema, std::string_view name) {
      schema.operands.push_back(name);
      schema.operand_rules.push_back(Rule);
    }
  };

  struct Real {
    static constexpr void add_to(Schema& schema, std::string_view name) { schema.reals.push_back(name); }
  };
  using OptionalReal = Real;

  template <int Least, int Most>
  struct Bounded {
    static constexpr void add_to(Schema& schema, std::string_view name) { add_integer(schema, name, {Least, Most}); }
  };

  template <const char* Flag>
  struct Flagged {
    static constexpr void add_to(Schema& schema, std::string_view name) {
      add_integer(schema, Flag, {0, 1});
      add_integer(schema, name, {});
    }
  };

  static constexpr void add_integer(Schema& schema, std::string_view name, const IntegerRule& rule) {
    schema.integers.push_back(name);
    schema.integer_rules.push_back(rule);
  }
};

template <class Field>
constexpr void add_field(Schema& schema, std::string_view name) {
  if constexpr (std::is_enum_v<Field>) {
    constexpr auto& choices = choices_of<Field>;
    static_assert(!choices.empty(), "specialise choices_of for this enumeration");
    Described::add_integer(schema, name, {0, static_cast<std::int64_t>(choices.size()) - 1, choices});
  } else if constexpr (std::is_integral_v<Field> && sizeof(Field) < sizeof(std::int64_t)) {
    Described::add_integer(schema, name, {std::numeric_limits<Field>::min(), std::numeric_limits<Field>::max()});
  } else if constexpr (std::is_integral_v<Field>) {
    Described::add_integer(schema, name, {});
  } else if constexpr (std::is_same_v<Field, IntegerArray>) {
    schema.arrays.push_back(name);
  } else {
    Field::add_to(schema, name);
  }
}

/// Takes the first name from "a, b, c".
constexpr std::string_view take_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find(','));
  const std::size_t next = names.find_first_not_of(", ", name.size());
  names.remove_prefix(next == std::string_view::npos ? names.size() : next);
  return name;
}

/// Initialises a field of any type, so that the fields of a struct can be counted.
template <class Unused = void>
struct AnyField {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class Op, class... Fields>
concept HasMoreFields = requires {
  Op{AnyField<Fields>{}..., AnyField<>{}};
};

template <class Op, class... Fields>
constexpr Schema describe(FieldTypes<Fields...> /*fields*/) {
  static_assert(!HasMoreFields<Op, Fields...>, "SHEAF_ARGUMENTS must list every field");
  Schema schema{.name = Op::name, .signatures = Op::signatures};
  if constexpr (requires { Op::in_place; }) schema.in_place = Op::in_place;
  std::string_view names = Op::field_names;
  (add_field<Fields>(schema, take_name(names)), ...);
  return schema;
}

}  // namespace detail

/// The schema of an op, as in `schema_of<schema::Gemm>`.
template <template <class> class Op>
inline constexpr Schema schema_of = detail::describe<Op<detail::Described>>(typename Op<detail::Described>::Fields{});

/// The number of the op's first signature, which stands for the op in a batch and in OpInfo.
template <template <class> class Op>
inline constexpr std::uint32_t number_of = Op<detail::Described>::signatures[0].number;

/// True for the number of any of the op's signatures.
template <template <class> class Op>
constexpr bool is_number_of(std::uint32_t number) noexcept {
  bool found = false;
  for (const TypeSignature& signature : Op<detail::Described>::signatures) found |= signature.number == number;
  return found;
}

}  // namespace sheaf::schema
