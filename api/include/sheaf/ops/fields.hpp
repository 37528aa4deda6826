// The words in which an op is stated.
//
// An op is one struct template. Its fields are its arguments, and their types say what the op does with each:
//
//     template <class Form>
//     struct Axpy {
//       In<Form, Matrix, 'm', 'n'> x;
//       InOut<Form, Matrix, 'm', 'n'> y;
//       Coefficient<Form> alpha = 1;
//
//       static constexpr std::string_view name = "axpy";
//       static constexpr std::array signatures{TypeSignature{SHEAF_OP_AXPY, f32_f64}};
//       SHEAF_ARGUMENTS(x, y, alpha)
//     };
//
// The form decides what those fields hold. A program fills the form `Single`, where x is a Matrix and alpha a Scalar.
// A kernel reads the form of sheaf/plugin/arguments.hpp. schema.hpp uses a third to turn the statement into data.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "sheaf/operands.hpp"
#include "sheaf/ops/bounded_list.hpp"
#include "sheaf/ops/signature.hpp"

namespace sheaf::schema {

/// Whether an op reads an operand, writes it without reading it, or may do both.
enum class Intent : std::uint8_t { in, out, in_out };

/// What an op says of one operand. A dimension is a letter, '1', or 0 for any size. Equal letters are equal sizes.
struct OperandRule {
  Intent intent = Intent::in;
  bool optional = false;
  char rows = 0;
  char cols = 0;
};

/// The rule of a Matrix, Vector or Element. A vector is one column, and an element one row of that.
template <class Kind>
constexpr OperandRule operand_rule(Intent intent, bool optional, char rows = 0, char cols = 0) {
  return {intent, optional, std::is_same_v<Kind, Element> ? '1' : rows, std::is_same_v<Kind, Matrix> ? cols : '1'};
}

/// An operand that the op reads. `Kind` is Matrix, Vector or Element, and `Sizes` are the letters of its dimensions.
template <class Form, class Kind, char... Sizes>
using In = typename Form::template Operand<Kind, operand_rule<Kind>(Intent::in, false, Sizes...)>;
/// An operand that the op writes, and does not read.
template <class Form, class Kind, char... Sizes>
using Out = typename Form::template Operand<Kind, operand_rule<Kind>(Intent::out, false, Sizes...)>;
/// An operand that the op writes, and may read.
template <class Form, class Kind, char... Sizes>
using InOut = typename Form::template Operand<Kind, operand_rule<Kind>(Intent::in_out, false, Sizes...)>;
/// An In that may be left out.
template <class Form, class Kind, char... Sizes>
using OptionalIn = typename Form::template Operand<Kind, operand_rule<Kind>(Intent::in, true, Sizes...)>;
/// An Out that may be left out.
template <class Form, class Kind, char... Sizes>
using OptionalOut = typename Form::template Operand<Kind, operand_rule<Kind>(Intent::out, true, Sizes...)>;
/// An InOut that may be left out.
template <class Form, class Kind, char... Sizes>
using OptionalInOut = typename Form::template Operand<Kind, operand_rule<Kind>(Intent::in_out, true, Sizes...)>;

/// A Scalar, which an item holds among its reals.
template <class Form>
using Coefficient = typename Form::Real;
/// A `std::optional<Scalar>`. Left out, it equals the scalar before it.
template <class Form>
using OptionalCoefficient = typename Form::OptionalReal;

// A field that is a bool, an integer or an enumeration is one of the item's integers, and so are these.

/// An `int` from `Least` to `Most`.
template <class Form, int Least, int Most>
using Within = typename Form::template Bounded<Least, Most>;
/// A `std::optional<std::int64_t>`. It takes two integers, of which the first is called `Flag` and is 1 if it is given.
template <class Form, const char* Flag>
using OptionalInteger = typename Form::template Flagged<Flag>;

/// One of the item's integer arrays.
using IntegerArray = std::span<const std::int64_t>;

/// The names of an enumeration's values, from 0. Specialise it for each one that an op takes.
template <class Enum>
inline constexpr BoundedList<std::string_view> choices_of{};

/// What an output may be the identical view of. An op says so as `static constexpr InPlace in_place`.
enum class InPlace : std::uint8_t { never, on_inputs, on_coefficients };

/// The base of a form whose integers are plain values.
struct PlainIntegers {
  template <int Least, int Most>
  using Bounded = int;
  template <const char* Flag>
  using Flagged = std::optional<std::int64_t>;
};

/// The form of one item, as a program fills it.
struct Single : PlainIntegers {
  template <class Kind, OperandRule Rule>
  using Operand = Kind;
  using AnyOperand = Matrix;
  using Real = Scalar;
  using OptionalReal = std::optional<Scalar>;
};

/// The form of many items at once, whose operands are sets. sheaf/each.hpp defines it.
struct Each;

/// A list of ops.
template <template <class> class... Ops>
struct OpList {
  /// Calls `visit.template operator()<Op>()` for each.
  static constexpr void for_each(auto visit) { (visit.template operator()<Ops>(), ...); }

  template <template <class> class Op>
  static constexpr bool has = (std::is_same_v<OpList<Op>, OpList<Ops>> || ...);

  template <template <class> class... More>
  constexpr OpList<Ops..., More...> operator+(OpList<More...> /*more*/) const {
    return {};
  }
};

/// The types of an op's fields.
template <class... Types>
struct FieldTypes {};

/// For `decltype` only.
template <class... Types>
FieldTypes<Types...> field_types(const Types&... fields);

}  // namespace sheaf::schema

/// Lists all of an op's fields. An item holds its operands, integers, arrays and scalars in this order.
#define SHEAF_ARGUMENTS(...)                                          \
  static constexpr std::string_view field_names = #__VA_ARGS__;       \
  using Fields = decltype(::sheaf::schema::field_types(__VA_ARGS__)); \
  constexpr void with_fields(auto visit) { visit(__VA_ARGS__); }      \
  constexpr void with_fields(auto visit) const { visit(__VA_ARGS__); }
