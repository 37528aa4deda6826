// Each case is a small program with one mistake, which the emulation must catch, and must pass without it.
#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>

#include "emulation/sanitizers.hpp"
#include "tools.hpp"

// Each child would otherwise sleep for a second as it ends.
// NOLINTNEXTLINE(*-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_options() { return "atexit_sleep_ms=0"; }

namespace sheaf::emulation::test {
namespace {

using Program = void (*)(bool wrong);

struct Outcome {
  int status = 0;
  std::string errors;
};

/// The parent never calls CUDA, so its children can.
Outcome run_in_child(Program program, bool wrong) {
  std::FILE* errors = std::tmpfile();
  REQUIRE(errors);
  std::fflush(nullptr);
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(fileno(errors), STDERR_FILENO);
    std::signal(SIGABRT, SIG_DFL);
    std::signal(SIGSEGV, SIG_DFL);
    [&]() noexcept { program(wrong); }();
    _exit(0);
  }
  Outcome outcome;
  waitpid(child, &outcome.status, 0);
  REQUIRE(std::fseek(errors, 0, SEEK_SET) == 0);
  for (int next = 0; (next = std::fgetc(errors)) != EOF;) outcome.errors += static_cast<char>(next);
  std::fclose(errors);
  if (WIFSIGNALED(outcome.status) && WTERMSIG(outcome.status) == SIGSEGV) outcome.errors += "segmentation fault";
  return outcome;
}

void check_caught(const std::string& report, Program program) {
  const Outcome right = run_in_child(program, false);
  CHECK(right.status == 0);
  CHECK(right.errors == "");
  const Outcome wrong = run_in_child(program, true);
  CAPTURE(wrong.errors);
  CHECK(wrong.status != 0);
  CHECK_MESSAGE(wrong.errors.find(report) != std::string::npos, "the report lacks: ", report);
}

void expect(bool right) {
  if (right) return;
  std::fputs("wrong result", stderr);
  _exit(1);
}

std::string race_or_wrong_result() { return thread_sanitizer() ? "data race" : "wrong result"; }

int* dynamic_ints() { return static_cast<int*>(dynamic_shared_memory()); }

// ---- Races ----

enum class Sync { none, shuffle, warp, block };

__global__ void reverse(int* out, Sync sync) {
  __shared__ int values[64];
  values[rank()] = rank();
  if (sync == Sync::shuffle) __shfl_xor_sync(~0U, 0, 1);
  if (sync == Sync::warp) __syncwarp();
  if (sync == Sync::block) __syncthreads();
  out[rank()] = values[blockDim.x - 1 - rank()];
}

void reverse_with(int threads, Sync sync) {
  const Ints out(threads);
  ok(start(reverse, {1, static_cast<unsigned>(threads)}, out, sync));
  expect(out.read() == table(threads, [&](int i) { return threads - 1 - i; }));
}

TEST_CASE("a missing __syncthreads") {
  check_caught(race_or_wrong_result(), [](bool wrong) { reverse_with(64, wrong ? Sync::warp : Sync::block); });
}

TEST_CASE("a missing __syncwarp") {
  check_caught(race_or_wrong_result(), [](bool wrong) { reverse_with(32, wrong ? Sync::none : Sync::warp); });
}

TEST_CASE("a shuffle in place of __syncwarp" * doctest::skip(!thread_sanitizer())) {
  check_caught("data race", [](bool wrong) { reverse_with(32, wrong ? Sync::shuffle : Sync::warp); });
}

__global__ void count_threads(int* total, bool wrong) { wrong ? ++*total : atomicAdd(total, 1); }

void count_with(const Shape& shape, bool wrong) {
  const Ints total(1);
  ok(cudaMemset(total, 0, total.bytes()));
  ok(start(count_threads, shape, total, wrong));
  expect(total.read()[0] == 2);
}

TEST_CASE("+= in place of atomicAdd" * doctest::skip(!thread_sanitizer())) {
  check_caught("data race", [](bool wrong) { count_with({.threads = 2}, wrong); });
  check_caught("data race", [](bool wrong) { count_with({.blocks = 2}, wrong); });
}

__global__ void count_with_stores(int* total, bool wrong) {
  if (wrong) return __stcg(total, __ldcg(total) + 1);
  atomicAdd(total, 1);
}

TEST_CASE("a lost update between blocks that are interleaved") {
  check_caught(race_or_wrong_result(), [](bool wrong) {
    reset({.resident_blocks = 4});
    const Ints total(1);
    ok(cudaMemset(total, 0, total.bytes()));
    ok(start(count_with_stores, {.blocks = 1000}, total, wrong));
    expect(total.read()[0] == 1000);
  });
}

__global__ void sum_in_last_block(int* parts, unsigned* arrived, bool wrong) {
  parts[blockIdx.x] = 1;
  if (!wrong) __threadfence();
  if (atomicInc(arrived, 1) == 1) parts[0] += parts[1];
}

TEST_CASE("a missing __threadfence" * doctest::skip(!thread_sanitizer())) {
  check_caught("data race", [](bool wrong) {
    const Ints parts(3);
    ok(cudaMemset(parts, 0, parts.bytes()));
    ok(start(sum_in_last_block, {2}, parts, reinterpret_cast<unsigned*>(parts + 2), wrong));
    expect(parts.read() == std::vector{2, 1, 0});
  });
}

__global__ void stage(const int* from, int* to, bool wrong) {
  __pipeline_memcpy_async(dynamic_ints(), from, sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(wrong ? 1 : 0);
  *to = *dynamic_ints();
}

TEST_CASE("a missing wait for a copy to shared memory") {
  check_caught("wrong result", [](bool wrong) {
    const Ints values(2);
    ok(start(set_all, {}, values, 7));
    ok(start(stage, {.shared_bytes = 4}, values, values + 1, wrong));
    expect(values.read()[1] == 7);
  });
}

// ---- Barriers and masks ----

__global__ void diverge(bool wrong) {
  if (wrong && rank() < 32) {  // NOLINT(bugprone-branch-clone)
    __syncthreads();
  } else {
    __syncthreads();
  }
}

TEST_CASE("threads at different barriers") {
  check_caught("different barriers", [](bool wrong) {
    ok(start(diverge, {1, 64}, wrong));
    ok(cudaDeviceSynchronize());
  });
}

__global__ void vote_in_half(unsigned mask) {
  if (rank() < 16) __ballot_sync(mask, 1);
  __syncthreads();
}

void vote_with(unsigned mask) {
  ok(start(vote_in_half, {1, 32}, mask));
  ok(cudaDeviceSynchronize());
}

TEST_CASE("a wrong mask") {
  check_caught("never comes", [](bool wrong) { vote_with(wrong ? ~0U : 0xFFFF); });
  check_caught("its own mask", [](bool wrong) { vote_with(wrong ? 0xFF : 0xFFFF); });
}

// ---- Bounds ----

__global__ void copy_one(const int* from, int* to) { *to = *from; }

void copy_within(int length, int from, int to) {
  const Ints values(length);
  ok(start(copy_one, {}, values + from, values + to));
  ok(cudaDeviceSynchronize());
}

TEST_CASE("a write just outside an allocation") {
  check_caught(address_sanitizer() ? "AddressSanitizer" : "a write past an allocation of 40 bytes",
               [](bool wrong) { copy_within(10, 0, wrong ? 10 : 9); });
  check_caught(address_sanitizer() ? "AddressSanitizer" : "a write before an allocation",
               [](bool wrong) { copy_within(10, 1, wrong ? -1 : 0); });
}

TEST_CASE("a read well past an allocation") {
  check_caught("outside every allocation", [](bool wrong) { copy_within(100, wrong ? 200 : 99, 0); });
}

TEST_CASE("a read just past an allocation" * doctest::skip(!address_sanitizer())) {
  check_caught("AddressSanitizer", [](bool wrong) { copy_within(10, wrong ? 10 : 9, 0); });
}

__global__ void write_dynamic(int index) { dynamic_ints()[index] = 1; }

TEST_CASE("a write past dynamic shared memory") {
  check_caught("outside every allocation", [](bool wrong) {
    ok(start(write_dynamic, {.shared_bytes = 64}, wrong ? 16 : 15));
    ok(cudaDeviceSynchronize());
  });
}

__global__ void write_static(int* out, int index) {
  __shared__ int values[4];
  values[index] = 1;
  __syncthreads();
  *out = values[3];
}

TEST_CASE("a write past a shared array" * doctest::skip(!address_sanitizer())) {
  check_caught("out of bounds", [](bool wrong) {
    const Ints out(1);
    ok(start(write_static, {}, out, wrong ? 4 : 3));
    expect(out.read()[0] == 1);
  });
}

// ---- Memory that holds nothing yet, or no longer ----

TEST_CASE("a shared variable that an earlier block wrote") {
  check_caught("wrong result", [](bool wrong) {
    const Ints out(1);
    ok(start(write_static, {}, out, 3));
    ok(start(write_static, {}, out, wrong ? 2 : 3));
    expect(out.read()[0] == 1);
  });
}

TEST_CASE("new memory that is taken for zeros") {
  check_caught("wrong result", [](bool wrong) {
    const Ints values(1);
    if (!wrong) ok(cudaMemset(values, 0, values.bytes()));
    expect(values.read()[0] == 0);
  });
}

TEST_CASE("a use after cudaFreeAsync") {
  check_caught("outside every allocation", [](bool wrong) {
    int* memory = nullptr;
    ok(cudaMallocAsync(&memory, sizeof(int), nullptr));
    if (wrong) ok(cudaFreeAsync(memory, nullptr));
    ok(start(set_all, {}, memory, 1));
    ok(cudaDeviceSynchronize());
  });
}

TEST_CASE("a second free") {
  check_caught("freed twice", [](bool wrong) {
    const Ints values(1);
    if (wrong) ok(cudaFree(values));
  });
}

// ---- The wrong side of the bus ----

TEST_CASE("the host reads device memory") {
  check_caught("segmentation fault", [](bool wrong) {
    const Ints values(1, wrong ? Place::device : Place::pinned);
    ok(start(set_all, {}, values, 7));
    ok(cudaDeviceSynchronize());
    expect(*values == 7);
  });
}

TEST_CASE("a kernel is given pageable memory") {
  check_caught("pageable", [](bool wrong) {
    const Ints pinned(1, Place::pinned);
    int pageable = 0;
    ok(start(set_all, {}, wrong ? &pageable : pinned, 7));
  });
}

TEST_CASE("a kernel uses another device's memory") {
  check_caught("memory of device 0", [](bool wrong) {
    reset({.devices = 2});
    const Ints values(1);
    ok(cudaSetDevice(wrong ? 1 : 0));
    ok(start(set_all, {}, values, 7));
    ok(cudaDeviceSynchronize());
  });
}

__constant__ int setting;
__global__ void read_setting(int* to) { *to = setting; }

TEST_CASE("the host writes a __constant__ variable") {
  check_caught("wrong result", [](bool wrong) {
    const Ints out(1);
    const int value = setting = 7;
    if (!wrong) ok(cudaMemcpyToSymbolAsync(&setting, &value, sizeof value, 0, cudaMemcpyHostToDevice));
    ok(start(read_setting, {}, out));
    expect(out.read()[0] == 7);
  });
}

// ---- Streams ----

TEST_CASE("a missing cudaStreamSynchronize") {
  check_caught("wrong result", [](bool wrong) {
    const OwnStream stream;
    const Ints result(1, Place::pinned);
    ok(start(set_all, {.stream = stream}, result, 7));
    if (!wrong) ok(cudaStreamSynchronize(stream));
    expect(*result == 7);
  });
}

void wait_for(cudaStream_t first, cudaStream_t then) {
  cudaEvent_t event = nullptr;
  ok(cudaEventCreate(&event));
  ok(cudaEventRecord(event, first));
  ok(cudaStreamWaitEvent(then, event));
  ok(cudaEventDestroy(event));
}

TEST_CASE("a missing cudaStreamWaitEvent") {
  check_caught("wrong result", [](bool wrong) {
    const OwnStream writer;
    const Ints values(1);
    ok(start(set_all, {.stream = writer}, values, 7));
    if (!wrong) wait_for(writer, nullptr);
    expect(values.read()[0] == 7);
  });
  check_caught("the stream that allocates it", [](bool wrong) {
    const OwnStream allocator;
    int* memory = nullptr;
    ok(cudaMallocAsync(&memory, sizeof(int), allocator));
    if (!wrong) wait_for(allocator, nullptr);
    ok(start(set_all, {}, memory, 7));
    ok(cudaStreamSynchronize(nullptr));
  });
}

TEST_CASE("a staging buffer that is reused too soon") {
  check_caught("wrong result", [](bool wrong) {
    const Ints staging(1, Place::pinned);
    const Ints values(1);
    *staging = 7;
    ok(cudaMemcpyAsync(values, staging, values.bytes(), cudaMemcpyHostToDevice));
    if (!wrong) ok(cudaStreamSynchronize(nullptr));
    *staging = 8;
    expect(values.read()[0] == 7);
  });
}

TEST_CASE("a copy whose ranges overlap") {
  check_caught("overlap", [](bool wrong) {
    const Ints values(4);
    ok(cudaMemcpyAsync(values + (wrong ? 1 : 2), values, 2 * sizeof(int), cudaMemcpyDeviceToDevice));
  });
}

}  // namespace
}  // namespace sheaf::emulation::test
