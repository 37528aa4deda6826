// sheaf-bench: times Sheaf beside its peers, and prints Markdown tables.
#include <fmt/format.h>

#include <vector>

#include "cases.hpp"
#include "peers/peers.hpp"
#include "process.hpp"
#include "sheaf/loader.hpp"

namespace sheaf::bench {
namespace {

std::vector<Group> all_groups() {
  return {small_item_cases(),    block_sparse_cases(),  sparse_product_cases(), sparse_memory_cases(),
          sparse_growth_cases(), chain_cases(),         one_shot_cases(),       solver_once_cases(),
          set_planning_cases(),  scaling_cases(),       layout_cases(),         large_item_cases(),
          solver_cases(),        decomposition_cases(), complex_gemm_cases(),   bf16_gemm_cases(),
          als_cases(),           planning_cases(),      schedule_cases(),       allocation_cases(),
          cast_cases(),          cache_hit_cases(),     cache_churn_cases(),    npy_load_cases()};
}

void describe_contenders() {
  const Backend cpu = load_backend("cpu");
  fmt::print("- Processor: {}\n", proc_field("/proc/cpuinfo", "model name"));
  fmt::print("- Sheaf: instruction set {}\n", cpu.property("instruction_set"));
  fmt::print("- {}\n- {}\n- {}\n", describe_openblas(), describe_xsmm(), describe_eigen());
}

}  // namespace
}  // namespace sheaf::bench

int main(int argc, char** argv) {
  using namespace sheaf::bench;
  return run_program({.description = "Times Sheaf beside OpenBLAS, libxsmm and Eigen.",
                      .groups = all_groups,
                      .prepare = [argv] { restart_with_defaults(openblas_environment(), argv); },
                      .describe = describe_contenders},
                     argc, argv);
}
