#include "workload.hpp"

#include <algorithm>

#include "timing.hpp"
#include "values.hpp"

namespace sheaf::bench::cuda {

RunTimes time_workload(const Workload& work, int rounds) {
  const AggregateExecutor executor = work.output.backend().executor();
  const Plan plan = executor.prepare(work.batch());
  const auto restart = [&] {
    work.restart();
    work.output.flush();
  };
  const auto way = [&](const char* name, const std::function<void()>& step) {
    const auto run = [&, step] {
      for (int i = 0; i < work.runs; ++i) step();
      executor.wait();
    };
    restart();
    run();
    check_within(work.tolerance, work.output, work.expected, name);
    return Contender{.library = "Sheaf", .form = name, .run = run, .reset = restart};
  };
  const std::vector<double> seconds =
      time_interleaved({way("a batch", [&] { executor.run(work.batch()); }), way("a replay", [&] { plan.run(); }),
                        way("a queued replay", [&] { plan.submit(); })},
                       rounds);
  return {seconds[0] / work.runs, seconds[1] / work.runs, seconds[2] / work.runs};
}

int runs_in_a_row(int shrink) { return std::max(50 / shrink, 2); }

}  // namespace sheaf::bench::cuda
