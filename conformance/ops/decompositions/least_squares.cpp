// LeastSquares is given `a = U S V'` and `b = U c`, so that its shortest solution is V times the c / S that count.
#include <algorithm>
#include <cmath>

#include "any_size.hpp"
#include "ops/solvers/accuracy.hpp"
#include "ops/solvers/matrices.hpp"
#include "specimens.hpp"

namespace sheaf::check {
namespace {
namespace least_squares {

const Signature& signature = signature_of("least_squares");

/// Tests `b = a x`, which does not grow with the condition number as the error of x does.
std::optional<Finding> judge_exact_fit(std::span<const Item> items, const Arrays& before, const Arrays& after) {
  const std::vector<View>& views = items[0].operands;
  const DataType type = before[views[0].array].type;
  const Dense a(views[0], before);
  const Dense x(views[2], after);
  const Wide scale = std::max(a.rows(), a.cols()) * (scale_of(a, type) * scale_of(x, type) + Limits(type).least_normal);
  return judge_norm({"b - a x", Dense(views[1], before), {a, x}, scale}, type);
}

/// One item in the making. A case changes what it wants to, and then calls one of the functions that give a trial.
class Fit {
 public:
  Fit(Cases& cases, Sides sides, Spectrum kind)
      : values(drawn_spectrum(cases, sides.shorter(), kind)),
        rank(std::ranges::count_if(values, [](Wide value) { return value != 0; })),
        count(cases.random().one_of({1, 1, 2, 3, 5})),
        is_exact(cases.random().one_in(2)),
        reports_rank(!cases.random().one_in(4)),
        cases_(cases),
        random_(cases.random()),
        sides_(sides),
        seed_(random_.any(0, INT64_MAX)) {
    // The default is above the least of graded values. For short sides, it is too near to the rounding of a zero.
    if (kind == Spectrum::graded) rcond = 0;
    if (kind == Spectrum::low_rank && (sides.longer() < 8 || random_.one_in(3))) rcond = 0.001;
  }

  Trial solved() {
    const Dense x = add_item();
    return judged(x);
  }

  /// A second item leaves the rank out.
  Trial solved_twice() {
    reports_rank = true;
    const Dense x = add_item();
    add_again_with(cases_, 0);
    Trial trial = judged(x);
    trial.properties.push_back({judge_same_bits});
    return trial;
  }

  /// With a NaN or an infinity in a, or in b. Neither may be empty.
  Trial spoilt(std::size_t operand) {
    add_item();
    const View view = cases_.program().items.back().operands[operand];
    Dense given(view, cases_.program().arrays);
    const std::int64_t row = drawn_place(random_, view.rows);
    spoil(given(row, drawn_place(random_, view.cols)), cases_);
    set_elements(view, given.values(), cases_.program().arrays);
    Trial trial(cases_.program());
    expect_breakdown(trial);
    return trial;
  }

  std::vector<Wide> values;  ///< The singular values, in units of `a_unit`.
  std::int64_t rank;         ///< How many of them count.
  std::int64_t count;        ///< Of right-hand sides.
  bool is_exact;             ///< Some x leaves no residual.
  bool reports_rank;
  double rcond = -1;
  bool is_rotated = true;  ///< Otherwise a is diagonal, and so its values have no rounding errors.
  Wide a_unit = 1;
  Wide b_unit = 1;

 private:
  [[nodiscard]] Dense rotated(const Dense& x, std::uint64_t side) const {
    return is_rotated ? with_rotated_rows(x, seed_ + side, cases_.type()) : x;
  }

  View shape(std::int64_t rows, std::int64_t cols) {
    return lay_out(rows, cols, drawn_form(random_, random_.between(0, 3)));
  }

  /// Gives the solution. No column of c, or of c / S, is longer than 1.
  Dense add_item() {
    const auto [m, n] = sides_;
    const Dense drawn =
        drawn_matrix(cases_, sides_.longer(), count, Values::reals).times(1 / std::sqrt(Wide{2} * sides_.longer()));
    const Dense c(m, count, [&](auto i, auto j) { return drawn(i, j) * (i < rank ? values[i] : (is_exact ? 0 : 1)); });
    const Dense y(n, count, [&](auto i, auto j) { return i < rank ? drawn(i, j) : 0; });
    const Dense a = rotated(rotated(diagonal_matrix(n, m, values), 0).adjoint(), 1).times(a_unit);
    const DataType type = cases_.type();
    cases_.add(
        signature,
        {.operands = {cases_.input(shape(m, n), type, a.values()),
                      cases_.input(shape(m, count), type, rotated(c, 1).times(b_unit).values()),
                      cases_.output(shape(n, count), false),
                      reports_rank ? cases_.blank_output({}, random_.one_of({DataType::i32, DataType::i64})) : absent},
         .reals = {cases_.coefficient(rcond)}});
    return rotated(y, 0).times(b_unit / a_unit);
  }

  /// The bound for a solver that is backward stable. A residual squares the condition number.
  [[nodiscard]] Wide error_bound() const {
    if (rank == 0) return 0;
    const Limits limits(cases_.type());
    const Wide roundoff = limits.epsilon / 2 + limits.least_subnormal / std::min(a_unit, b_unit);
    const Wide condition = values[0] / values[rank - 1];
    const bool has_residual = !is_exact && rank < sides_.rows;
    const Wide growth = condition + (has_residual ? condition * condition : 0);
    return lapack_threshold * sides_.longer() * roundoff * growth * b_unit / a_unit;
  }

  [[nodiscard]] Trial judged(const Dense& x) const {
    Trial trial(cases_.program());
    for (const Item& item : trial.program.items) {
      trial.expect(item.operands[2], x.values());
      trial.allow(item.operands[2], static_cast<double>(error_bound()));
      if (item.operands[3] != absent) trial.expect(item.operands[3], {static_cast<double>(rank)});
    }
    if (is_exact || rank == sides_.rows) trial.properties.push_back({judge_exact_fit});
    return trial;
  }

  Cases& cases_;
  Random& random_;
  Sides sides_;
  std::uint64_t seed_;
};

Trial of_spectrum(Cases& cases, Sides sides, std::int64_t kind) {
  return Fit(cases, sides, static_cast<Spectrum>(kind)).solved();
}

Fit easy_or_deficient(Cases& cases, Sides sides) {
  return {cases, sides, cases.random().one_of({Spectrum::easy, Spectrum::low_rank})};
}

Sides small_sides(Cases& cases) { return drawn_sides(cases.random(), cases.random().between(0, 7)); }

Trial any_fit(Cases& cases) {
  const Sides sides = small_sides(cases);
  return of_spectrum(cases, sides, cases.random().between(0, spectra - 1));
}

Trial with_many_sides(Cases& cases, std::int64_t count, std::int64_t /*variant*/) {
  Fit fit = easy_or_deficient(cases, drawn_sides(cases.random(), cases.random().between(1, 10)));
  fit.count = cases.random().at_most(count);
  return fit.solved();
}

/// b is as far out as a is, or half as far. Rounding to subnormal numbers would raise a deficient rank.
Trial of_magnitude(Cases& cases, Sides sides, std::int64_t variant) {
  const auto magnitude = static_cast<Magnitude>(variant);
  Fit fit = magnitude < Magnitude::near_underflow ? easy_or_deficient(cases, sides) : Fit(cases, sides, Spectrum::easy);
  fit.a_unit = unit_of(magnitude, cases.type());
  fit.b_unit = cases.random().one_in(2) ? std::sqrt(fit.a_unit) : fit.a_unit;
  return fit.solved();
}

/// Values that are far from 0 are dropped, since they lie below rcond times the largest.
Trial truncated(Cases& cases, Sides sides, std::int64_t variant) {
  Fit fit(cases, sides, Spectrum::easy);
  fit.rank = cases.random().between(std::min<std::int64_t>(fit.rank, 1), fit.rank);
  for (Wide& value : std::span(fit.values).subspan(fit.rank)) value /= 8;
  cases.hold_coefficients();
  fit.rcond = 0.25;
  fit.a_unit = variant == 0 ? 1000 : 0.001;
  return fit.solved();
}

/// One value lies a little above the default threshold, and one a little below.
Trial astride_the_default(Cases& cases, std::int64_t longer, std::int64_t variant) {
  const Wide size = 12 * longer * longer;
  const Wide limit = part_type(cases.type()) == DataType::f32 ? std::min(size, 8 * std::sqrt(size)) : size;
  const Wide threshold = limit * Limits(cases.type()).epsilon;
  const std::int64_t side = std::llround(size);
  Fit fit(cases, variant == 0 ? Sides{side, 3} : Sides{3, side}, Spectrum::easy);
  fit.values = {1, 1.25 * threshold, 0.8 * threshold};
  fit.rank = 2;
  fit.is_rotated = false;
  fit.reports_rank = true;
  return fit.solved();
}

/// A value that equals the threshold does not count. That includes 0 if rcond is 0, and every value if it is 1.
Trial at_the_threshold(Cases& cases, std::int64_t rank, std::int64_t variant) {
  Fit fit(cases, {3 + variant % 2, 3 + variant / 2}, Spectrum::easy);
  fit.values = {1, 0.5, 0};
  fit.values.resize(variant == 3 ? 4 : 3);
  fit.rank = rank;
  fit.rcond = static_cast<double>(fit.values[rank]);
  fit.is_rotated = false;
  fit.reports_rank = true;
  return fit.solved();
}

Trial with_and_without_rank(Cases& cases, Sides sides, std::int64_t /*variant*/) {
  return easy_or_deficient(cases, sides).solved_twice();
}

Trial not_finite(Cases& cases, Sides sides, std::int64_t operand) {
  return easy_or_deficient(cases, {std::max<std::int64_t>(sides.rows, 1), std::max<std::int64_t>(sides.cols, 1)})
      .spoilt(operand);
}

const Registration registration([] {
  return OpCases{
      .op = signature.op,
      .sample = any_fit,
      .failing = [](Cases& cases) { return not_finite(cases, small_sides(cases), cases.random().any(0, 1)); },
      .sweeps = {{"sizes", over_small_sides(spectra - 1, of_spectrum)},
                 {"large", over_large_sides(spectra - 1, of_spectrum)},
                 {"edges", over_few_sides(1, of_spectrum), true},
                 {"spectra", over_few_sides(spectra, of_spectrum)},
                 {"right_hand_sides", over(0, 34, 1, with_many_sides) + over(64, 65, 1, with_many_sides) +
                                          over(300, 300, 2, with_many_sides)},
                 {"range", over_few_sides(magnitudes, of_magnitude)},
                 {"rcond",
                  over(0, 2, 4, at_the_threshold) + over(1, 6, 2, astride_the_default) + over_few_sides(2, truncated)},
                 {"left_out", over_few_sides(2, with_and_without_rank)},
                 {"not_finite", over_few_sides(2, not_finite) + over_large_sides(2, not_finite)}}};
});

}  // namespace least_squares
}  // namespace

Draw deficient_fit(std::int64_t rows, std::int64_t cols) {
  return [=](Cases& cases) {
    const Sides sides{cases.random().at_most(rows), cases.random().at_most(cols)};
    return least_squares::Fit(cases, sides, Spectrum::low_rank).solved();
  };
}

}  // namespace sheaf::check
