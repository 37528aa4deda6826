// What a schedule costs: many levels with little work in each, and one level with two kinds of work.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "cases.hpp"
#include "products.hpp"
#include "runtime.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace sheaf::bench::cuda {
namespace {

constexpr int permutation_side = 8;

/// The column of the 1 in each row. Products of such matrices stay exact however many levels there are.
using Permutation = std::array<int, permutation_side>;

std::vector<Permutation> random_permutations(int count) {
  std::mt19937 random(1);
  std::vector<Permutation> drawn(count);
  for (Permutation& one : drawn) {
    std::iota(one.begin(), one.end(), 0);
    std::ranges::shuffle(one, random);
  }
  return drawn;
}

std::vector<double> permutation_matrices(const std::vector<Permutation>& permutations) {
  std::vector<double> values;
  for (const Permutation& one : permutations) {
    for (const int col : one) {
      for (int j = 0; j < permutation_side; ++j) values.push_back(j == col ? 1 : 0);
    }
  }
  return values;
}

std::vector<Permutation> after_levels(std::vector<Permutation> ring, int levels) {
  for (int level = 0; level < levels; ++level) {
    const std::vector<Permutation> before = ring;
    for (std::size_t i = 0; i < ring.size(); ++i) {
      for (int& col : ring[i]) col = before[(i + 1) % ring.size()][col];
    }
  }
  return ring;
}

/// Each level multiplies every matrix of a ring by the next. An item thus needs two of the level before, and no chain
/// can take the place of the levels. They go to a second set and back, so their number is even.
Cells time_levels(int width, int levels, int rounds) {
  constexpr int runs = 2;
  const Backend backend = open_cuda_backend();
  const std::vector<Permutation> ring = random_permutations(width);
  const SetShape shape{.rows = permutation_side, .cols = permutation_side, .count = width};
  const std::array sets{backend.matrices(DataType::f64, shape), backend.matrices(DataType::f64, shape)};
  std::vector<int> next(width);
  for (int i = 0; i < width; ++i) next[i] = (i + 1) % width;
  const std::array neighbours{sets[0].select(next), sets[1].select(next)};
  const auto all_levels = [&] {
    Batch batch;
    for (int i = 0; i < levels; ++i) {
      batch.add(each::Gemm{.a = sets[i % 2], .b = neighbours[i % 2], .c = sets[1 - i % 2]});
    }
    return batch;
  };
  const RunTimes times = time_workload({.batch = all_levels,
                                        .restart = [&] { sets[0].buffer().set_data(permutation_matrices(ring)); },
                                        .runs = runs,
                                        .output = sets[0].buffer(),
                                        .expected = permutation_matrices(after_levels(ring, runs * levels))},
                                       rounds);
  return {std::to_string(levels), std::to_string(width), microseconds(times.once / levels),
          microseconds(times.replay / levels), microseconds(times.queued / levels)};
}

/// The matrix of min(i, j) + 1, or what Cholesky makes of it, which is a lower triangle of ones.
std::vector<double> minimum_matrix(int side, bool is_factored) {
  std::vector<double> values;
  for (int i = 0; i < side; ++i) {
    for (int j = 0; j < side; ++j) values.push_back(is_factored && j <= i ? 1 : std::min(i, j) + 1);
  }
  return values;
}

/// A Cholesky needs far more registers and shared memory than a small gemm, and the gemms should not pay for that.
Cells time_mixed_round(int count, int rounds) {
  constexpr int side = 60;
  const Products products(open_cuda_backend(), {DataType::f32, count, 1, 32});
  const DataBuffer square = products.backend.allocate(DataType::f32, side * side);
  const auto restore = [&] {
    square.set_data(minimum_matrix(side, false));
    square.flush();
  };
  Batch batch = products.batch();
  const Plan alone = products.backend.executor().prepare(batch);
  batch.add(Cholesky{square.matrix(side, side)});
  const Plan mixed = products.backend.executor().prepare(batch);

  const std::vector<double> seconds = time_interleaved(
      {{"Sheaf", "alone", [&] { alone.run(); }, 1, restore}, {"Sheaf", "mixed", [&] { mixed.run(); }, 1, restore}},
      rounds);
  for (const Plan& plan : {alone, mixed}) {
    restore();
    products.c.fill(unwritten);
    plan.run();
    check_results(products.c, products.expected, "Sheaf");
  }
  check_within(1e-4, square, minimum_matrix(side, true), "the Cholesky");
  return {std::to_string(count), milliseconds(seconds[0]), milliseconds(seconds[1]),
          ratio_cells(seconds[0] / seconds[1], {}).front()};
}

}  // namespace

Group narrow_level_cases(int shrink) {
  Group group{
      "Levels of f64 gemms of side 8, µs for each level", {"Levels", "Gemms in each", "Once", "Replay", "Queued"}, {}};
  const auto add = [&](const std::string& name, int width) {
    group.cases.push_back({name, [=](int rounds) {
                             return time_levels(std::max(width / shrink, 4), 2 * shrunken(500, shrink), rounds);
                           }});
  };
  add("narrow levels, a few gemms", 4);
  add("narrow levels, hundreds of gemms", 500);
  return group;
}

Group mixed_round_cases(int shrink) {
  return {"One Cholesky of side 60 among f32 gemms of sides 1..32, replay, ms",
          {"Gemms", "Alone", "With the Cholesky", "Ratio"},
          {{"mixed round", [=](int rounds) { return time_mixed_round(shrunken(500'000, shrink), rounds); }}}};
}

}  // namespace sheaf::bench::cuda
