// Ragged factorisations and solves, beside the batched calls of cuBLAS and cuSOLVER.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "buckets.hpp"
#include "cases.hpp"
#include "timing.hpp"

namespace sheaf::bench::cuda {
namespace {

/// Each contender's median time. A run overwrites its matrices, so they are restored before each, untimed. The first
/// run is checked and not timed.
std::vector<double> time_in_place(const Systems& systems, const std::vector<Contender>& contenders, int rounds) {
  for (const Contender& contender : contenders) {
    systems.restore();
    contender.run();
    systems.check_solutions(fmt::format("{} ({})", contender.library, contender.form));
  }
  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
      const std::size_t next = (round + turn) % contenders.size();
      systems.restore();
      samples[next].push_back(seconds_of(contenders[next].run));
    }
  }
  std::vector<double> medians(samples.size());
  std::ranges::transform(samples, medians.begin(), median);
  return medians;
}

Cells solver_contest(const Recipe& recipe, Solver solver, int rounds) {
  const Systems systems(open_cuda_backend(), recipe, solver);
  const Plan plan = systems.backend.executor().prepare(systems.batch());
  const Lanes lanes(systems.backend, lane_count);
  Buckets buckets(systems);
  const std::string peer = solver == Solver::cholesky ? "cuSOLVER" : "cuBLAS";
  const std::vector<double> seconds =
      time_in_place(systems,
                    {{"Sheaf", "a plan", [&] { plan.run(); }},
                     {peer, "1 stream", [&] { lanes.run(buckets.calls(), 1); }},
                     {peer, "all streams", [&] { lanes.run(buckets.calls(), lanes.size()); }}},
                    rounds);
  return {std::to_string(recipe.count),
          milliseconds(seconds[0]),
          peer,
          milliseconds(seconds[1]),
          milliseconds(seconds[2]),
          ratio_cells(std::min(seconds[1], seconds[2]) / seconds[0], {}).front()};
}

}  // namespace

Group solver_cases(int shrink) {
  Group group{"Ragged systems, beside batched calls for each size, ms",
              {"Systems", "Sheaf", "Peer", "1 stream", fmt::format("{} streams", lane_count), "Ratio"},
              {}};
  constexpr std::array names{"cholesky and solve", "lu and solve", "triangular solve"};
  for (const Solver solver : {Solver::cholesky, Solver::lu, Solver::triangular}) {
    for (const DataType type : {DataType::f32, DataType::f64}) {
      for (const Recipe recipe :
           {Recipe{type, shrunken(200'000, shrink), 1, 32}, Recipe{type, shrunken(10'000, shrink), 33, 128}}) {
        group.cases.push_back(
            {fmt::format("{} {}..{} {}", names[static_cast<int>(solver)], recipe.least, recipe.most, name_of(type)),
             [=](int rounds) { return solver_contest(recipe, solver, rounds); }});
      }
    }
  }
  return group;
}

}  // namespace sheaf::bench::cuda
