// What a plan keeps on the card, and what a replay costs.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <string>

#include "abi/open_table.hpp"
#include "measured.hpp"
#include "model/random_program.hpp"

namespace sheaf::test {
namespace {

TEST_CASE_FIXTURE(Emulated, "a plan is uploaded once, and a replay only launches") {
  const Program program = random_mix({.seed = 3, .items = 200, .array_length = 3000});
  LoadedArrays loaded(gpu, program.arrays);
  Plan plan;
  const emulation::Counters compiling = cost_of([&] { plan = gpu.executor().prepare(loaded.batch(program.items)); });
  CHECK(compiling.copies == 1);
  CHECK(compiling.pooled_allocations == 1);
  CHECK(compiling.synchronisations == 0);
  CHECK(compiling.launches == 0);

  const emulation::Counters replays = cost_of([&] {
    for (int i = 0; i < 2; ++i) plan.submit();
  });
  CHECK(replays.launches > 0);
  CHECK(replays.launches_run == 0);
  CHECK(replays.synchronisations == 0);
  CHECK(replays.copies == 0);
  CHECK(replays.pooled_allocations + replays.direct_allocations + replays.pinned_allocations == 0);
}

TEST_CASE_FIXTURE(Emulated, "a small gemm takes under 100 bytes of a plan, and an axpy under 60") {
  constexpr int items = 1000;
  const DataBuffer in = gpu.zeros(DataType::f64, 64);
  const DataBuffer out = gpu.zeros(DataType::f64, 64 * items);
  Batch gemms;
  Batch axpys;
  for (int i = 0; i < items; ++i) {
    gemms.add(Gemm{in.matrix(8, 8), in.matrix(8, 8), out.matrix(8, 8, 64 * i), in.element(0), 2});
    axpys.add(Axpy{in.vector(64), out.vector(64, 64 * i), 3});
  }
  const auto bytes_of = [&](const Batch& batch) {
    return cost_of([&] { (void)gpu.executor().prepare(batch); }).bytes_uploaded;
  };
  CHECK(bytes_of(gemms) < 100 * items);
  CHECK(bytes_of(axpys) <= 60 * items);
}

TEST_CASE_FIXTURE(Emulated, "scratch memory is the plan's, and items that run in turn share it") {
  constexpr std::int64_t k = 4096;
  const DataBuffer one = gpu.upload(Floats{1});
  const DataBuffer c = gpu.zeros(DataType::f32, 8 * 64 * 64);
  const auto bytes_held = [&](std::int64_t pitch) {
    Batch batch;
    for (int i = 0; i < 8; ++i) {
      batch.add(Gemm{one.matrix(64, k, 0, 0, 0), one.matrix(k, 64, 0, 0, 0), c.matrix(64, 64, i * pitch), 1, 1});
    }
    Plan plan;
    const std::int64_t held = cost_of([&] { plan = gpu.executor().prepare(batch); }).live_device_bytes;
    CHECK(cost_of([&] { plan = {}; }).live_device_bytes == -held);
    return held;
  };
  const std::int64_t side_by_side = bytes_held(64 * 64);
  CHECK(side_by_side > 8 * 2 * 64 * 64 * 4);
  CHECK(bytes_held(0) < side_by_side / 7);
}

TEST_CASE_FIXTURE(Emulated, "a replay finds the counters of its split sums as the first run did") {
  const DataBuffer x = gpu.zeros(DataType::f32, 30'000);
  const DataBuffer sums = gpu.zeros(DataType::f32, 2);
  const Plan plan = gpu.executor().prepare(batch_of(Dot{x.vector(30'000), x.vector(30'000), sums.element(0)},
                                                    Gemm{x.matrix(1, 3000), x.matrix(3000, 1), sums.element(1)}));
  for (const float value : {1.0F, 2.0F, 3.0F}) {
    x.fill(value);
    plan.run();
    CHECK(sums.to_vector<float>() == Floats{30'000 * value * value, 3000 * value * value});
  }
}

TEST_CASE_FIXTURE(Emulated, "a coefficient is read from constant space, and an operand from its twin") {
  const DataBuffer constant = gpu.constants().get(Floats{2, 3}, DataType::f32);
  const DataBuffer y = gpu.upload(Floats{1, 1});
  gpu.executor().wait();
  const float changed = 7;
  REQUIRE(cudaMemcpy(reinterpret_cast<float*>(constant.address()) + 1, &changed, 4, cudaMemcpyDefault) == cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  gpu.executor().run(batch_of(Scale{y.element(0), constant.element(1)}, Copy{constant.element(1), y.element(1)}));
  CHECK(y.to_vector<float>() == Floats{3, 7});
}

TEST_CASE_FIXTURE(CleanMachine, "a host function is not listed, and is refused by name") {
  const std::string plugin = std::string(std::getenv("SHEAF_BACKEND_PATH")) + "/libsheaf_backend_cuda_emulated.so";
  setenv("SHEAF_TEST_PLUGIN", plugin.c_str(), 1);
  OpenTable open;
  CHECK(std::ranges::count(std::span(open.info.ops, open.info.op_count), SHEAF_OP_HOST_FUNCTION, &sheaf_op::number) ==
        0);

  const sheaf_item call{SHEAF_OP_HOST_FUNCTION, SHEAF_F32, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
  const std::array<std::uint32_t, 2> level_starts{0, 1};
  sheaf_batch batch{};
  batch.struct_size = sizeof batch;
  batch.item_count = 1;
  batch.items = &call;
  batch.schedule = {nullptr, nullptr, level_starts.data(), 1, 1};
  sheaf_plan* plan = nullptr;
  CHECK(open.table->compile(open.backend, &batch, &plan, &open.error) == SHEAF_UNSUPPORTED);
  CHECK(std::string(open.error.message) == "item 0 is a host function, which a card cannot run");
}

}  // namespace
}  // namespace sheaf::test
