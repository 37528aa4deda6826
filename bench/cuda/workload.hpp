// A piece of an application, timed in each of the ways that it can be run.
#pragma once

#include <functional>
#include <vector>

#include "sheaf/backend.hpp"

namespace sheaf::bench::cuda {

/// It is run `runs` times from a fresh start, and then `output` must hold `expected`.
struct Workload {
  std::function<Batch()> batch;
  std::function<void()> restart;
  int runs = 1;
  DataBuffer output;
  std::vector<double> expected;
  double tolerance = 0;
};

/// Seconds for each run.
struct RunTimes {
  double once = 0;    ///< The batch is built and run at once.
  double replay = 0;  ///< A kept plan is run, and waited for.
  double queued = 0;  ///< A kept plan is submitted for all the runs, and only the last is waited for.
};

/// Throws if any of the ways gives a wrong result.
[[nodiscard]] RunTimes time_workload(const Workload& work, int rounds);

/// Enough for one wait to count for little. Even a shrunken case runs its plan again.
[[nodiscard]] int runs_in_a_row(int shrink);

}  // namespace sheaf::bench::cuda
