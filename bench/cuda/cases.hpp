// What sheaf-bench-cuda can measure. `shrink` divides the work of every case, and a shrunken case has no target.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "tables.hpp"

namespace sheaf::bench::cuda {

Group block_sparse_cases(int shrink);
Group cg_cases(int shrink);
Group narrow_level_cases(int shrink);
Group mixed_round_cases(int shrink);
Group submit_cases(int shrink);
Group bandwidth_cases(int shrink);
Group gemm_replay_cases(int shrink);
Group gemm_one_shot_cases(int shrink);
Group solver_cases(int shrink);
Group decomposition_cases(int shrink);

inline int shrunken(int count, int shrink) { return std::max(count / shrink, 1); }

inline std::string milliseconds(double seconds) {
  return fmt::format("{:.{}f}", seconds * 1e3, seconds < 0.01 ? 3 : 1);
}

inline std::string microseconds(double seconds) { return fmt::format("{:.1f}", seconds * 1e6); }

inline Target unless_shrunken(Target target, int shrink) { return shrink == 1 ? target : Target(); }

}  // namespace sheaf::bench::cuda
