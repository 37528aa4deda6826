// Qr, Eigh and Svd share their cases, and differ in their outputs and in what those must satisfy.
#include <algorithm>
#include <array>
#include <cmath>

#include "any_size.hpp"
#include "factors.hpp"
#include "ops/solvers/accuracy.hpp"
#include "ops/solvers/matrices.hpp"
#include "specimens.hpp"

namespace sheaf::check {
namespace {
namespace decompositions {

struct Op {
  const Signature& signature;
  decltype(Property::judge) judge;
};

const Op qr{signature_of("qr"), judge_qr};
const Op eigh{signature_of("eigh"), judge_eigh};
const Op svd{signature_of("svd"), judge_svd};

/// A set of optional outputs has a bit for each operand.
constexpr std::uint64_t all_outputs = 0b1110;

std::uint64_t drawn_outputs(Random& random) { return random.one_in(2) ? 2 * random.between(0, 7) : all_outputs; }

/// A matrix, with the values that Eigh or Svd must give if they are known. Eigh takes its lower triangle.
struct Specimen {
  Dense a;
  std::vector<Wide> values{};
};

Sides sides_for(const Op& op, Sides sides) { return &op == &eigh ? Sides{sides.shorter(), sides.shorter()} : sides; }

/// Rotates a diagonal matrix from both sides.
Specimen with_spectrum(const Op& op, Cases& cases, Sides sides, Spectrum kind, Wide unit = 1) {
  const auto [rows, cols] = sides_for(op, sides);
  std::vector<Wide> values = drawn_spectrum(cases, sides.shorter(), kind);
  for (Wide& value : values) value *= cases.random().any(0, 2) == 0 ? -unit : unit;
  const std::uint64_t seed = cases.random().any(0, INT64_MAX);
  const Dense half_done = with_rotated_rows(diagonal_matrix(cols, rows, values), seed, cases.type()).adjoint();
  const Dense a = with_rotated_rows(half_done, &op == &eigh ? seed : seed + 1, cases.type());

  if (&op == &eigh) {
    std::sort(values.begin(), values.end());
  } else {
    for (Wide& value : values) value = std::abs(value);
  }
  return {a, values};
}

void add_item(const Op& op, Cases& cases, const Dense& a, std::uint64_t outputs) {
  Random& random = cases.random();
  const std::int64_t m = a.rows();
  const std::int64_t n = a.cols();
  const std::int64_t k = std::min(m, n);
  const auto shape = [&](std::int64_t rows, std::int64_t cols) {
    return lay_out(rows, cols, drawn_form(random, random.between(0, 3)));
  };
  const auto optional = [&](unsigned operand, std::int64_t rows, std::int64_t cols) {
    return (outputs >> operand & 1U) != 0 ? cases.output(shape(rows, cols), false) : absent;
  };
  const auto input = [&](const Dense& given) { return cases.input(shape(m, n), cases.type(), given.values()); };
  const auto values = [&] { return cases.blank_output(shape(k, 1), part_type(cases.type())); };

  Item item;
  if (&op == &qr) item.operands = {input(a), optional(1, m, k), cases.output(shape(k, n), false)};
  if (&op == &svd) item.operands = {input(a), values(), optional(2, m, k), optional(3, k, n)};
  if (&op == &eigh) {
    item.integers = {random.between(0, 1)};
    const Dense half = a.hermitian(Triangle::lower).half_for_op(static_cast<Triangle>(item.integers[0]), not_a_number);
    item.operands = {input(half), values(), optional(2, n, n)};
  }
  cases.add(op.signature, item);
}

/// Judges each item so far as a decomposition of the specimen.
Trial judged(const Op& op, const Cases& cases, const Specimen& specimen) {
  Trial trial(cases.program());
  const Dense& a = specimen.a;
  const Wide roundoff = Limits(cases.type()).epsilon / 2;
  const Wide error = lapack_threshold * std::max(a.rows(), a.cols()) * roundoff * scale_of(a, cases.type());
  for (std::size_t number = 0; number < trial.program.items.size(); ++number) {
    const std::vector<View>& views = trial.program.items[number].operands;
    trial.properties.push_back({op.judge, number});
    for (const View& output : std::span(views).subspan(1)) trial.allow(output, infinity);
    if (&op == &qr || specimen.values.empty()) continue;
    trial.expect(views[1], std::vector<double>(specimen.values.begin(), specimen.values.end()));
    trial.allow(views[1], static_cast<double>(error));
  }
  return trial;
}

/// Values that are not known are judged by their vectors.
Trial decomposed(const Op& op, Cases& cases, const Specimen& specimen) {
  add_item(op, cases, specimen.a, specimen.values.empty() ? all_outputs : drawn_outputs(cases.random()));
  return judged(op, cases, specimen);
}

Trial of_spectrum(const Op& op, Cases& cases, Sides sides, std::int64_t kind) {
  return decomposed(op, cases, with_spectrum(op, cases, sides, static_cast<Spectrum>(kind)));
}

Trial of_magnitude(const Op& op, Cases& cases, Sides sides, std::int64_t magnitude) {
  const Spectrum kind = cases.random().one_of({Spectrum::easy, Spectrum::graded, Spectrum::low_rank});
  const Wide unit = unit_of(static_cast<Magnitude>(magnitude), cases.type());
  return decomposed(op, cases, with_spectrum(op, cases, sides, kind, unit));
}

/// Matrices with exact zeros, ties or dependent columns, which no rotation would leave.
enum class Pattern : std::uint8_t { integers, ones, diagonal, antidiagonal, sparse, twin_columns, wilkinson };
constexpr std::int64_t patterns = 7;

WideNumber element_of(Pattern pattern, const Dense& drawn, std::int64_t i, std::int64_t j) {
  const std::int64_t last = drawn.rows() - 1;
  switch (pattern) {
    // clang-format off
    case Pattern::ones:         return 1;
    case Pattern::diagonal:     return i == j ? drawn(i, j) : 0;
    case Pattern::antidiagonal: return i + j == last ? 1 : 0;
    case Pattern::sparse:       return i % 3 != 0 && j % 3 != 0 && drawn(i, j).re > 1 ? drawn(i, j) : 0;
    case Pattern::twin_columns: return drawn(i, j / 2);
    case Pattern::wilkinson:    return i == j ? std::abs(i - last / 2) : (std::abs(i - j) == 1 ? 1 : 0);
    default:                    return drawn(i, j);
      // clang-format on
  }
}

Trial of_pattern(const Op& op, Cases& cases, Sides sides, std::int64_t pattern) {
  const auto [rows, cols] = sides_for(op, sides);
  const Dense drawn = drawn_matrix(cases, rows, cols, Values::integers);
  const auto element = [&](auto i, auto j) { return element_of(static_cast<Pattern>(pattern), drawn, i, j); };
  return decomposed(op, cases, {Dense(rows, cols, element)});
}

constexpr std::int64_t gradings = 6;

/// The rows, the columns or both differ in scale: by up to 1 / epsilon, or by so much that their squares underflow.
Trial of_grading(const Op& op, Cases& cases, Sides sides, std::int64_t grading) {
  const Limits limits(cases.type());
  const int reach = grading < 3 ? -std::ilogb(limits.epsilon) / 2 : std::ilogb(limits.largest) * 2 / 5;
  const std::uint64_t seed = cases.random().any(0, INT64_MAX);
  const auto [rows, cols] = sides_for(op, sides);
  Dense a = drawn_matrix(cases, rows, cols, Values::reals);
  if (grading % 3 != 0) a = with_graded_rows(a, seed, reach);
  if (grading % 3 != 1) a = with_graded_rows(a.transposed(), seed, reach).transposed();
  return decomposed(op, cases, {a});
}

/// A second item on the same matrix leaves some outputs out.
Trial with_and_without(const Op& op, Cases& cases, Sides sides, std::int64_t variant) {
  const Specimen specimen =
      with_spectrum(op, cases, sides, static_cast<Spectrum>(cases.random().between(0, spectra - 1)));
  add_item(op, cases, specimen.a, all_outputs);
  add_again_with(cases, &op == &svd ? 4 * variant : 0);
  Trial trial = judged(op, cases, specimen);
  trial.properties.push_back({judge_same_bits});
  return trial;
}

/// An input whose rows, or columns, are all one in memory.
Trial with_a_zero_stride(const Op& op, Cases& cases, Sides sides, std::int64_t variant) {
  const auto [rows, cols] = sides_for(op, sides);
  const Specimen specimen{drawn_matrix(cases, rows, cols, Values::reals)};
  add_item(op, cases, specimen.a, all_outputs);
  View& a = cases.program().items.back().operands[0];
  set_elements(a, specimen.a.values(), cases.program().arrays);  // in both halves
  (variant == 0 ? a.row_stride : a.col_stride) = 0;
  return judged(op, cases, specimen);
}

/// [-3], and the column (3, 4) in the middle and at both ends of the range. Eigh gets a matrix with the values ±5.
Trial textbook(const Op& op, Cases& cases, std::int64_t number) {
  if (number == 0) return decomposed(op, cases, {diagonal_matrix(1, 1, {-3}), {&op == &eigh ? -3.0 : 3.0}});
  const Wide far = part_type(cases.type()) == DataType::f32 ? 1e36 : 1e300;
  const Wide unit = std::array<Wide, 3>{1, far, 1 / far}.at(number - 1);
  const Dense a(2, &op == &eigh ? 2 : 1, [&](auto i, auto j) { return unit * (i != j ? 4 : 3 - 6 * i); });
  return decomposed(op, cases, {a, &op == &eigh ? std::vector{-5 * unit, 5 * unit} : std::vector{5 * unit}});
}

/// The rest of the matrix is full, or else the identity, which needs no iteration.
Trial not_finite(const Op& op, Cases& cases, Sides sides, std::int64_t variant) {
  Random& random = cases.random();
  const auto [rows, cols] =
      sides_for(op, {std::max<std::int64_t>(sides.rows, 1), std::max<std::int64_t>(sides.cols, 1)});
  Dense a = variant == 0 ? drawn_matrix(cases, rows, cols, Values::reals)
                         : Dense(rows, cols, [](auto i, auto j) { return i == j ? 1 : 0; });
  const std::int64_t i = drawn_place(random, rows);
  const std::int64_t j = drawn_place(random, &op == &eigh ? i + 1 : cols);
  spoil(a(i, j), cases, &op != &eigh || i != j);
  add_item(op, cases, a, drawn_outputs(random));
  Trial trial(cases.program());
  expect_breakdown(trial);
  return trial;
}

OpCases cases_of(const Op& op) {
  const auto of_op = [&op](auto draw) -> ShapedDraw {
    return [&op, draw](Cases& cases, Sides sides, std::int64_t variant) { return draw(op, cases, sides, variant); };
  };
  const auto small = [&op](auto draw, std::int64_t variants) -> Draw {
    return [&op, draw, variants](Cases& cases) {
      const Sides sides = drawn_sides(cases.random(), cases.random().between(0, 7));
      return draw(op, cases, sides, cases.random().between(0, variants - 1));
    };
  };
  const auto known = [&op](Cases& cases, std::int64_t number, std::int64_t) { return textbook(op, cases, number); };
  return {.op = op.signature.op,
          .sample = small(of_spectrum, spectra),
          .failing = small(not_finite, 2),
          .sweeps = {{"textbook", over(0, 3, 3, known)},
                     {"sizes", over_small_sides(spectra - 1, of_op(of_spectrum))},
                     {"large", over_large_sides(spectra - 1, of_op(of_spectrum))},
                     {"edges", over_few_sides(1, of_op(of_spectrum)), true},
                     {"spectra", over_few_sides(spectra, of_op(of_spectrum))},
                     {"patterns", over_few_sides(patterns, of_op(of_pattern))},
                     {"graded", over_few_sides(gradings, of_op(of_grading))},
                     {"range", over_few_sides(magnitudes, of_op(of_magnitude))},
                     {"repeated_elements", over_few_sides(2, of_op(with_a_zero_stride))},
                     {"left_out", over_few_sides(3, of_op(with_and_without))},
                     {"not_finite", over_few_sides(2, of_op(not_finite)) + over_large_sides(2, of_op(not_finite))}}};
}

const Registration of_qr([] { return cases_of(qr); });
const Registration of_eigh([] { return cases_of(eigh); });
const Registration of_svd([] { return cases_of(svd); });

}  // namespace decompositions
}  // namespace

Draw graded_decomposition(std::string_view op, std::int64_t rows, std::int64_t cols) {
  using namespace decompositions;
  return [&which = op == "qr" ? qr : (op == "eigh" ? eigh : svd), rows, cols](Cases& cases) {
    const Sides sides{cases.random().at_most(rows), cases.random().at_most(cols)};
    const Specimen specimen = with_spectrum(which, cases, sides, Spectrum::graded);
    add_item(which, cases, specimen.a, all_outputs);
    return judged(which, cases, specimen);
  };
}

}  // namespace sheaf::check
