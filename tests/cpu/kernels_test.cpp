// What the CPU's kernels promise beyond the suite that every backend runs.
#include <malloc.h>

#include <bit>
#include <cstdint>
#include <random>
#include <vector>

#include "checks.hpp"

namespace sheaf::test {
namespace {

std::uint32_t dot_bits_at(const std::vector<float>& x, const std::vector<float>& y, int offset) {
  const Backend cpu = load_backend("cpu");
  const auto length = std::ssize(x);
  const DataBuffer moved = cpu.zeros(DataType::f32, length + offset);
  const DataBuffer result = cpu.zeros(DataType::f32, 1);
  moved.view({.offset = offset, .length = length}).set_data(x);
  cpu.executor().run(batch_of(Dot{moved.vector(length, offset), cpu.upload(y).vector(length), result.element(0)}));
  return std::bit_cast<std::uint32_t>(result.get<float>(0));
}

TEST_CASE("the bits of a dot do not depend on where its operands lie") {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (const int length : {2, 15, 16, 33, 64, 500}) {
    std::vector<float> x(length);
    std::vector<float> y(length);
    for (float& value : x) value = normal(random);
    for (float& value : y) value = normal(random);
    for (int offset = 1; offset < 32; ++offset) CHECK(dot_bits_at(x, y, offset) == dot_bits_at(x, y, 0));
  }
  const std::vector<float> tiny(64, 1e-30F);
  const std::vector<float> tiny_negative(64, -1e-30F);
  CHECK(dot_bits_at(tiny, tiny_negative, 0) == dot_bits_at(tiny, tiny_negative, 1));
}

#ifndef __SANITIZE_ADDRESS__  // whose allocator keeps no such counts
TEST_CASE("a plan adds under 220 bytes an item to its batch, however deep its gemms") {
  constexpr int items = 1000;
  const Backend cpu = load_backend("cpu");
  const DataBuffer input = cpu.zeros(DataType::f64, 64 * 16384);
  const DataBuffer c = cpu.zeros(DataType::f64, 64 * 64);
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  for (const int k : {16, 2048, 16384}) {
    Batch batch;
    for (int i = 0; i < items; ++i) batch.add(Gemm{input.matrix(64, k), input.matrix(k, 64), c.matrix(64, 64)});
    const auto before = heap_bytes();
    const Plan plan = cpu.executor().prepare(batch);
    CHECK(heap_bytes() - before > 32 * items);
    CHECK(heap_bytes() - before < 220 * items);
  }
}
#endif

}  // namespace
}  // namespace sheaf::test
