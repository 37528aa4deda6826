#include "ops/solvers/matrices.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace sheaf::check {
namespace {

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
    a = with_rotated_rows(a, seed, cases.type());
    if (difficulty == Difficulty::graded) a = with_graded_rows(a, seed, -std::ilogb(limits.epsilon) / 2);
    a = a.adjoint();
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

WideNumber drawn_direction(Cases& cases) {
  constexpr std::array<WideNumber, 6> directions{{{-1}, {1}, {0, 1}, {0, -1}, {1, -1}, {-1, -1}}};
  return directions.at(cases.random().any(0, is_complex(cases.type()) ? 5 : 1));
}

Dense drawn_matrix(Cases& cases, std::int64_t rows, std::int64_t cols, Values values) {
  return {rows, cols, [&](auto, auto) { return cases.random().value(values, cases.type()); }};
}

Dense dominant_matrix(Cases& cases, std::int64_t rows, std::int64_t cols) {
  const std::int64_t least = is_complex(cases.type()) ? 8 : 4;  // above any `|re| + |im|`
  const auto diagonal = static_cast<Wide>(std::bit_ceil<std::uint64_t>(std::max(least, 4 * std::min(rows, cols))));
  return drawn_matrix(cases, rows, cols, Values::integers).with_diagonal(diagonal);
}

Dense with_rotated_rows(Dense a, std::uint64_t seed, DataType type) {
  Random random(seed);
  for (std::int64_t gap = 1; gap < a.rows(); gap *= 2) {
    for (std::int64_t i = 0; i < a.rows(); ++i) {
      const std::int64_t other = (i + gap) % a.rows();
      const WideNumber sine = random.value(Values::reals, type) * (is_complex(type) ? 0.7 : 1);
      const Wide cosine = std::sqrt(1 - (sine * sine.conjugate()).re);
      for (std::int64_t j = 0; j < a.cols(); ++j) {
        const WideNumber above = a(i, j);
        a(i, j) = cosine * above - sine.conjugate() * a(other, j);
        a(other, j) = sine * above + cosine * a(other, j);
      }
    }
  }
  return a;
}

Dense with_graded_rows(Dense a, std::uint64_t seed, int reach) {
  Random random(seed);
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    const double scale = std::exp2(reach * random.value(Values::reals));
    for (std::int64_t j = 0; j < a.cols(); ++j) a(i, j) *= scale;
  }
  return a;
}

Dense general_matrix(Cases& cases, std::int64_t rows, std::int64_t cols, Difficulty difficulty) {
  return conditioned_matrix(cases, rows, cols, difficulty, false);
}

Dense definite_matrix(Cases& cases, std::int64_t size, Difficulty difficulty) {
  return conditioned_matrix(cases, size, size, difficulty, true);
}

}  // namespace sheaf::check
