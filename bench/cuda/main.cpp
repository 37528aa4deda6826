// sheaf-bench-cuda: times the CUDA backend beside cuBLAS and cuSOLVER, and prints Markdown tables.
#include <fmt/format.h>
#include <unistd.h>

#include <stdexcept>
#include <vector>

#include "cases.hpp"
#include "cublas.hpp"
#include "cusolver.hpp"
#include "runtime.hpp"

namespace sheaf::bench::cuda {
namespace {

/// A case has a process of its own, so one that crawls can be ended without the loss of those after it.
void limit_time(Case& one, int seconds) {
  one.measure = [measure = one.measure, seconds](int rounds) {
    alarm(seconds);
    return measure(rounds);
  };
}

/// The quickest and most telling come first, in case time runs out. Part 0 is all parts.
std::vector<Group> all_groups(int part, int shrink, int case_seconds) {
  if (part > 3) throw std::runtime_error("--part takes 1, 2 or 3");
  std::vector<Group> groups;
  if (part == 0 || part == 1) {
    groups = {submit_cases(shrink), block_sparse_cases(shrink), cg_cases(shrink), narrow_level_cases(shrink),
              mixed_round_cases(shrink)};
  }
  if (part == 0 || part == 2) groups.push_back(decomposition_cases(shrink));
  if (part == 0 || part == 3) {
    groups.insert(groups.end(), {gemm_replay_cases(shrink), gemm_one_shot_cases(shrink), solver_cases(shrink),
                                 bandwidth_cases(shrink)});
  }
  for (Group& group : groups) {
    for (Case& one : group.cases) limit_time(one, case_seconds);
  }
  return groups;
}

void describe_contenders() {
  const Backend backend = open_cuda_backend();
  fmt::print("- Sheaf: backend {}, on {}\n", backend.name(), backend.property("device"));
  fmt::print("- cuBLAS {}, in its default maths mode, so without TF32\n", cublas_version());
  fmt::print("- cuSOLVER {}\n", cusolver_version());
  fmt::print("- A time is the host's, from the first call until the device has finished.\n");
}

}  // namespace
}  // namespace sheaf::bench::cuda

int main(int argc, char** argv) {
  using namespace sheaf::bench;
  int part = 0;
  int shrink = 1;
  int case_seconds = 45;
  return run_program(
      {.description = "Times Sheaf beside cuBLAS and cuSOLVER, on SHEAF_BACKEND or else cuda.",
       .options = {{"--part", "1 for the quick workloads, 2 for decompositions, or 3 for the large cases", &part},
                   {"--shrink", "Divides the work of each case, for a small card", &shrink},
                   {"--case-seconds", "The time limit of each case", &case_seconds}},
       .groups = [&] { return cuda::all_groups(part, shrink, case_seconds); },
       .describe = cuda::describe_contenders},
      argc, argv);
}
