// Each instruction set is used where it is allowed, and nowhere else. These also run on emulated processors, which end
// a program at an instruction that they lack.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <set>
#include <string>

#include "checks.hpp"

namespace sheaf::test {
namespace {

const Words sets{"scalar", "avx2", "avx512"};

/// Under emulation /proc describes the real processor, so the test is told.
std::string best_set() {
  if (const char* told = std::getenv("SHEAF_TEST_BEST_SET")) return told;
  std::ifstream info("/proc/cpuinfo");
  const std::set<std::string> flags(std::istream_iterator<std::string>(info), {});
  if (flags.contains("avx512vl")) return "avx512";
  return flags.contains("avx2") ? "avx2" : "scalar";
}

void check_arithmetic(const Backend& cpu, DataType type) {
  constexpr std::int64_t side = 70;
  const DataBuffer a = cpu.upload(Doubles(side * side, 1)).cast(type);
  const DataBuffer c = cpu.zeros(type, side * side);
  const DataBuffer sum = cpu.zeros(type, 1);
  const auto all = [](const DataBuffer& buffer) { return buffer.vector(side * side); };
  cpu.executor().run(batch_of(Gemm{a.matrix(side, side), a.matrix(side, side), c.matrix(side, side)}, Fill{all(a), 2},
                              Axpy{all(a), all(c)}, Scale{all(c), 0.5}, Dot{all(a), all(c), sum.element(0)}));
  CHECK(sum.get<double>(0) == side * side * (side + 2));
  CHECK(c.cast(DataType::f16).cast(DataType::i32).to_vector<double>() == Doubles(side * side, 36));
}

TEST_CASE("each cap gives the best instruction set that the processor has under it" *
          doctest::test_suite("processor")) {
  const auto best = std::ranges::find(sets, best_set());
  CHECK(load_backend("cpu").property("instruction_set") == *best);
  for (auto cap = sets.begin(); cap != sets.end(); ++cap) {
    CAPTURE(*cap);
    const Backend cpu = load_backend("cpu", {.threads = 2, .instruction_set = *cap});
    CHECK(cpu.property("instruction_set") == *std::min(cap, best));
    for (const DataType type : real_types) check_arithmetic(cpu, type);
  }
}

}  // namespace
}  // namespace sheaf::test
