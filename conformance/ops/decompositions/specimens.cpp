#include "specimens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

#include "sheaf/ops/decompositions.hpp"

namespace sheaf::check {
namespace {

Wide spectral_value(Cases& cases, Spectrum kind, Wide share_of_the_way) {
  Random& random = cases.random();
  const Wide epsilon = Limits(cases.type()).epsilon;
  switch (kind) {
    // clang-format off
    case Spectrum::ill_conditioned: return std::pow(50 * epsilon, share_of_the_way / 2);
    case Spectrum::graded:          return std::pow(50 * epsilon, share_of_the_way);
    case Spectrum::clustered:       return (1 - random.any(0, 8) * epsilon) / random.any(1, 2);
    case Spectrum::repeated:        return Wide{1} / random.any(1, 2);
    default:                        return 0.75 + random.value(Values::reals) / 4;
      // clang-format on
  }
}

Draw at_sides(const ShapedDraw& draw, Sides sides, std::int64_t variant) {
  return [=](Cases& cases) {
    return draw(cases, {cases.random().at_most(sides.rows), cases.random().at_most(sides.cols)}, variant);
  };
}

Draw at_drawn_sides(const ShapedDraw& draw, std::int64_t size, std::int64_t variant) {
  return [=](Cases& cases) { return draw(cases, drawn_sides(cases.random(), cases.random().at_most(size)), variant); };
}

const schema::OperandRule& rule_of(const Item& item, std::size_t operand) {
  return signature_of(item).schema->operand_rules[operand];
}

bool is_output(const Item& item, std::size_t operand) {
  return item.operands[operand] != absent && rule_of(item, operand).intent == schema::Intent::out;
}

}  // namespace

std::vector<Wide> drawn_spectrum(Cases& cases, std::int64_t count, Spectrum kind) {
  std::vector<Wide> values(count);
  if (count == 0 || kind == Spectrum::zero) return values;
  const std::int64_t rank = kind == Spectrum::low_rank ? cases.random().between(count > 1 ? 1 : 0, count - 1) : count;
  for (std::int64_t i = 0; i < rank; ++i) {
    values[i] = i == 0 ? 1 : spectral_value(cases, kind, static_cast<Wide>(i) / (count - 1));
  }
  std::sort(values.begin(), values.end(), std::greater());
  return values;
}

Wide unit_of(Magnitude magnitude, DataType type) {
  const Limits limits(type);
  const int highest = std::ilogb(limits.largest);
  const int lowest = std::ilogb(limits.least_normal);
  const std::array exponents{highest, highest / 2 + 8, lowest / 2 - 16, lowest + 2,
                             std::ilogb(limits.least_subnormal) + 16};
  return std::ldexp(Wide{1}, exponents.at(static_cast<std::size_t>(magnitude)));
}

Wide scale_of(const Dense& a, DataType type) { return a.norm() + Limits(type).least_normal; }

Sides drawn_sides(Random& random, std::int64_t size) {
  const std::int64_t other = random.one_in(3) ? size : random.between(0, size + 6);
  return random.one_in(2) ? Sides{other, size} : Sides{size, other};
}

Draws over_small_sides(std::int64_t variants, const ShapedDraw& draw) {
  Draws draws;
  for (std::int64_t size = 0; size <= 34; ++size) {
    draws.push_back(at_sides(draw, {size, size}, size % variants));
    draws.push_back(at_drawn_sides(draw, size, (size + 1) % variants));
  }
  return draws;
}

Draws over_large_sides(std::int64_t variants, const ShapedDraw& draw) {
  Draws draws;
  for (const Sides sides :
       {Sides{64, 16}, {16, 65}, {256, 9}, {5, 256}, {1100, 3}, {64, 64}, {65, 65}, {130, 40}, {36, 129}}) {
    draws.push_back(at_sides(draw, sides, std::ssize(draws) % variants));
  }
  return draws;
}

Draws over_few_sides(std::int64_t variants, const ShapedDraw& draw) {
  Draws draws;
  for (const std::int64_t size : {1, 2, 3, 5, 9, 17, 33}) {
    for (std::int64_t variant = 0; variant < variants; ++variant) draws.push_back(at_drawn_sides(draw, size, variant));
  }
  return draws;
}

void spoil(WideNumber& element, Cases& cases, bool may_be_imaginary) {
  const bool is_imaginary = may_be_imaginary && is_complex(cases.type()) && cases.random().one_in(2);
  (is_imaginary ? element.im : element.re) = cases.random().one_of({not_a_number, infinity, -infinity});
}

void expect_breakdown(Trial& trial) {
  const Item& item = trial.program.items.back();
  trial.expect_failure(ErrorCode::item_failed, static_cast<std::int64_t>(Breakdown::not_finite));
  for (std::size_t operand = 0; operand < item.operands.size(); ++operand) {
    if (!is_output(item, operand)) continue;
    const View& view = item.operands[operand];
    const std::size_t count = view.rows * view.cols;
    set_elements(view, std::vector<Number>(count, 7), trial.program.arrays);  // so that one that is left shows
    const bool holds_nan = is_floating(trial.program.arrays[view.array].type);
    trial.expect(view, std::vector<Number>(count, holds_nan ? not_a_number : -1));
  }
}

void add_again_with(Cases& cases, std::uint64_t kept) {
  Item item = cases.program().items.back();
  for (std::size_t operand = 0; operand < item.operands.size(); ++operand) {
    if (!is_output(item, operand)) continue;
    View& view = item.operands[operand];
    const bool is_kept = !rule_of(item, operand).optional || (kept >> operand & 1U) != 0;
    const DataType type = cases.program().arrays[view.array].type;
    view = is_kept ? cases.blank_output(lay_out(view.rows, view.cols, cases.random().form()), type) : absent;
  }
  cases.program().items.push_back(item);
}

std::optional<Finding> judge_same_bits(std::span<const Item> items, const Arrays& /*before*/, const Arrays& after) {
  const auto bits = [](const Number& x) { return std::bit_cast<std::array<std::uint64_t, 2>>(x); };
  for (std::size_t operand = 0; operand < items[0].operands.size(); ++operand) {
    if (!is_output(items[0], operand) || rule_of(items[0], operand).optional) continue;
    const std::vector<Number> with = elements_in(items[0].operands[operand], after);
    if (std::ranges::equal(with, elements_in(items[1].operands[operand], after), {}, bits, bits)) continue;
    return Finding{
        fmt::format("the bits of {} change when an output is left out", signature_of(items[0]).operands[operand])};
  }
  return std::nullopt;
}

}  // namespace sheaf::check
