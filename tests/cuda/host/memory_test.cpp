// The three modes, the pool, and running out of memory.
#include <cuda_runtime_api.h>

#include <vector>

#include "emulated.hpp"

namespace sheaf::test {
namespace {

std::int64_t free_on_card() {
  std::size_t free = 0;
  std::size_t total = 0;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  return static_cast<std::int64_t>(free);
}

TEST_CASE_FIXTURE(Emulated, "each mode has its own kind of memory, which kernels and copies reach") {
  for (const AllocationMode mode : all_modes) {
    DataBuffer buffer;
    const emulation::Counters cost = cost_of([&] { buffer = gpu.zeros(DataType::f32, 4, mode); });
    CHECK(cost.pooled_allocations == (mode == AllocationMode::pooled ? 1 : 0));
    CHECK(cost.direct_allocations == (mode == AllocationMode::direct ? 1 : 0));
    CHECK(cost.pinned_allocations == (mode == AllocationMode::heap ? 1 : 0));
    CHECK(gpu.allocate(DataType::f32, 0, mode).address() != 0);

    buffer.write(Floats{1, 2}, 1);
    submit_doubling(buffer);
    buffer.put(1, 7);  // after the run
    const DataBuffer copy = buffer.dup();
    buffer.destroy();  // while the copy is queued
    CHECK(copy.to_vector<float>() == Floats{0, 7, 4, 0});
  }
}

TEST_CASE_FIXTURE(Emulated, "pooled buffers come and go without a wait") {
  const emulation::Counters cost = cost_of([&] {
    for (int i = 0; i < 100; ++i) (void)gpu.zeros(DataType::u8, mib).dup();
  });
  CHECK(cost.synchronisations == 0);
  CHECK(cost.live_allocations == 0);
  CHECK(gpu.pooled_bytes() == 2 * mib);
}

TEST_CASE_FIXTURE(Emulated, "the pool keeps to its limit, and what leaves it goes back to the card") {
  const auto churn = [&](int count) {
    std::vector<DataBuffer> buffers(count);
    for (DataBuffer& buffer : buffers) buffer = gpu.allocate(DataType::u8, 4 * mib);
  };
  const std::int64_t at_first = free_on_card();
  const auto check_kept = [&](std::int64_t bytes) {
    gpu.executor().wait();
    CHECK(gpu.pooled_bytes() == bytes);
    CHECK(at_first - free_on_card() == bytes);
  };

  CHECK(gpu.pool_limit() == emulation::Machine().memory_bytes / 8);
  churn(8);
  check_kept(32 * mib);
  gpu.set_pool_limit(16 * mib);
  check_kept(16 * mib);
  churn(5);
  check_kept(8 * mib);
  gpu.trim();
  check_kept(0);

  (void)gpu.allocate(DataType::u8, 20 * mib);
  gpu.allocate(DataType::u8, 4 * mib).persist();
  check_kept(0);
  churn(2);
  gpu.set_memory_limit(4 * mib);
  check_kept(0);
}

TEST_CASE_FIXTURE(Emulated, "a card without pools gives direct memory") {
  reopen({.memory_pools = false});
  gpu.set_pool_limit(mib);
  const emulation::Counters cost = cost_of([&] {
    const DataBuffer buffer = gpu.upload(Floats{1, 2});
    submit_doubling(buffer).wait();
    CHECK(buffer.to_vector<float>() == Floats{2, 4});
  });
  CHECK(cost.pooled_allocations == 0);
  CHECK(cost.live_allocations == 0);
  CHECK(gpu.pool_limit() == 0);
  CHECK(gpu.pooled_bytes() == 0);
}

TEST_CASE_FIXTURE(Emulated, "a full card is an error that the backend survives") {
  reopen({.memory_bytes = 64 * mib});
  gpu.set_pool_limit(64 * mib);
  const DataBuffer kept = gpu.upload(Floats{1, 2});
  for (const AllocationMode mode : all_modes) {
    check_error(ErrorCode::out_of_memory, {"104857600"}, [&] { (void)gpu.allocate(DataType::u8, 100 * mib, mode); });
  }
  (void)gpu.allocate(DataType::u8, 40 * mib);
  CHECK(gpu.pooled_bytes() == 40 * mib);
  CHECK_NOTHROW((void)gpu.allocate(DataType::u8, 40 * mib, AllocationMode::direct));

  gpu.executor().submit(batch_of(Fill{gpu.allocate(DataType::f32, 10 * mib).element(0), 1}));
  CHECK_NOTHROW((void)gpu.allocate(DataType::u8, 40 * mib));
  CHECK(kept.to_vector<float>() == Floats{1, 2});
}

TEST_CASE_FIXTURE(Emulated, "an allocation that fails leaves the card's free memory to the application") {
  reopen({.memory_bytes = 64 * mib});
  const DataBuffer held = gpu.allocate(DataType::u8, 40 * mib);
  const std::int64_t at_first = free_on_card();
  REQUIRE(at_first > 20 * mib);
  check_error(ErrorCode::out_of_memory, {std::to_string(at_first)},
              [&] { (void)gpu.allocate(DataType::u8, 40 * mib); });
  CHECK(free_on_card() == at_first);
}

TEST_CASE_FIXTURE(Emulated, "more than the card or the host has is not asked of the driver") {
  for (const AllocationMode mode : all_modes) {
    emulation::fail_allocation(1, mode == AllocationMode::heap ? 1 : 2);  // which a request would use up
    check_error(ErrorCode::out_of_memory, {}, [&] { (void)gpu.allocate(DataType::u8, std::int64_t{1} << 50, mode); });
    check_error(ErrorCode::out_of_memory, {}, [&] { (void)gpu.allocate(DataType::u8, 1, mode); });
    CHECK_NOTHROW((void)gpu.allocate(DataType::u8, 1, mode));
    gpu.trim();
  }
}

TEST_CASE_FIXTURE(Emulated, "whichever allocation fails, nothing is written or lost") {
  const DataBuffer x = gpu.upload(Floats{1, 2, 3});
  const auto work = [&] {
    const DataBuffer factor = gpu.constants().get(Floats(20 * kib, 2), DataType::f32);
    const DataBuffer wide = x.cast(DataType::f64);
    gpu.executor().run(batch_of(Scale{wide.vector(3), factor.element(5)}, Copy{wide.vector(3), x.vector(3)}));
  };
  int failures = 0;
  for (bool done = false; !done; gpu.constants().purge()) {
    emulation::fail_allocation(failures + 1, 1000);
    try {
      work();
      done = true;
    } catch (const Error& error) {
      REQUIRE(error.code() == ErrorCode::out_of_memory);
      CHECK(x.to_vector<float>() == Floats{1, 2, 3});
      ++failures;
    }
    emulation::reset();
  }
  CHECK(failures >= 4);
  CHECK(x.to_vector<float>() == Floats{2, 4, 6});
  CHECK(gpu.live_bytes() == 12);
}

TEST_CASE_FIXTURE(Emulated, "a workspace spills to the card") {
  const Workspace workspace(gpu);
  const emulation::Counters cost = cost_of([&] { (void)workspace.enter().zeros(DataType::f32, 100); });
  CHECK(cost.pooled_allocations == 1);
  CHECK(cost.pinned_allocations == 0);
}

}  // namespace
}  // namespace sheaf::test
