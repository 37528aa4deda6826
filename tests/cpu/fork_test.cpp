// A forked child has none of its parent's threads. It gives the right result or an Error, and never hangs.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "checks.hpp"
#include "support/processes.hpp"

namespace sheaf::test {
namespace {

/// A plan large enough to use every thread, which gives the same result each time.
struct Product {
  static constexpr std::int64_t side = 200;

  Backend cpu = load_backend("cpu", {.threads = 2, .separate = true});
  DataBuffer ones = cpu.upload(Floats(side * side, 1));
  DataBuffer c = cpu.zeros(DataType::f32, side* side);
  Plan plan =
      cpu.executor().prepare(batch_of(Gemm{ones.matrix(side, side), ones.matrix(side, side), c.matrix(side, side)}));

  [[nodiscard]] bool runs_right() const {
    c.put(side * side - 1, 0);
    plan.run();
    return c.get<float>(side * side - 1) == side;
  }
};

/// Ends the test unless `work` returns true, or throws an Error, in a child.
void check_in_child(const std::function<bool()>& work, bool may_throw = true) {
  const int ending = ending_of([&] {
    try {
      if (!work()) _exit(1);
    } catch (const Error&) {
      if (!may_throw) throw;
    }
  });
  REQUIRE_MESSAGE(ending == 0, "the child ", std::string(ending < 0 ? "hung or crashed" : "was wrong"));
}

TEST_CASE("a child of a process that has not used Sheaf has all its threads" * doctest::test_suite("fresh")) {
  check_in_child(
      [] {
        const Product product;
        const int threads = std::stoi(product.cpu.property("threads"));
        const auto started = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
        cpu_set_t allowed;
        return product.runs_right() && sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
               threads == std::min(CPU_COUNT(&allowed), 2) && started() >= threads;
      },
      /*may_throw=*/false);
  CHECK(Product().runs_right());
}

TEST_CASE("a child uses its parent's plan, closes that backend, and opens another") {
  Product product;
  for (int round = 0; round < 60; ++round) {
    REQUIRE(product.runs_right());
    check_in_child(
        [&] {
          if (!product.runs_right()) return false;
          product = Product();
          return product.runs_right();
        },
        /*may_throw=*/false);
  }
}

TEST_CASE("a child does not wait for a run that another thread of its parent had started") {
  const Product product;
  REQUIRE(product.runs_right());
  const std::jthread runner([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) product.plan.run();
  });
  for (int round = 0; round < 20; ++round) check_in_child([&] { return product.runs_right(); });
}

#ifndef __SANITIZE_ADDRESS__  // whose own allocator may stay locked in a child
/// Forks while another thread does `work` over and over, and does it once in each child.
void check_fork_during(const std::function<void()>& work, int rounds) {
  work();
  const std::jthread worker([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) work();
  });
  for (int round = 0; round < rounds; ++round) {
    check_in_child([&] {
      work();
      return true;
    });
  }
}

TEST_CASE("a child does not wait for the pool that another thread of its parent was using") {
  const Backend cpu = load_backend("cpu", {.separate = true});
  check_fork_during([&] { (void)cpu.allocate(DataType::f32, 100, AllocationMode::pooled); }, 200);
}

TEST_CASE("a child does not wait for a buffer that another thread of its parent was using") {
  const DataBuffer x = load_backend("cpu", {.separate = true}).zeros(DataType::f32, 10000);
  Floats values(x.length());
  check_fork_during([&] { x.write(values); }, 10);
}

TEST_CASE("a child does not wait for a cache that another thread of its parent was using") {
  const ConstantHandler constants = load_backend("cpu", {.separate = true}).constants();
  const Floats values(10000);
  check_fork_during([&] { (void)constants.get(values, DataType::f32); }, 20);
  const auto add_and_evict = [&] {
    (void)constants.get(Floats{1}, DataType::f32);
    constants.purge();
  };
  check_fork_during(add_and_evict, 30);
}
#endif

}  // namespace
}  // namespace sheaf::test
