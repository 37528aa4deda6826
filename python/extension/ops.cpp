// Every op of the schema: what its fields are, and how to add it to a batch. No op is named here.
#include <algorithm>
#include <iterator>
#include <limits>

#include "bindings.hpp"

namespace sheaf::python {
namespace {

// ---- Describing an op ----

enum class Kind : std::uint8_t { matrix, vector, element, coefficient, flag, integer, choice };

struct Field {
  std::string_view name{};
  Kind kind = Kind::integer;
  bool is_written = false;
  bool is_required = false;
  std::optional<double> preset{};  ///< The default, unless that is to leave the field out.
  std::int64_t least = 0;
  std::uint64_t most = 0;
  std::vector<std::string_view> choices{};
};

/// The form whose fields keep their defaults, and whose operands know their rules.
struct Listed : schema::PlainIntegers {
  template <class Shape, schema::OperandRule Rule>
  struct Operand {};

  struct Real {
    Real() = default;
    Real(double number) : preset(number) {}  // NOLINT(google-explicit-constructor): ops say `alpha = 1`

    std::optional<double> preset;
  };
  using OptionalReal = std::optional<Real>;
};

template <class Shape, schema::OperandRule Rule>
Field field_of(Listed::Operand<Shape, Rule> /*operand*/) {
  return {.kind = std::same_as<Shape, Element>  ? Kind::element
                  : std::same_as<Shape, Vector> ? Kind::vector
                                                : Kind::matrix,
          .is_written = Rule.intent != schema::Intent::in,
          .is_required = !Rule.optional};
}

Field field_of(const Listed::Real& real) {
  return {.kind = Kind::coefficient, .is_required = !real.preset, .preset = real.preset};
}

template <std::integral Integer>
Field field_of(Integer preset) {
  return {.kind = std::same_as<Integer, bool> ? Kind::flag : Kind::integer,
          .preset = static_cast<double>(preset),
          .least = std::numeric_limits<Integer>::min(),
          .most = std::numeric_limits<Integer>::max()};
}

template <class Enum>
requires std::is_enum_v<Enum> Field field_of(Enum preset) {
  const auto& choices = schema::choices_of<Enum>;
  return {.kind = Kind::choice, .preset = static_cast<int>(preset), .choices = {choices.begin(), choices.end()}};
}

template <class T>
Field field_of(const std::optional<T>& /*absent*/) {
  Field field = field_of(T());
  field.is_required = false;
  field.preset.reset();
  return field;
}

template <template <class> class Op>
std::vector<Field> fields_of_op() {
  std::vector<Field> fields;
  Op<Listed>{}.with_fields([&](const auto&... each) { fields = {field_of(each)...}; });
  std::string_view names = Op<Listed>::field_names;
  for (Field& field : fields) field.name = schema::detail::take_name(names);
  return fields;
}

// ---- Adding an op ----

/// Fills an op's fields from Python's arguments, and notes their types.
class FieldReader {
 public:
  explicit FieldReader(const nb::list& arguments) : arguments_(arguments) {}

  void read_next(auto& field) { read(field, arguments_[next_++]); }

  [[nodiscard]] bool types_fit(const schema::Schema& op) const {
    const schema::TypeSignature& signature = op.signature_for(operands_);
    const DataType type = signature.item_type(operands_);
    const TypeSet coefficients = is_complex(type) ? f32_f64_complex : f32_f64;
    return signature.fits(operands_) && signature.types.has(type) && (coefficients_.bits & ~coefficients.bits) == 0;
  }

 private:
  void read(each::Operand& field, nb::handle argument) {
    sheaf_operand& outline = operands_.emplace_back();
    if (argument.is_none()) return;
    const auto& set = nb::cast<const Set&>(argument);
    outline.type = static_cast<std::uint32_t>(set.buffer().type());
    field = set.is_lone ? each::Operand(set[0]) : each::Operand(set);
  }

  void read(each::Coefficient& field, nb::handle argument) {
    if (nb::isinstance<Set>(argument)) {
      const auto& set = nb::cast<const Set&>(argument);
      coefficients_.bits |= TypeSet::bit_of(set.buffer().type());
      field = set.is_lone ? each::Coefficient(set.element(0)) : each::Coefficient(set);
    } else {
      const auto number = nb::cast<std::complex<double>>(argument);
      if (number.imag() != 0) coefficients_.bits |= complex_types.bits;
      field = number;
    }
  }

  template <class T>
  void read(std::optional<T>& field, nb::handle argument) {
    field.reset();
    if (!argument.is_none()) read(field.emplace(0), argument);
  }

  template <class Integer>
  void read(Integer& field, nb::handle argument) {
    if constexpr (std::is_enum_v<Integer>) {
      field = static_cast<Integer>(nb::cast<int>(argument));
    } else {
      field = nb::cast<Integer>(argument);
    }
  }

  const nb::list& arguments_;
  std::size_t next_ = 0;
  std::vector<sheaf_operand> operands_;
  TypeSet coefficients_;
};

/// Initialises any field. A coefficient has no default constructor, so neither have some ops.
template <class Unused>
struct Blank {
  template <class T>
  operator T() const {  // NOLINT(google-explicit-constructor)
    if constexpr (std::is_default_constructible_v<T>) {
      return T();
    } else {
      return T(0.0);
    }
  }
};

template <class Op, class... Fields>
Op blank_op(schema::FieldTypes<Fields...> /*fields*/) {
  return {Blank<Fields>()...};
}

/// False, and adds nothing, if the op does not take arguments of these types.
template <template <class> class Op>
bool add_op(Batch& batch, const nb::list& arguments) {
  auto op = blank_op<Op<schema::Each>>(typename Op<schema::Each>::Fields{});
  FieldReader reader(arguments);
  op.with_fields([&](auto&... fields) { (reader.read_next(fields), ...); });
  if (!reader.types_fit(schema::schema_of<Op>)) return false;
  batch.add(op);
  return true;
}

struct OpBinding {
  const schema::Schema* schema;
  std::vector<Field> fields;
  bool (*add)(Batch&, const nb::list&);

  [[nodiscard]] std::vector<DataType> types() const {
    std::vector<DataType> all;
    std::ranges::copy_if(all_data_types, std::back_inserter(all), [&](DataType type) {
      return std::ranges::any_of(schema->signatures, [&](const auto& signature) { return signature.types.has(type); });
    });
    return all;
  }
};

std::vector<OpBinding> all_ops() {
  std::vector<OpBinding> ops;
  schema::NativeOps::for_each([&]<template <class> class Op>() {
    ops.push_back({&schema::schema_of<Op>, fields_of_op<Op>(), add_op<Op>});
  });
  return ops;
}

}  // namespace

void bind_ops(nb::module_& module) {
  nb::enum_<Kind>(module, "Kind")
      .value("matrix", Kind::matrix)
      .value("vector", Kind::vector)
      .value("element", Kind::element)
      .value("coefficient", Kind::coefficient)
      .value("flag", Kind::flag)
      .value("integer", Kind::integer)
      .value("choice", Kind::choice);

  nb::class_<Field>(module, "Field")
      .def_ro("name", &Field::name)
      .def_ro("kind", &Field::kind)
      .def_ro("is_written", &Field::is_written)
      .def_ro("is_required", &Field::is_required)
      .def_ro("preset", &Field::preset)
      .def_ro("least", &Field::least)
      .def_ro("most", &Field::most)
      .def_ro("choices", &Field::choices);

  nb::class_<OpBinding>(module, "Op")
      .def_prop_ro("name", [](const OpBinding& op) { return op.schema->name; })
      .def_prop_ro("types", &OpBinding::types)
      .def_ro("fields", &OpBinding::fields, nb::rv_policy::copy)
      .def("add_to", [](const OpBinding& op, Held<Batch>& batch, const nb::typed<nb::list, nb::object>& arguments) {
        return op.add(batch, arguments);
      });
  module.def("ops", all_ops);
}

}  // namespace sheaf::python
