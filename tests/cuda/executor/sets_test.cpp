// What sets cost on the card. tests/backend/large_sets_test.cpp checks their results.
#include "emulated.hpp"

namespace sheaf::test {
namespace {

struct WithSets : Emulated {
  static constexpr std::int64_t count = 2000;

  [[nodiscard]] Matrices squares(float value) const {
    return gpu.upload(Floats(4 * count, value)).matrices({.rows = 2, .cols = 2, .count = count});
  }
  [[nodiscard]] Plan plan_of(const each::Gemm& op) const { return gpu.executor().prepare(batch_of(op)); }
};

TEST_CASE_FIXTURE(WithSets, "a set is uploaded once, and a plan adds a few bytes for each member") {
  const Matrices a = squares(1);
  const Matrices c = squares(0);
  Plan first;
  const emulation::Counters with_sets = cost_of([&] { first = plan_of({a, a, c}); });
  CHECK(with_sets.bytes_uploaded < count * (2 * 16 + 6));

  const DataBuffer other = gpu.zeros(DataType::f32, 4 * count);
  const emulation::Counters later = cost_of([&] {
    plan_of({a.transposed(), a, c, 2}).run();
    first.rebind({{c.buffer(), other}}).run();
  });
  CHECK(later.bytes_uploaded < 2 * count * 6);
  CHECK(later.launches == 2);
  CHECK(later.blocks == 2 * ((count + 31) / 32));
  CHECK(c.buffer().to_vector<float>() == Floats(4 * count, 4));
  CHECK(other.to_vector<float>() == Floats(4 * count, 2));
}

TEST_CASE_FIXTURE(WithSets, "many small sets in one level share a launch") {
  constexpr std::int64_t members = 300;
  const DataBuffer x = gpu.upload(Floats(20 * members, 1));
  Batch batch;
  for (std::int64_t first = 0; first < x.length(); first += members)
    batch.add(each::Scale{x.view({first, members}).matrices({.rows = 1, .count = members}), 2});
  CHECK(cost_of([&] { gpu.executor().run(batch); }).launches == 1);
  CHECK(x.to_vector<float>() == Floats(x.length(), 2));
}

TEST_CASE_FIXTURE(WithSets, "the last few sets outlast their plans, until a trim") {
  const Matrices a = squares(1);
  const Matrices c = squares(0);
  const auto run = [&] { gpu.executor().run(batch_of(each::Gemm{a, a, c})); };
  CHECK(cost_of(run).live_device_bytes == 2 * 16 * count);
  CHECK(cost_of(run).bytes_uploaded < count * 6);

  const emulation::Counters many = cost_of([&] {
    for (int i = 0; i < 40; ++i) (void)plan_of({a, a, c.buffer().matrices({.rows = 2, .cols = 2, .count = count})});
  });
  CHECK(many.live_device_bytes == 14 * 16 * count);
  CHECK(cost_of([&] { gpu.trim(); }).live_device_bytes == -16 * 16 * count);
  run();
  CHECK(c.buffer().to_vector<float>() == Floats(4 * count, 2));
}

TEST_CASE_FIXTURE(WithSets, "a member that is too large for one team runs beside the others") {
  std::vector<std::int64_t> lengths(count, 3);
  lengths[7] = 50'000;
  const DataBuffer x = gpu.upload(Floats(3 * count + 50'000 - 3, 1));
  const emulation::Counters cost = cost_of([&] {
    gpu.executor().run(batch_of(each::Scale{x.matrices({.rows = lengths}), 2}));
  });
  CHECK(cost.launches == 2);
  CHECK(cost.bytes_uploaded < count * (16 + 7));
  CHECK(x.to_vector<float>() == Floats(x.length(), 2));
}

}  // namespace
}  // namespace sheaf::test
