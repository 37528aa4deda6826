// What NVIDIA's profilers see of the CUDA plugin.
#include "checks.hpp"
#include "profiler.hpp"

namespace sheaf::test {
namespace {

TEST_CASE("compiling, each run and each launch are ranges") {
  const DataBuffer x = backend().upload(Doubles{1, 2});
  const Plan plan = backend().executor().prepare(batch_of(Scale{x.vector(2), 2}));
  CHECK(take_profiled_ranges() == "[sheaf: compile]");
  plan.run();
  plan.run();
  CHECK(take_profiled_ranges() == "[sheaf: run[sheaf: launch]][sheaf: run[sheaf: launch]]");
}

}  // namespace
}  // namespace sheaf::test
