// sheaf-bench-cuda: times the CUDA backend beside cuBLAS and cuSOLVER, and prints Markdown tables.
#include <fmt/format.h>
#include <unistd.h>

#include <vector>

#include "buckets.hpp"
#include "cases.hpp"
#include "cublas.hpp"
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

std::vector<Group> all_groups(int shrink, int case_seconds) {
  std::vector groups{submit_cases(shrink), bandwidth_cases(shrink), gemm_replay_cases(shrink),
                     gemm_one_shot_cases(shrink), solver_cases(shrink)};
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
  int shrink = 1;
  int case_seconds = 45;
  return run_program({.description = "Times Sheaf beside cuBLAS and cuSOLVER, on SHEAF_BACKEND or else cuda.",
                      .options = {{"--shrink", "Divides the work of each case, for a small card", &shrink},
                                  {"--case-seconds", "The time limit of each case", &case_seconds}},
                      .groups = [&] { return cuda::all_groups(shrink, case_seconds); },
                      .describe = cuda::describe_contenders},
                     argc, argv);
}
