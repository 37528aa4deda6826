// Gram, against the product of the gathered rows.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "op_cases.hpp"
#include "ops/solvers/dense.hpp"

namespace sheaf::check {
namespace {
namespace gram {

const Signature& signature = signature_of("gram");

constexpr std::int64_t variants = 8;

/// One item in the making. A case changes what it wants to, and then calls `trial`.
class Sum {
 public:
  /// Bit 0 of the variant gives it indices, bit 1 weights, and bit 2 any layouts.
  Sum(Cases& cases, std::int64_t side, std::int64_t terms, std::int64_t variant)
      : cases_(cases),
        random_(cases.random()),
        side_(random_.at_most(side)),
        has_indices_((variant & 1) != 0),
        has_weights_((variant & 2) != 0),
        is_strided_((variant & 4) != 0) {
    picks.resize(random_.at_most(terms));
    rows = has_indices_ ? random_.between(picks.empty() ? 0 : 1, terms + 3) : std::ssize(picks);
    std::iota(picks.begin(), picks.end(), 0);
    if (has_indices_) std::ranges::generate(picks, [&] { return static_cast<double>(random_.any(0, rows - 1)); });
    index_type = random_.one_of({DataType::i32, DataType::i64});
    alpha = cases.factor({1, -1, 2, 0.5, 0});
    beta = cases.factor({0, 0, 1, -2, 0.25});
  }

  Trial trial() {
    add_item();
    Trial trial(cases_.program());
    const auto bad = std::ranges::find_if(picks, [&](double row) { return row < 0 || row >= rows; });
    if (bad != picks.end()) {
      trial.expect_failure(ErrorCode::out_of_range, static_cast<std::int64_t>(*bad));
    } else {
      expect_sum(trial);
    }
    return trial;
  }

  std::vector<double> picks;
  std::int64_t rows;  ///< Of the table.
  DataType index_type;
  double alpha;
  double beta;

 private:
  [[nodiscard]] Wide rounded(double coefficient) const { return round_to(cases_.type(), coefficient); }
  [[nodiscard]] bool reads_table() const { return rounded(alpha) != 0 && !picks.empty(); }

  View shape(std::int64_t height, std::int64_t width) {
    return lay_out(height, width, is_strided_ ? random_.form() : Form{});
  }

  /// Rows that are not picked are NaN.
  View add_table() {
    const View table = cases_.input(shape(rows, side_), reads_table());
    for (std::int64_t row = 0; row < rows && has_indices_; ++row) {
      if (std::find(picks.begin(), picks.end(), row) != picks.end()) continue;
      for (std::int64_t j = 0; j < side_; ++j)
        cases_.program().arrays[table.array].set(table.index(row, j), not_a_number);
    }
    return table;
  }

  void add_item() {
    const std::int64_t terms = std::ssize(picks);
    cases_.add(signature,
               {.operands = {add_table(), has_indices_ ? cases_.input(shape(terms, 1), index_type, picks) : absent,
                             has_weights_ ? cases_.input(shape(terms, 1), reads_table()) : absent,
                             cases_.output(shape(side_, side_), rounded(beta) != 0)},
                .reals = {cases_.coefficient(alpha), cases_.coefficient(beta)}});
  }

  void expect_sum(Trial& trial) const {
    const std::vector<View>& views = trial.program.items.back().operands;
    const Arrays& arrays = trial.program.arrays;
    const std::int64_t terms = reads_table() ? std::ssize(picks) : 0;
    const Dense table(views[0], arrays);
    const Dense weights = has_weights_ ? Dense(views[2], arrays) : Dense(terms, 1, [](auto, auto) { return 1; });
    const Dense x(terms, side_, [&](auto i, auto j) { return table(std::llround(picks[i]), j); });
    const Dense weighted(side_, terms, [&](auto j, auto i) { return rounded(alpha) * weights(i, 0) * x(i, j); });
    const Dense c(views[3], arrays);
    const Dense kept(side_, side_, [&](auto i, auto j) { return rounded(beta) == 0 ? 0 : rounded(beta) * c(i, j); });
    trial.expect(views[3], (weighted * x + kept).values());
    if (cases_.values() == Values::integers) return;

    const Dense magnitudes = weighted.magnitudes() * x.magnitudes() + kept.magnitudes();
    const Wide bound = static_cast<Wide>(terms + 3) * Limits(cases_.type()).epsilon;
    for (std::int64_t i = 0; i < side_; ++i) {
      for (std::int64_t j = 0; j < side_; ++j)
        trial.allow(views[3], i, j, static_cast<double>(bound * magnitudes(i, j).re));
    }
    if (rounded(beta) == 0) trial.properties.push_back({judge_symmetry});
  }

  static std::optional<Finding> judge_symmetry(std::span<const Item> items, const Arrays&, const Arrays& after) {
    const Dense c(items.front().operands.back(), after);
    if (c.values() == c.transposed().values()) return std::nullopt;
    return Finding{"c is not exactly symmetric"};
  }

  Cases& cases_;
  Random& random_;
  std::int64_t side_;
  bool has_indices_;
  bool has_weights_;
  bool is_strided_;
};

Trial of_side(Cases& cases, std::int64_t side, std::int64_t variant) {
  return Sum(cases, side, cases.random().between(0, 12), variant).trial();
}

Trial any_sum(Cases& cases) {
  const std::int64_t side = cases.random().between(0, 10);
  return of_side(cases, side, cases.random().between(0, variants - 1));
}

Trial of_terms(Cases& cases, std::int64_t terms, std::int64_t /*variant*/) {
  const std::int64_t side = cases.random().between(1, 20);
  return Sum(cases, side, terms, cases.random().between(0, variants - 1)).trial();
}

/// Round the edges of a kernel's blocks, in both directions.
Trial large(Cases& cases, std::int64_t number, std::int64_t /*variant*/) {
  constexpr std::array<std::array<std::int64_t, 2>, variants> sizes{
      {{63, 40}, {64, 129}, {65, 128}, {64, 300}, {70, 257}, {96, 33}, {130, 140}, {5, 2100}}};
  const auto [side, terms] = sizes.at(number);
  Sum sum(cases, side, terms, (number + cases.random().any(0, 1)) % variants);
  if (sum.alpha == 0) sum.alpha = 1;
  return sum.trial();
}

/// Alpha or beta is 0 or rounds to it, or else there is no term for an infinite alpha to meet.
Trial with_a_zero(Cases& cases, std::int64_t side, std::int64_t variant) {
  cases.hold_coefficients();
  Sum sum(cases, side, variant == 2 ? 0 : 5, cases.random().between(0, variants - 1));
  const double zero = cases.type() == DataType::f32 && cases.random().one_in(3) ? 1e-60 : 0;
  (variant == 0 ? sum.beta : sum.alpha) = variant == 2 ? infinity : zero;
  return sum.trial();
}

/// Some bad indices are rows once they are cut to 32 bits. A later one is not reported.
Trial with_a_bad_index(Cases& cases, std::int64_t side, std::int64_t terms) {
  Random& random = cases.random();
  Sum sum(cases, side, terms, 2 * random.between(0, variants / 2 - 1) + 1);
  if (sum.picks.empty()) sum.picks.resize(1);
  const double far = sum.index_type == DataType::i64 ? 0x1p32 : 0x1p31 - 1;
  if (random.one_in(3)) sum.picks.back() = -5;
  sum.picks[random.between(0, std::ssize(sum.picks) - 1)] =
      random.one_of<double>({static_cast<double>(sum.rows), -1, far, -far});
  return sum.trial();
}

Trial late_bad_index(Cases& cases, std::int64_t number, std::int64_t /*variant*/) {
  return with_a_bad_index(cases, 10 * number, 300);
}

const Registration registration([] {
  return OpCases{.op = signature.op,
                 .sample = any_sum,
                 .failing = [](Cases& cases) { return with_a_bad_index(cases, cases.random().between(0, 8), 9); },
                 .sweeps = {{"sizes", over(0, 34, variants, of_side)},
                            {"terms", over(0, 140, 1, of_terms)},
                            {"large", over(0, variants - 1, 1, large)},
                            {"edges", over(1, 34, 2, of_side), true},
                            {"zero_coefficients", over(1, 20, 3, with_a_zero)},
                            {"late_bad_index", over(0, 7, 1, late_bad_index)},
                            {"rounding", in_reals(Draws(100, any_sum) + over(0, 4, 1, large))}}};
});

}  // namespace gram
}  // namespace
}  // namespace sheaf::check
