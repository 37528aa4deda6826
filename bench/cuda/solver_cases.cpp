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

Cells solver_contest(const Recipe& recipe, Solver solver, Target target, int rounds) {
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
  Cells cells{std::to_string(recipe.count), milliseconds(seconds[0]), peer, milliseconds(seconds[1]),
              milliseconds(seconds[2])};
  for (const std::string& cell : ratio_cells(std::min(seconds[1], seconds[2]) / seconds[0], target)) {
    cells.push_back(cell);
  }
  return cells;
}

}  // namespace

Group solver_cases(int shrink) {
  Group group{"Ragged systems, beside batched calls for each size, ms",
              {"Systems", "Sheaf", "Peer", "1 stream", fmt::format("{} streams", lane_count), "Ratio", "Target", "Met"},
              {}};
  constexpr std::array names{"cholesky and solve", "lu and solve", "triangular solve"};
  const auto add = [&](Solver solver, int count, int least, int most, Target target) {
    for (const DataType type : {DataType::f32, DataType::f64}) {
      const Recipe recipe{type, shrunken(count, shrink), least, most};
      group.cases.push_back(
          {fmt::format("{} {}..{} {}", names[static_cast<int>(solver)], least, most, name_of(type)),
           [=](int rounds) { return solver_contest(recipe, solver, unless_shrunken(target, shrink), rounds); }});
    }
  };
  add(Solver::cholesky, 200'000, 1, 32, 3);
  add(Solver::lu, 200'000, 1, 32, 3);
  add(Solver::triangular, 200'000, 1, 32, {});
  for (const Solver solver : {Solver::cholesky, Solver::lu, Solver::triangular}) add(solver, 10'000, 33, 128, {});
  return group;
}

}  // namespace sheaf::bench::cuda
