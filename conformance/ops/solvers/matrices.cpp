#include "ops/solvers/matrices.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace sheaf::check {
namespace {

/// Mixes the rows by rotations, which keeps the singular values. Equal seeds give equal rotations.
Dense with_rotated_rows(Dense a, std::uint64_t seed) {
  Random random(seed);
  for (std::int64_t gap = 1; gap < a.rows(); gap *= 2) {
    for (std::int64_t i = 0; i < a.rows(); ++i) {
      const std::int64_t other = (i + gap) % a.rows();
      const Wide sine = random.value(Values::reals);
      const Wide cosine = std::sqrt(1 - sine * sine);
      for (std::int64_t j = 0; j < a.cols(); ++j) {
        const Wide above = a(i, j);
        a(i, j) = cosine * above - sine * a(other, j);
        a(other, j) = sine * above + cosine * a(other, j);
      }
    }
  }
  return a;
}

/// The same for the rows' scales.
Dense with_graded_rows(Dense a, std::uint64_t seed, const Limits& limits) {
  Random random(seed);
  const int reach = -std::ilogb(limits.epsilon) / 2;
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    const double scale = std::exp2(reach * random.value(Values::reals));
    for (std::int64_t j = 0; j < a.cols(); ++j) a(i, j) *= scale;
  }
  return a;
}

double condition_number(Difficulty difficulty, const Limits& limits) {
  const double worst = 0.02 / limits.epsilon;
  if (difficulty == Difficulty::nearly_singular) return worst;
  return difficulty == Difficulty::ill_conditioned ? std::sqrt(worst) : 2;
}

Dense conditioned_matrix(Cases& cases, std::int64_t rows, std::int64_t cols, Difficulty difficulty, bool symmetric) {
  const Limits limits(cases.type());
  const double steps = static_cast<double>(std::max<std::int64_t>(std::min(rows, cols) - 1, 1));
  const double ratio = std::pow(condition_number(difficulty, limits), -1 / steps);
  Dense a(rows, cols, [&](auto i, auto j) { return i == j ? std::pow(ratio, i) : 0; });

  const std::uint64_t left = cases.random().any(0, INT64_MAX);
  for (const std::uint64_t seed : {left, symmetric ? left : left + 1}) {
    a = with_rotated_rows(a, seed);
    if (difficulty == Difficulty::graded) a = with_graded_rows(a, seed, limits);
    a = a.transposed();
  }
  const Wide small = limits.least_normal / limits.epsilon;
  if (difficulty == Difficulty::near_underflow) return a.times(small);
  return difficulty == Difficulty::near_overflow ? a.times(1 / small) : a;
}

Draw at_size(const SizedDraw& draw, std::int64_t size, std::int64_t variant) {
  return [=](Cases& cases) { return draw(cases, cases.random().at_most(size), variant); };
}

}  // namespace

Draws over_sizes(std::int64_t variants, const SizedDraw& draw) {
  Draws draws;
  for (std::int64_t size = 0; size <= 34; ++size) {
    for (std::int64_t variant = 0; variant < variants; ++variant) draws.push_back(at_size(draw, size, variant));
  }
  std::int64_t turn = 0;
  for (const std::int64_t size : {40, 47, 48, 49, 63, 64, 65, 80, 96, 97, 127, 128, 129, 161, 200}) {
    draws.push_back(at_size(draw, size, turn++ % variants));
  }
  return draws;
}

Draws over_variants(std::int64_t variants, const SizedDraw& draw) {
  Draws draws;
  for (const std::int64_t size : {1, 2, 3, 8, 13, 20, 33}) {
    for (std::int64_t variant = 0; variant < variants; ++variant) draws.push_back(at_size(draw, size, variant));
  }
  constexpr std::array larger{70, 41, 130, 50, 66};
  for (std::int64_t variant = 0; variant < variants; ++variant) {
    draws.push_back(at_size(draw, larger.at(variant % larger.size()), variant));
  }
  return draws;
}

TypedDraws in_type(DataType type, const Draws& draws) {
  TypedDraws typed;
  for (const Draw& draw : draws) typed.push_back({type, draw});
  return typed;
}

Form drawn_form(Random& random, std::int64_t variant) {
  return variant < 2 ? random.at_most(Form{.column_major = variant == 1}) : random.form();
}

std::int64_t drawn_place(Random& random, std::int64_t count) {
  const std::int64_t anywhere = random.between(0, count - 1);
  return random.one_of({anywhere, anywhere, anywhere, std::int64_t{0}, count - 1});
}

Wide drawn_filler(Random& random) { return random.one_in(2) ? 999 : not_a_number; }

Dense dominant_matrix(Random& random, std::int64_t rows, std::int64_t cols) {
  const auto diagonal = static_cast<double>(std::bit_ceil<std::uint64_t>(4 * std::min(rows, cols)));
  return {rows, cols, [&](auto i, auto j) { return i == j ? diagonal : random.value(Values::integers); }};
}

Dense general_matrix(Cases& cases, std::int64_t rows, std::int64_t cols, Difficulty difficulty) {
  return conditioned_matrix(cases, rows, cols, difficulty, false);
}

Dense definite_matrix(Cases& cases, std::int64_t size, Difficulty difficulty) {
  return conditioned_matrix(cases, size, size, difficulty, true);
}

}  // namespace sheaf::check
