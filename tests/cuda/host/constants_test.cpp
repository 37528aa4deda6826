// Constants and shapes in `__constant__` memory. Kernels read a scalar from there, and an operand from its twin.
#include <vector>

#include "emulated.hpp"

namespace sheaf::test {
namespace {

struct WithConstants : Emulated {
  /// Checks whether the constant went into a slot.
  [[nodiscard]] static DataBuffer placed(const Backend& on, const Floats& values, bool in_slot) {
    DataBuffer constant;
    const emulation::Counters cost = cost_of([&] { constant = on.constants().get(values, DataType::f32); });
    CHECK(cost.constant_bytes_written == (in_slot ? modules * constant.size_bytes() : 0));
    CHECK(cost.synchronisations == 0);
    return constant;
  }

  /// Queues a run that leaves the constant's last value in the result twice: read as a scalar, and as an operand.
  [[nodiscard]] static DataBuffer seen_by_kernels(const DataBuffer& constant) {
    const Backend on = constant.backend();
    DataBuffer result = on.upload(Floats{1, 1});
    const Element last = constant.element(constant.length() - 1);
    on.executor().submit(batch_of(Scale{result.element(0), last}, Copy{last, result.element(1)}));
    return result;
  }

  static void check_seen(const DataBuffer& constant, float value) {
    CHECK(seen_by_kernels(constant).to_vector<float>() == Floats{value, value});
  }
};

TEST_CASE_FIXTURE(WithConstants, "constants fill their 48 KiB and then spill, while shapes keep their own room") {
  std::vector<DataBuffer> constants(14);
  for (int i = 0; i < 14; ++i) constants[i] = placed(gpu, Floats(kib, static_cast<float>(i)), i < 12);
  for (int i = 0; i < 14; ++i) check_seen(constants[i], static_cast<float>(i));

  ShapeInfo shape;
  const emulation::Counters cost = cost_of([&] { shape = gpu.shapes().vector(DataType::f32, 3); });
  CHECK(cost.constant_bytes_written == modules * shape.words().size_bytes());
  std::vector<ShapeInfo> shapes;
  const emulation::Counters flood = cost_of([&] {
    for (int length = 4; length < 500; ++length) shapes.push_back(gpu.shapes().vector(DataType::f32, length));
  });
  CHECK(flood.constant_bytes_written + cost.constant_bytes_written <= modules * 16 * kib);
  CHECK(flood.pooled_allocations > 0);
  check_seen(constants[11], 11);
}

TEST_CASE_FIXTURE(WithConstants, "freed neighbours make one gap") {
  std::vector<DataBuffer> constants(4);
  for (int i = 0; i < 4; ++i) constants[i] = placed(gpu, Floats(3 * kib, static_cast<float>(i)), true);
  constants[1] = constants[2] = {};
  gpu.constants().purge();
  check_seen(placed(gpu, Floats(6 * kib + 1, 5), false), 5);
  check_seen(placed(gpu, Floats(6 * kib, 6), true), 6);
  check_seen(constants[0], 0);
  check_seen(constants[3], 3);
  CHECK(placed(gpu, {}, false).length() == 0);
}

TEST_CASE_FIXTURE(WithConstants, "a slot is reused only after the runs and copies that read it") {
  DataBuffer first = placed(gpu, Floats(12 * kib, 2), true);
  const std::uint64_t slot = first.address();
  const DataBuffer pending = seen_by_kernels(first);
  first = {};
  gpu.constants().purge();
  check_seen(placed(gpu, Floats(12 * kib, 3), false), 3);
  CHECK(pending.to_vector<float>() == Floats{2, 2});

  gpu.executor().wait();
  DataBuffer second = placed(gpu, Floats(12 * kib, 4), true);
  const DataBuffer copy = second.dup();
  second = {};
  gpu.constants().purge();
  const DataBuffer third = placed(gpu, Floats(12 * kib, 5), true);
  CHECK(third.address() == slot);
  CHECK(copy.get<float>(12 * kib - 1) == 4);
  check_seen(third, 5);
}

TEST_CASE_FIXTURE(WithConstants, "one backend at a time has a card's constant memory") {
  reopen({.devices = 2});
  const Backend neighbour = open_emulated();
  const DataBuffer on_other_card = placed(open_emulated(":1"), {9}, true);
  {
    const DataBuffer mine = placed(gpu, {2}, true);
    check_seen(placed(neighbour, {3}, false), 3);
    check_seen(mine, 2);
  }
  gpu = {};
  check_seen(placed(neighbour, {4}, true), 4);
  check_seen(on_other_card, 9);
}

}  // namespace
}  // namespace sheaf::test
