// What follows from a schema, shown on ops that Sheaf does not have.
#include <doctest/doctest.h>

#include <vector>

#include "sheaf/ops/packed.hpp"
#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/visit_type.hpp"

namespace sheaf::schema {
namespace {

using enum DataType;
using Names = std::vector<std::string_view>;

constexpr char has_limit[] = "has_limit";

template <class Form>
struct Product {
  In<Form, Matrix, 'm', 'k'> a;
  Side side = Side::right;
  OptionalIn<Form, Vector, 'k'> x{};
  Coefficient<Form> alpha = 2;
  Out<Form, Vector, 'm'> y;
  OptionalInteger<Form, has_limit> limit{};
  OptionalCoefficient<Form> beta{};
  Within<Form, 1, 9> rounds = 3;

  static constexpr std::string_view name = "product";
  static constexpr std::array signatures{
      TypeSignature{60, f32_f64}, TypeSignature{61, type_set(f16, bf16), {t, t, one_of(f32)}},
      TypeSignature{62, type_set(complex64, complex128), {t, t, real_of_t}}, TypeSignature{63, type_set(bf16)}};
  SHEAF_ARGUMENTS(a, x, y, rounds, side, limit, alpha, beta)
};

constexpr const Schema& product = schema_of<Product>;

Names list_of(const Schema::Names& names) { return {names.begin(), names.end()}; }

std::vector<sheaf_operand> operands_of(std::initializer_list<DataType> types) {
  std::vector<sheaf_operand> operands;
  for (const DataType type : types) operands.emplace_back().type = static_cast<std::uint32_t>(type);
  return operands;
}

TEST_CASE("a schema sorts its fields by kind, in the order that they are listed") {
  CHECK(list_of(product.operands) == Names{"a", "x", "y"});
  CHECK(list_of(product.integers) == Names{"rounds", "side", "has_limit", "limit"});
  CHECK(list_of(product.reals) == Names{"alpha", "beta"});
  CHECK((product.operand_rules[1].optional && product.operand_rules[1].cols == '1'));
  CHECK(product.operand_rules[2].intent == Intent::out);
  CHECK((product.integer_rules[0].least == 1 && product.integer_rules[0].most == 9));
  CHECK((product.integer_rules[1].most == 1 && product.integer_rules[1].choices[1] == "right"));
}

TEST_CASE("the operands' types choose the signature, and the item's type") {
  const auto chosen = [](std::initializer_list<DataType> types) {
    const std::vector<sheaf_operand> operands = operands_of(types);
    const TypeSignature& signature = product.signature_for(operands);
    return std::pair(signature.fits(operands) ? signature.number : 0, signature.item_type(operands));
  };
  CHECK(chosen({f32, f32, f32}) == std::pair(60U, f32));
  CHECK(chosen({f64, {}, f64}) == std::pair(60U, f64));
  CHECK(chosen({bf16, bf16, f32}) == std::pair(61U, bf16));
  CHECK(chosen({f16, {}, f32}) == std::pair(61U, f16));
  CHECK(chosen({complex64, complex64, f32}) == std::pair(62U, complex64));
  CHECK(chosen({complex128, complex128, f64}) == std::pair(62U, complex128));
  CHECK(chosen({bf16, bf16, bf16}) == std::pair(63U, bf16));
  CHECK(chosen({i8, i8, i8}) == std::pair(60U, i8));  // a backend may list a type that Sheaf does not define
  CHECK(chosen({f16, bf16, f32}).first == 0);
  CHECK(chosen({complex64, complex64, f64}).first == 0);
}

TEST_CASE("a program's struct is packed by kind") {
  const Product<Single> op{.a = {}, .y = {}, .limit = -7};
  const Packed<Product> item(op);
  CHECK(item.operands == std::array<const Matrix*, 3>{&op.a, &op.x, &op.y});
  CHECK(item.integers == std::array<std::int64_t, 4>{3, 1, 1, -7});
  CHECK(item.reals == std::array{&op.alpha, &op.alpha});
}

TEST_CASE("a kernel reads an item by name, and may write only its outputs") {
  const std::vector<sheaf_operand> operands = operands_of({bf16, {}, f32});
  const std::array<std::int64_t, 4> integers{8, 0, 1, -7};
  const std::array<sheaf_real, 2> reals{{{0.5, 0, 0, 0}, {0.25, 0, 0, 0}}};
  sheaf_item item{};
  item.operand_count = 3;
  item.integer_count = 4;
  item.real_count = 2;
  sheaf_batch batch{};
  batch.items = &item;
  batch.operands = operands.data();
  batch.integers = integers.data();
  batch.reals = reals.data();

  const auto op = plugin::arguments<Product>(plugin::Item(batch, 0));
  CHECK((op.a.data_type() == bf16 && !op.x.present() && op.y.data_type() == f32));
  CHECK((op.rounds == 8 && op.side == Side::left && op.limit == -7));
  CHECK((op.alpha.value == 0.5 && op.beta.value == 0.25));
  static_assert(std::is_same_v<decltype(op.a.as<BFloat16>().data), const BFloat16*>);
  static_assert(std::is_same_v<decltype(op.y.as<float>().data), float*>);
}

template <class Form>
struct Forgetful {
  In<Form, Matrix> x;
  bool flag = false;

  SHEAF_ARGUMENTS(x)
};

TEST_CASE("a field that is not listed is noticed") {
  CHECK(detail::HasMoreFields<Forgetful<detail::Described>, int>);
  CHECK_FALSE(detail::HasMoreFields<Forgetful<detail::Described>, int, int>);
}

TEST_CASE("the visitor gives each type its own C++ type, and throws for any that it was not told of") {
  const auto type_of = []<class T>(T) { return data_type_of<T>; };
  for (const DataType type : all_data_types) {
    if (!is_complex(type)) CHECK(plugin::visit_type<plugin::all_real_types>(type, type_of) == type);
    if (!f32_f64.has(type)) CHECK_THROWS_AS(plugin::visit_type<f32_f64>(type, type_of), plugin::Error);
  }
  CHECK_THROWS_AS(plugin::visit_type<f32_f64>(DataType{}, type_of), plugin::Error);
}

}  // namespace
}  // namespace sheaf::schema
