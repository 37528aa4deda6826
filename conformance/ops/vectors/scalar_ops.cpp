// Divide, Multiply, Negate and SquareRoot, whose results IEEE 754 gives to the bit.
#include <array>
#include <cmath>

#include "op_cases.hpp"
#include "ops/solvers/dense.hpp"

namespace sheaf::check {
namespace {
namespace scalar_ops {

/// To work in f64 and round to f32 gives the f32 result, for each of these.
struct Op {
  const Signature& signature;
  double (*result)(double x, double y);
};

const Op divide{signature_of("divide"), [](double x, double y) { return x / y; }};
const Op multiply{signature_of("multiply"), [](double x, double y) { return x * y; }};
const Op negate{signature_of("negate"), [](double x, double) { return -x; }};
const Op square_root{signature_of("square_root"), [](double x, double) { return std::sqrt(x); }};

enum class Source : std::uint8_t { number, f32_element, f64_element, the_result };
constexpr std::int64_t sources = 4;

struct Argument {
  double value;
  Source source;
};

Trial trial_of(const Op& op, Cases& cases, std::array<Argument, 2> arguments) {
  const DataType type = cases.type();
  const double held = arguments[arguments[0].source == Source::the_result ? 0 : 1].value;
  const View result = cases.output({}, type, {held});
  Item item{0, {result}, {}};
  for (std::size_t i = 0; i < op.signature.reals.size(); ++i) {
    auto& [value, source] = arguments.at(i);
    Coefficient& real = item.reals.emplace_back(Coefficient{value});
    if (source == Source::number) continue;
    const DataType held_as = source == Source::f32_element ? DataType::f32 : DataType::f64;
    real.element = source == Source::the_result ? result : cases.input({}, held_as, {value});
    value = cases.program().arrays[real.element->array].values[real.element->offset];
  }
  cases.add(op.signature, item);

  Trial trial(cases.program());
  trial.expect(result, {op.result(round_to(type, arguments[0].value), round_to(type, arguments[1].value))});
  trial.signs_matter[result.array] = true;
  return trial;
}

/// Above 0, with every bit of an f64 in use.
Trial ordinary(const Op& op, Cases& cases, std::int64_t x_source, std::int64_t y_source) {
  const auto drawn = [&] { return std::exp2(2 * cases.random().value(Values::reals)); };
  return trial_of(op, cases, {{{drawn(), static_cast<Source>(x_source)}, {drawn(), static_cast<Source>(y_source)}}});
}

constexpr std::int64_t special_values = 12;

Trial special(const Op& op, Cases& cases, std::int64_t x, std::int64_t y) {
  const Limits limits(cases.type());
  const std::array<double, special_values> values{
      0.0,    -0.0,     3,         -0.1,        5 * limits.least_subnormal, limits.least_normal, limits.largest, 1e300,
      1e-300, infinity, -infinity, not_a_number};
  const auto source = [&] { return static_cast<Source>(cases.random().between(0, sources - 2)); };
  return trial_of(op, cases, {{{values.at(x), source()}, {values.at(y), source()}}});
}

OpCases cases_of(const Op& op) {
  const auto from_sources = [&op](Cases& cases, std::int64_t, std::int64_t both) {
    return ordinary(op, cases, both % sources, both / sources);
  };
  const auto of_specials = [&op](Cases& cases, std::int64_t x, std::int64_t y) { return special(op, cases, x, y); };
  return {
      .op = op.signature.op,
      .sample = [=](Cases& cases) { return from_sources(cases, 0, cases.random().between(0, sources * sources - 1)); },
      .sweeps = {{"rounding", over(1, 8, sources * sources, from_sources)},
                 {"special_values",
                  over(0, special_values - 1, op.signature.reals.size() == 2 ? special_values : 3, of_specials)}}};
}

const Registration of_divide([] { return cases_of(divide); });
const Registration of_multiply([] { return cases_of(multiply); });
const Registration of_negate([] { return cases_of(negate); });
const Registration of_square_root([] { return cases_of(square_root); });

}  // namespace scalar_ops
}  // namespace
}  // namespace sheaf::check
