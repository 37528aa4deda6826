// EmbeddingBag and ScatterAdd.
#include <algorithm>
#include <array>
#include <cmath>

#include "model/bag_cases.hpp"
#include "op_cases.hpp"

namespace sheaf::check {
namespace {

/// All its numbers have the table's type.
BagCase plain_bags(Cases& cases, bool scatter, std::int64_t width) {
  BagCase bags = random_bag_case(cases.random(), scatter, width, cases.type());
  bags.pooled_type = cases.type();
  if (bags.weight_type) bags.weight_type = cases.type();
  return bags;
}

Trial long_bags(Cases& cases, bool scatter, std::int64_t width) {
  BagCase bags = plain_bags(cases, scatter, width);
  bags.offsets = Offsets::with_end;
  bags.sizes = {3, 1024, 0, 1025, 700, 500};
  bags.sizes.resize(300, 1);
  if (!scatter) bags.values = Values::integers;  // Long bags are summed in any order.
  return bag_trial(cases, bags);
}

/// One offset, or one index in a bag, is bad.
Trial bad_bags(Cases& cases, bool scatter) {
  Random& random = cases.random();
  BagCase bags = plain_bags(cases, scatter, random.any(0, 9));
  bags.offsets = Offsets::starts;
  bags.sizes.assign(random.between(1, 4), 2);
  bags.padding_index.reset();
  Trial good = bag_trial(cases, bags);

  const bool bad_offset = random.one_in(3);
  const View& list = good.program.items.front().operands[bad_offset ? 2 : 1];
  Array& array = good.program.arrays[list.array];
  const std::int64_t place = random.between(0, list.rows - 1);
  const std::int64_t far = array.type == DataType::i64 ? std::int64_t{1} << 32U : INT32_MAX;
  const std::int64_t first_too_large = bad_offset ? 2 * list.rows + 1 : bags.rows;
  const auto value = random.one_of<std::int64_t>({first_too_large, -1, far, -far});
  array.values[list.index(place, 0)] = static_cast<double>(value);

  Trial trial(good.program);
  trial.expect_failure(bad_offset ? ErrorCode::invalid_argument : ErrorCode::out_of_range, bad_offset ? place : value);
  return trial;
}

void set_row(Program& program, const View& view, std::int64_t row, double value) {
  for (std::int64_t col = 0; col < view.cols; ++col) program.arrays[view.array].values[view.index(row, col)] = value;
}

/// A NaN anywhere in a bag is its maximum, and minus infinity is a number.
Trial special_maxima(Cases& cases, std::int64_t width, std::int64_t place) {
  const BagCase bags{.rows = 4,
                     .width = width,
                     .sizes = {3},
                     .mode = BagMode::max,
                     .table_type = cases.type(),
                     .pooled_type = cases.type(),
                     .offsets = Offsets::none};
  Program program = bag_trial(cases, bags).program;
  const std::vector<View>& views = program.items.front().operands;
  for (std::int64_t row = 0; row < 3; ++row) {
    set_row(program, views[0], row, row == place ? NAN : -INFINITY);
    set_row(program, views[1], row, static_cast<double>(row));
  }
  Trial trial(program);
  trial.expect(views[3], std::vector<double>(width, place < 3 ? NAN : -INFINITY));
  return trial;
}

/// The values are NaN.
Trial scatter_with_zero(Cases& cases) {
  cases.hold_coefficients();
  BagCase bags = plain_bags(cases, true, cases.random().any(1, 40));
  bags.alpha = 0;
  Program program = bag_trial(cases, bags).program;
  std::ranges::fill(program.arrays[program.items.front().operands[3].array].values, NAN);
  return Trial(program);
}

/// Rows of zeros take turns to gain 1, for longer than a sum in f16 or bf16 would keep growing.
Trial scatter_ones(Cases& cases, std::int64_t rows, std::int64_t variant) {
  constexpr std::int64_t repeats = 4096;
  const BagCase bags{.scatter = true,
                     .rows = rows,
                     .width = std::array{1, 19}.at(variant),
                     .sizes = std::vector<std::int64_t>(repeats, rows),
                     .table_type = cases.type(),
                     .pooled_type = cases.type(),
                     .offsets = Offsets::none};
  Program program = bag_trial(cases, bags).program;
  const std::vector<View>& views = program.items.front().operands;
  for (std::int64_t row = 0; row < rows; ++row) set_row(program, views[0], row, 0);
  for (std::int64_t at = 0; at < repeats * rows; ++at) set_row(program, views[1], at, static_cast<double>(at % rows));
  for (std::int64_t bag = 0; bag < repeats; ++bag) set_row(program, views[3], bag, 1);
  Trial trial(program);
  trial.expect(views[0], std::vector<double>(rows * bags.width, repeats));
  return trial;
}

OpCases cases_of_bags(std::string_view name, bool scatter) {
  const auto of_width = [=](Cases& cases, std::int64_t width, std::int64_t /*variant*/) {
    return bag_trial(cases, plain_bags(cases, scatter, width));
  };
  const auto with_f32 = [=](Cases& cases, std::int64_t width, std::int64_t /*variant*/) {
    return bag_trial(cases, random_bag_case(cases.random(), scatter, width, cases.type()));
  };
  const auto of_long_bags = [=](Cases& cases, std::int64_t number, std::int64_t /*variant*/) {
    return long_bags(cases, scatter, std::array{1, 3, 6, 9, 16, 20, 33, 133}.at(number));
  };
  const auto all_widths = [](const auto& draw) {
    return over(0, 17, 3, draw) + over(18, 145, 1, draw) + over(191, 191, 1, draw) + over(255, 257, 1, draw) +
           over(300, 300, 1, draw) + over(1030, 1030, 1, draw);
  };
  return {.op = name,
          .sample = [=](Cases& cases) { return of_width(cases, cases.random().any(0, 20), 0); },
          .failing = [=](Cases& cases) { return bad_bags(cases, scatter); },
          .sweeps = {{"widths", all_widths(of_width)},
                     {"edges", over(1, 145, 1, of_width), true},
                     {"long_bags", over(0, 7, 1, of_long_bags)},
                     {.name = "with_f32",
                      .draws = all_widths(with_f32),
                      .only_in = {DataType::f16, DataType::bf16},
                      .also_needs = DataType::f32}}};
}

const Registration embedding_bag_registration([] {
  OpCases cases = cases_of_bags("embedding_bag", false);
  cases.sweeps.push_back({"maxima", over(1, 40, 4, special_maxima)});
  return cases;
});

const Registration scatter_add_registration([] {
  OpCases cases = cases_of_bags("scatter_add", true);
  cases.sweeps.push_back({"zero_alpha", Draws(20, scatter_with_zero)});
  cases.sweeps.push_back({"rounds_once", over(1, 3, 2, scatter_ones)});
  return cases;
});

}  // namespace
}  // namespace sheaf::check
