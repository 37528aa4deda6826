// Lets the thread-count tests, which this program also holds, have five threads on a machine with fewer cores.
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <chrono>
#include <filesystem>
#include <iterator>
#include <thread>
#include <vector>

#include "checks.hpp"

namespace sheaf::test {
namespace {

const tbb::global_control five_threads(tbb::global_control::max_allowed_parallelism, 5);

std::ptrdiff_t threads_in_process() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST_CASE("five threads start, and the application's TBB limit stays as it was") {
  const Backend threaded = load_backend("cpu", {.threads = 5});
  CHECK(threaded.property("threads") == "5");

  const DataBuffer a = threaded.zeros(DataType::f32, 400 * 400);
  const DataBuffer c = threaded.zeros(DataType::f32, 400 * 400);
  const Plan plan =
      threaded.executor().prepare(batch_of(Gemm{a.matrix(400, 400), a.matrix(400, 400), c.matrix(400, 400)}));
  for (int run = 0; run < 1000 && threads_in_process() < 5; ++run) plan.run();
  CHECK(threads_in_process() >= 5);

  CHECK(load_backend("cpu", {.threads = 1}).property("threads") == "1");
  CHECK(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism) == 5);
}

TEST_CASE("a backend neither takes nor changes the arena that its caller is in") {
  const int outside = tbb::this_task_arena::max_concurrency();
  tbb::task_arena(3).execute([] {
    const Backend threaded = load_backend("cpu", {.threads = 4});
    const DataBuffer x = threaded.zeros(DataType::f32, 1 << 20);
    threaded.executor().run(batch_of(Fill{x.vector(x.length()), 2}));
    CHECK(x.get<float>(x.length() - 1) == 2);
    CHECK(threaded.property("threads") == "4");
    CHECK(tbb::this_task_arena::max_concurrency() == 3);
  });
  CHECK(tbb::this_task_arena::max_concurrency() == outside);
}

TEST_CASE("a set that runs once is right when threads share some of its members") {
  const Backend threaded = load_backend("cpu", {.threads = 5});
  std::vector<int> sides(4096, 2);
  for (std::size_t i = 0; i < sides.size(); i += 61) sides[i] = 160;
  const Matrices ones = threaded.matrices(DataType::f32, {.rows = sides, .cols = sides});
  const Matrices sums = threaded.matrices(DataType::f32, {.rows = sides, .cols = sides});
  threaded.executor().run(batch_of(each::Fill{ones, 1}));
  constexpr int runs = 20;
  for (int run = 0; run < runs; ++run) threaded.executor().run(batch_of(each::Gemm{ones, ones, sums, 1, 1}));
  std::vector<float> expected;
  for (const int side : sides)
    expected.resize(expected.size() + std::size_t{1} * side * side, static_cast<float>(runs * side));
  CHECK((sums.buffer().to_vector<float>() == expected));
}

/// Waits as a parallel loop does for its last piece, during which oneTBB looks for other tasks to run.
void wait_in_tbb(const HostItem& /*item*/) {
  tbb::task_group group;
  const std::jthread finisher([last = group.defer([] {})]() mutable {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    last = {};
  });
  group.wait();
}

TEST_CASE("a host function that waits in TBB is not given the application's other tasks") {
  const HostOp waits = register_op({.name = "test.waits", .operands = {writes<float>("x")}}, wait_in_tbb);
  const Backend cpu = load_backend("cpu");
  const DataBuffer x = cpu.zeros(DataType::f32, 1);
  Batch batch;
  batch.add(waits, {.operands = {x.vector(1)}});

  tbb::task_arena(1).execute([&] {
    tbb::task_group others;
    others.run([&] { CHECK_NOTHROW(cpu.executor().run(batch_of(Fill{x.vector(1), 2}))); });
    cpu.executor().run(batch);
    others.wait();
  });
  CHECK(x.get<float>(0) == 2);
}

TEST_CASE("a backend keeps within the application's TBB limit") {
  const tbb::global_control two(tbb::global_control::max_allowed_parallelism, 2);
  CHECK(load_backend("cpu", {.threads = 4, .separate = true}).property("threads") == "2");
}

}  // namespace
}  // namespace sheaf::test
