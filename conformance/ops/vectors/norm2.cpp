// Norm2, against a sum of squares in a type that has room for all of them.
#include <algorithm>
#include <array>
#include <cmath>

#include "op_cases.hpp"
#include "ops/solvers/dense.hpp"

namespace sheaf::check {
namespace {
namespace norm2 {

const Signature& signature = signature_of("norm2");

using Numbers = std::vector<double>;

/// In a complex type, each value goes to either part, or is shared between them.
std::vector<Number> as_elements(Cases& cases, const Numbers& values) {
  std::vector<Number> elements(values.begin(), values.end());
  if (!is_complex(cases.type())) return elements;
  for (Number& x : elements)
    x = std::array{x, Number(0, x.re), Number(0.6 * x.re, -0.8 * x.re)}.at(cases.random().any(0, 2));
  return elements;
}

/// Zeros add no error, so a long x with few other elements still shows one that is left out.
Trial norm_of(Cases& cases, const View& shape, const Numbers& values) {
  const View x = cases.input(shape, cases.type(), as_elements(cases, values));
  const View result = cases.blank_output({}, part_type(cases.type()));
  cases.add(signature, {0, {x, result}, {}});

  Trial trial(cases.program());
  Wide squares = 0;
  double terms = 0;
  for (const Number& element : elements_in(x, trial.program.arrays)) {
    for (const Wide part : {element.re, element.im}) {
      squares += part * part;
      terms += part != 0 ? 1 : 0;
    }
  }
  trial.expect(result, {static_cast<double>(std::sqrt(squares))});
  trial.signs_matter[result.array] = true;
  const Limits limits(cases.type());
  const double norm = trial.at(result, 0);
  if (std::isfinite(norm) && norm != 0)
    trial.allow(result, (terms / 2 + 2) * limits.epsilon * norm + limits.least_subnormal);
  return trial;
}

/// At most about 60 are not 0, and the first and the last are among them. Their exponents lie in the range.
Numbers drawn(Random& random, std::int64_t count, int lowest = 0, int highest = 0) {
  Numbers values(count);
  for (std::int64_t i = 0; i < count; ++i) {
    if (i != 0 && i != count - 1 && random.any(1, count) > 60) continue;
    const double real = random.value(Values::reals);
    values[i] = std::ldexp(real + std::copysign(1, real), static_cast<int>(random.any(lowest, highest)));
  }
  return values;
}

View drawn_shape(Random& random, std::int64_t longest) {
  const std::int64_t rows = random.between(0, longest);
  const std::int64_t cols = random.one_in(2) ? random.between(0, 9) : 1;
  return lay_out(rows, cols, random.form());
}

Trial of_shape(Cases& cases, const View& shape) {
  return norm_of(cases, shape, drawn(cases.random(), shape.rows * shape.cols));
}

Trial of_length(Cases& cases, std::int64_t length, std::int64_t variant) {
  Random& random = cases.random();
  length = random.at_most(length);
  return of_shape(cases, lay_out(length, 1, variant == 0 ? Form{.column_major = true} : random.form()));
}

Trial long_one(Cases& cases, std::int64_t power, std::int64_t variant) {
  const std::int64_t length = cases.random().at_most((std::int64_t{1} << power) + variant);
  return of_shape(cases, lay_out(variant == 2 ? length / 37 : length, variant == 2 ? 37 : 1,
                                 {.column_major = true, .step = variant == 1 ? 2 : 1, .padding = 1}));
}

Trial strided(Cases& cases, std::int64_t rows, std::int64_t /*variant*/) {
  View shape = drawn_shape(cases.random(), rows);
  if (cases.random().one_in(6)) shape.row_stride = 0;
  if (cases.random().one_in(6)) shape.col_stride = 0;
  shape.offset -= shape.lowest();
  return of_shape(cases, shape);
}

constexpr std::int64_t windows = 64;

/// The exponents lie in a window that slides from the least subnormal up, so that it straddles every threshold at
/// which a kernel may change its method. The widest leaves some squares to underflow beside others that matter.
Trial in_window(Cases& cases, std::int64_t window, std::int64_t variant) {
  const Limits limits(cases.type());
  const int lowest = std::ilogb(limits.least_subnormal);
  const int highest = std::ilogb(limits.largest) - 5;
  const int top = lowest + static_cast<int>((highest - lowest) * window / windows);
  const int width = variant == 0 ? 0 : (variant == 1 ? 12 : (highest - lowest) / 4);
  const View shape = drawn_shape(cases.random(), 40);
  return norm_of(cases, shape, drawn(cases.random(), shape.rows * shape.cols, std::max(lowest, top - width), top));
}

/// Two elements, one on each side of a power of two at which squares leave the range or a kernel may scale them.
Trial astride(Cases& cases, std::int64_t exponent, std::int64_t /*variant*/) {
  const double edge = std::ldexp(1, static_cast<int>(exponent));
  const bool fits = edge > Limits(cases.type()).least_normal && edge < Limits(cases.type()).largest / 4;
  return norm_of(cases, lay_out(2, 1, {}), {0.75 * (fits ? edge : 1), -1.25 * (fits ? edge : 1)});
}

/// Two special values, anywhere among zeros or among ordinary numbers, of which there may be very many.
Trial special(Cases& cases, std::int64_t first, std::int64_t second) {
  Random& random = cases.random();
  const Limits limits(cases.type());
  const Numbers specials{
      -0.0,        limits.least_subnormal, limits.least_normal, -limits.largest / 2, limits.largest * 0.8, -infinity,
      not_a_number};
  const std::int64_t length = random.at_most(random.one_of({2, 7, 70, 70, 70, 40'000}), 2);
  Numbers values = random.one_in(2) ? drawn(random, length) : Numbers(length);
  const std::int64_t place = random.between(0, length - 1);
  values[place] = specials.at(first);
  values[(place + random.between(1, length - 1)) % length] = specials.at(second);
  return norm_of(cases, lay_out(length, 1, {}), values);
}

const Registration registration([] {
  return OpCases{.op = signature.op,
                 .sample = [](Cases& cases) { return strided(cases, 20, 0); },
                 .sweeps = {{"sizes", over(0, 140, 2, of_length) + over(8, 17, 3, long_one)},
                            {"strides", over(0, 40, 3, strided)},
                            {"tails_at_guards", over(0, 70, 1, of_length), true},
                            {"range", over(0, windows, 3, in_window) + over(-560, -460, 1, astride) +
                                          over(-80, 70, 1, astride) + over(460, 520, 1, astride)},
                            {"special_values", over(0, 6, 7, special)}}};
});

}  // namespace norm2
}  // namespace
}  // namespace sheaf::check
