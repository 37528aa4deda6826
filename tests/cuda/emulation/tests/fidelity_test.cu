// The emulation does what CUDA's documentation says, and its controls do what controls.hpp says.
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <numeric>
#include <thread>

#include "tools.hpp"

namespace sheaf::emulation::test {
namespace {

/// Gives a case the machine that it needs, and the next case the default one.
struct On {
  explicit On(const Machine& machine = {}) { reset(machine); }
  On(const On&) = delete;
  On& operator=(const On&) = delete;
  ~On() { reset(); }

  [[nodiscard]] Counters counted() const { return counters() - before; }

  Counters before = counters();
};

template <class Value>
__global__ void evaluate(int* out, Value value) {
  out[rank()] = static_cast<int>(value(rank()));
}

/// What `value(rank)` gives in each thread of one block.
template <class Value>
std::vector<int> in_block(int threads, Value value) {
  const Ints out(threads);
  ok(start(evaluate<Value>, {1, static_cast<unsigned>(threads)}, out, value));
  return out.read();
}

// ---- Kernels ----

__global__ void number_threads(int* out) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  atomicAdd(&out[block * blockDim.x * blockDim.y * blockDim.z + thread], static_cast<int>(thread % 32) - lane() + 1);
}

TEST_CASE("every thread of a grid runs once, in the lane that its index gives") {
  const Ints out(24 * 42);
  ok(cudaMemset(out, 0, out.bytes()));
  ok(start(number_threads, {{2, 3, 4}, {7, 3, 2}}, out));
  CHECK(out.read() == std::vector(24 * 42, 1));
}

__global__ void take_tickets(int* tickets, int* next) {
  tickets[blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(next, 1);
}

std::vector<int> order_with_seed(std::uint64_t seed, const Shape& shape) {
  const On machine({.seed = seed});
  const Ints tickets(shape.blocks.x * shape.threads.x);
  const Ints next(1);
  ok(cudaMemset(next, 0, next.bytes()));
  ok(start(take_tickets, shape, tickets, next));
  return tickets.read();
}

TEST_CASE("the seed decides the order of blocks and threads") {
  for (const Shape& shape : {Shape{.blocks = 100}, Shape{.threads = 32}, Shape{.threads = 128}}) {
    CHECK(order_with_seed(1, shape) == order_with_seed(1, shape));
    CHECK(order_with_seed(1, shape) != order_with_seed(2, shape));
    CHECK_FALSE(std::ranges::is_sorted(order_with_seed(1, shape)));
  }
}

/// Each block notes when it starts and ends, and in between passes its number through both kinds of shared memory.
__global__ void pass_numbers(int* starts, int* ends, int* passed, int* clock) {
  __shared__ int fixed[64];
  int* dynamic = static_cast<int*>(dynamic_shared_memory());
  const auto block = static_cast<int>(blockIdx.x);
  if (rank() == 0) starts[block] = atomicAdd(clock, 1);
  fixed[rank()] = dynamic[rank()] = block;
  __syncthreads();
  passed[block * 64 + rank()] = fixed[63 - rank()] + dynamic[63 - rank()];
  if (rank() == 0) ends[block] = atomicAdd(clock, 1);
}

TEST_CASE("the resident blocks run side by side, each with its own shared memory") {
  constexpr int blocks = 40;
  for (const int resident : {1, 3}) {
    const On machine({.resident_blocks = resident});
    const Ints starts(blocks);
    const Ints ends(blocks);
    const Ints passed(blocks * 64);
    const Ints clock(1);
    ok(cudaMemset(clock, 0, clock.bytes()));
    ok(start(pass_numbers, {blocks, 64, 64 * sizeof(int)}, starts, ends, passed, clock));
    CHECK(passed.read() == table(blocks * 64, [](int i) { return i / 64 * 2; }));

    std::vector<int> running(2 * blocks);
    for (const int time : starts.read()) running[time] = 1;
    for (const int time : ends.read()) running[time] = -1;
    std::partial_sum(running.begin(), running.end(), running.begin());
    CHECK(std::ranges::max(running) == resident);
  }
}

TEST_CASE("shuffles keep to their segment") {
  using Values = std::vector<int>;
  CHECK(in_block(8, [](int i) { return __shfl_sync(0xFF, i, 5, 4); }) == Values{1, 1, 1, 1, 5, 5, 5, 5});
  CHECK(in_block(8, [](int i) { return __shfl_up_sync(0xFF, i, 1, 4); }) == Values{0, 0, 1, 2, 4, 4, 5, 6});
  CHECK(in_block(8, [](int i) { return __shfl_down_sync(0xFF, 1.0 * i, 2, 4); }) == Values{2, 3, 2, 3, 6, 7, 6, 7});
  // An xor may reach an earlier segment, but not a later one.
  CHECK(in_block(8, [](int i) { return __shfl_xor_sync(0xFF, i, 4, 4); }) == Values{0, 1, 2, 3, 0, 1, 2, 3});
  CHECK(in_block(2, [](int i) { return __shfl_sync(3, i, 2); }) == Values{-1, -1});
}

TEST_CASE("votes count the lanes of their mask that have not exited") {
  using Values = std::vector<int>;
  CHECK(in_block(4, [](int i) { return __ballot_sync(i < 2 ? 3 : 12, i % 2); }) == Values{2, 2, 8, 8});
  CHECK(in_block(4, [](int i) { return i == 1 ? 0 : __ballot_sync(~0U, 1); }) == Values{13, 0, 13, 13});
  CHECK(in_block(4, [](int i) { return __all_sync(i < 2 ? 3 : 12, i); }) == Values{0, 0, 1, 1});
  CHECK(in_block(4, [](int i) { return __match_any_sync(15, i % 3); }) == Values{9, 2, 4, 9});
  CHECK(in_block(70, [](int i) { return __syncthreads_count(i % 10) + __syncthreads_and(i); }) == Values(70, 63));
}

TEST_CASE("parts of a warp take different paths, and meet again") {
  const auto sums = in_block(64, [](int i) {
    const unsigned mask = 0xFFU << (i & 24);
    int sum = 1;
    for (int step = 0; step < i / 8; ++step) sum += __shfl_xor_sync(mask, sum, 1 << step % 3);
    return __shfl_xor_sync(~0U, sum, 8);
  });
  CHECK(sums == table(64, [](int i) { return 1 << (i / 8 ^ 1); }));
}

TEST_CASE("__syncwarp orders memory, though some of its lanes first meet among themselves") {
  const auto reversed = in_block(256, [](int i) {
    __shared__ int values[256];
    values[i] = i;
    if (i % 32 < 2) __syncwarp(3);
    __syncwarp();
    return values[i ^ 31];
  });
  CHECK(reversed == table(256, [](int i) { return i ^ 31; }));
}

TEST_CASE("a kernel rounds to nearest, whatever the host does") {
  std::fesetround(FE_UPWARD);
  const auto modes = in_block(200, [](int) { return std::fegetround(); });
  CHECK(std::fegetround() == FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  CHECK(modes == std::vector<int>(200, FE_TONEAREST));
}

struct alignas(16) Wide {
  int values[300];
};

__global__ void add_parameters(char small, Wide wide, std::int16_t middle, int* out) {
  *out = small + wide.values[299] + middle;
}

TEST_CASE("parameters are copied at the launch") {
  const Ints out(1);
  Wide wide{};
  wide.values[299] = 20;
  ok(start(add_parameters, {}, 1, wide, 300, out));
  CHECK(out.read()[0] == 321);
}

__global__ void nothing() {}

TEST_CASE("a launch past a limit is refused") {
  const On machine({.capability = 75});
  for (const Shape& shape : {Shape{0, 1}, Shape{1, 0}, Shape{1, 1025}, Shape{1, {33, 32}}, Shape{1, {1, 1, 65}},
                             Shape{1U << 31, 1}, Shape{{1, 65536}, 1}}) {
    CHECK(start(nothing, shape) == cudaErrorInvalidConfiguration);
  }
  CHECK(cudaGetLastError() == cudaErrorInvalidConfiguration);
  CHECK(cudaGetLastError() == cudaSuccess);

  CHECK(start(nothing, {.shared_bytes = (48 << 10) + 1}) == cudaErrorInvalidValue);
  CHECK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 65 << 10) == cudaErrorInvalidValue);
  CHECK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10) == cudaSuccess);
  CHECK(start(nothing, {.shared_bytes = 64 << 10}) == cudaSuccess);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(machine.counted().launches == 1);
}

// ---- Streams ----

TEST_CASE("a stream runs only as far as it is awaited") {
  const On machine;
  const OwnStream stream;
  const Ints value(1, Place::pinned);
  cudaEvent_t event = nullptr;
  ok(cudaEventCreate(&event));
  ok(start(set_all, {.stream = stream}, value, 1));
  ok(cudaEventRecord(event, stream));
  ok(start(set_all, {.stream = stream}, value, 2));
  CHECK(cudaEventQuery(event) == cudaErrorNotReady);
  CHECK(machine.counted().launches_run == 0);

  ok(cudaEventSynchronize(event));
  CHECK(*value == 1);
  while (cudaStreamQuery(stream) == cudaErrorNotReady) continue;
  CHECK(*value == 2);
  CHECK(machine.counted().synchronisations == 1);
  ok(cudaEventDestroy(event));
}

TEST_CASE("an eager stream runs at once") {
  const On machine({.eager = true});
  const Ints value(1, Place::pinned);
  ok(start(set_all, {}, value, 1));
  CHECK(*value == 1);
}

TEST_CASE("the legacy stream takes turns with blocking streams only") {
  for (const unsigned flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
    const On machine;
    const OwnStream stream(flags);
    const Ints value(1);
    ok(start(set_all, {}, value, 1));
    CHECK(value.read(stream)[0] == (flags == cudaStreamDefault ? 1 : -1));
    ok(start(set_all, {.stream = stream}, value, 2));
    CHECK(value.read()[0] == (flags == cudaStreamDefault ? 2 : 1));
  }
}

TEST_CASE("a host function runs in its turn, and may not call CUDA") {
  const On machine;
  cudaError_t inside = cudaSuccess;
  ok(cudaLaunchHostFunc(
      nullptr, [](void* status) { *static_cast<cudaError_t*>(status) = cudaDeviceSynchronize(); }, &inside));
  CHECK(inside == cudaSuccess);
  let_device_finish();
  CHECK(inside == cudaErrorNotPermitted);
}

TEST_CASE("host threads share the device") {
  std::vector<int> wrong(4);
  std::vector<std::jthread> threads;
  threads.reserve(wrong.size());
  for (int& count : wrong) {
    threads.emplace_back([&count] {
      const OwnStream stream;
      for (int round = 0; round < 20; ++round) {
        const Ints values(64);
        ok(start(set_all, {2, 32, 0, stream}, values, round));
        count += static_cast<int>(values.read(stream) != std::vector(64, round));
      }
    });
  }
  threads.clear();
  CHECK(wrong == std::vector(4, 0));
}

// ---- Memory ----

TEST_CASE("copies are checked and counted") {
  const On machine;
  const Ints device(4);
  const Ints pinned(4, Place::pinned);
  int pageable[4]{1, 2, 3, 4};
  CHECK(cudaMemcpyAsync(device + 1, pinned, 16, cudaMemcpyDefault) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyAsync(device, pageable, 16, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);

  ok(cudaMemcpyAsync(device, pageable, 16, cudaMemcpyHostToDevice));
  pageable[0] = 0;
  ok(cudaMemcpyAsync(device + 3, device, 4, cudaMemcpyDeviceToDevice));
  ok(cudaMemcpy2DAsync(pinned, 4, device + 1, 8, 4, 2, cudaMemcpyDeviceToHost));
  const Counters counted = machine.counted();
  CHECK(counted.bytes_uploaded == 16);
  CHECK(counted.bytes_copied_on_device == 4);
  CHECK(counted.bytes_downloaded == 8);
  CHECK(counted.pageable_copies == 1);
  CHECK(pinned.read() == std::vector{2, 1, -1, -1});
}

TEST_CASE("a large fill with zeros keeps to its range") {
  constexpr std::size_t count = 5 << 20;
  const Ints values(count);
  ok(cudaMemset(values, 1, values.bytes()));
  ok(cudaMemset(values + 1, 0, values.bytes() - 8));
  const std::vector<int> read = values.read();
  CHECK(std::count(read.begin() + 1, read.end() - 1, 0) == count - 2);
  CHECK(read.front() + read.back() == 0x02020202);
}

TEST_CASE("one wait may touch more allocations than can be open at once") {
  std::deque<Ints> many;
  const Ints gathered(9000);
  for (int i = 0; i < 9000; ++i) {
    ok(cudaMemset(many.emplace_back(1), 0, sizeof(int)));
    ok(cudaMemcpyAsync(gathered + i, many.back(), sizeof(int), cudaMemcpyDefault));
  }
  CHECK(gathered.read() == std::vector(9000, 0));
}

TEST_CASE("addresses come round again, and pass over live memory") {
  const Ints kept(1);
  ok(start(set_all, {}, kept, 7));
  for (int round = 0; round < 20; ++round) {
    const Ints huge(std::size_t{1} << 30);
    const int* first = huge;
    CHECK((kept < first || kept >= first + (1 << 30)));
  }
  CHECK(kept.read()[0] == 7);
}

TEST_CASE("a pool holds what was freed, up to its threshold") {
  constexpr std::int64_t mebibyte = 1 << 20;
  const On machine({.memory_bytes = 8 * mebibyte});
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool = nullptr;
  ok(cudaMemPoolCreate(&pool, &properties));
  std::uint64_t threshold = 4 * mebibyte;
  ok(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));

  void* memory = nullptr;
  ok(cudaMallocFromPoolAsync(&memory, 5 * mebibyte, pool, nullptr));
  ok(cudaFreeAsync(memory, nullptr));
  ok(cudaMemPoolTrimTo(pool, 0));
  CHECK(machine.counted().pool_bytes == 6 * mebibyte);
  ok(cudaDeviceSynchronize());
  CHECK(machine.counted().pool_bytes == 4 * mebibyte);
  CHECK(cudaMalloc(&memory, 5 * mebibyte) == cudaErrorMemoryAllocation);
  ok(cudaMemPoolDestroy(pool));
  CHECK(Ints(2 * mebibyte).bytes() == 8 * mebibyte);
  CHECK(machine.counted().live_allocations == 0);
}

__constant__ int pair[2] = {1, 2};

TEST_CASE("each device has its own constant memory, context and streams") {
  const On machine({.devices = 2});
  const auto constants = [] { return in_block(2, [](int i) { return pair[i]; }); };
  const OwnStream first;
  const int value = 9;
  ok(cudaMemcpyToSymbolAsync(pair, &value, sizeof value, sizeof value, cudaMemcpyHostToDevice));
  CHECK(constants() == std::vector{1, 9});
  CHECK(cudaMemcpyToSymbolAsync(&value, &value, 4, 0, cudaMemcpyHostToDevice) == cudaErrorInvalidSymbol);

  std::jthread([&] {
    CHECK(current_context() == -1);
    CHECK(cudaSetDevice(2) == cudaErrorInvalidDevice);
    ok(cudaSetDevice(1));
    CHECK(current_context() == 1);
    CHECK(constants() == std::vector{1, 2});
    CHECK(start(nothing, {.stream = first}) == cudaErrorInvalidResourceHandle);
  }).join();
  CHECK(current_context() == 0);
}

// ---- Faults ----

TEST_CASE("a machine may lack a driver or a device") {
  const auto status_on = [](const Machine& lacking) {
    const On machine(lacking);
    return start(nothing, {});
  };
  CHECK(status_on({.driver_version = 0}) == cudaErrorInsufficientDriver);
  CHECK(status_on({.driver_version = 11080}) == cudaErrorInsufficientDriver);
  CHECK(status_on({.devices = 0}) == cudaErrorNoDevice);
  CHECK(status_on({.capability = 70}) == cudaErrorNoKernelImageForDevice);
}

TEST_CASE("the chosen allocations fail") {
  const On machine;
  fail_allocation(2, 2);
  const auto fails = [](int) {
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, 1);
    ok(cudaFree(memory));
    return static_cast<int>(status == cudaErrorMemoryAllocation);
  };
  CHECK(table(4, fails) == std::vector{0, 1, 1, 0});
}

TEST_CASE("a failed launch shows when it runs, drops what follows, and sticks") {
  const Ints value(1, Place::pinned);
  const On machine;
  fail_launch(2);
  for (int i = 1; i <= 3; ++i) ok(start(set_all, {}, value, i));
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  CHECK(*value == 1);
  CHECK(cudaGetLastError() == cudaErrorIllegalAddress);
  CHECK(start(nothing, {}) == cudaErrorIllegalAddress);
}

TEST_CASE("a forked child cannot use CUDA") {
  ok(cudaDeviceSynchronize());
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) _exit(cudaDeviceSynchronize());
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(WEXITSTATUS(status) == cudaErrorInitializationError);
}

}  // namespace
}  // namespace sheaf::emulation::test
