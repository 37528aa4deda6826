// The random programs hold what they should, and their items keep to the error bound wherever they lie.
#include <set>

#include "checks.hpp"
#include "model/host_model.hpp"
#include "model/random_program.hpp"

namespace sheaf::test {
namespace {

/// Programs from crowded to sparse, so that schedules run from deep and narrow to shallow and wide.
std::vector<Program> small_programs(std::uint64_t seed, Values values) {
  const Recipe crowded{.seed = seed, .values = values, .items = 60, .max_side = 4, .array_length = 150};
  const Recipe sparse{.seed = seed, .values = values, .items = 120, .max_side = 18, .array_length = 4000};
  return {random_mix(crowded), random_mix(sparse), random_chains(crowded), random_chains(sparse)};
}

TEST_CASE("each item alone is within the error bound") {
  for (std::uint64_t seed = 100; seed < 115; ++seed) {
    CAPTURE(seed);
    for (const Program& program : small_programs(seed, Values::reals)) {
      LoadedArrays loaded(backend(), program.arrays);
      Arrays before = program.arrays;
      for (const Item& item : program.items) {
        backend().executor().run(loaded.batch({&item, 1}));
        Arrays after = loaded.read();
        check_no_fault(compare_within_bound(item, before, after));
        before = std::move(after);
      }
    }
  }
}

TEST_CASE("the random programs hold every op in both types, and coefficients in buffers") {
  const Program program = random_mix({.seed = 1, .items = 300});
  std::set<std::pair<std::uint32_t, DataType>> kinds;
  int held_coefficients = 0;
  for (const Item& item : program.items) {
    kinds.emplace(item.op, program.arrays[item.output().array].type);
    for (const Coefficient& real : item.reals) held_coefficients += real.element ? 1 : 0;
  }
  CHECK(kinds.size() == 12);
  CHECK(held_coefficients > 10);
}

TEST_CASE("the random programs show a wrong order") {
  for (const Program& program : small_programs(1, Values::integers)) {
    const Program reversed{program.arrays, {program.items.rbegin(), program.items.rend()}};
    CHECK_FALSE(compare_values(program, run_on_host(reversed), run_on_host(program)).empty());
  }
}

}  // namespace
}  // namespace sheaf::test
