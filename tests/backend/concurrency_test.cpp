// One backend, used from several threads at once.

#include "checks.hpp"
#include "model/each_thread.hpp"
#include "model/host_model.hpp"
#include "model/random_program.hpp"

namespace sheaf::test {
namespace {

TEST_CASE("threads run batches of their own") {
  std::array<std::string, thread_count> faults;
  on_each_thread([&](int thread) {
    const Program program = random_mix({.seed = 70U + thread, .items = 400, .max_side = 40, .array_length = 60'000});
    const Arrays expected = run_on_host(program);
    for (int round = 0; round < 5; ++round) {
      faults.at(thread) += compare_values(program, run_on(load_backend(), program), expected);
    }
  });
  for (const std::string& fault : faults) check_no_fault(fault);
}

TEST_CASE("threads share one plan, whose runs never overlap") {
  constexpr int rounds = 200;
  constexpr std::int64_t length = 2000;
  const DataBuffer one = counting(DataType::f32, 1);
  const DataBuffer totals = backend().zeros(DataType::f32, length);
  const Plan plan = backend().executor().prepare(batch_of(Axpy{one.vector(length, 0, 0), totals.vector(length)}));
  on_each_thread([&](int thread) {
    for (int round = 0; round < rounds; ++round) {
      if (thread % 2 == 0) plan.run();
      if (thread % 2 == 1) plan.submit();
      if (round % 16 == thread) backend().executor().wait();
      if (round % 8 == thread) {
        const Floats seen = totals.to_vector<float>();
        CHECK(seen == Floats(length, seen.front()));
      }
    }
  });
  CHECK(totals.to_vector<float>() == Floats(length, thread_count * rounds));
}

TEST_CASE("threads wait for one event") {
  const DataBuffer x = counting(DataType::f32, 1);
  for (int round = 1; round <= 20; ++round) {
    const Event event = backend().executor().submit(batch_of(Scale{x.element(0), 2}));
    on_each_thread([&](int) {
      event.wait();
      CHECK(event.done());
    });
    REQUIRE(x.get<int>(0) == 1 << round);
  }
}

TEST_CASE("threads make and drop buffers and plans while others run") {
  const DataBuffer totals = backend().zeros(DataType::f64, thread_count);
  on_each_thread([&](int thread) {
    for (int round = 1; round <= 300; ++round) {
      const DataBuffer x = counting(DataType::f64, round);
      backend().executor().submit(batch_of(Axpy{x.element(round - 1), totals.element(thread)}));
      if (round % 7 == 0) CHECK(totals.get<int>(thread) == round * (round + 1) / 2);
    }
  });
  CHECK(totals.to_vector<double>() == Doubles(thread_count, 45150));
}

}  // namespace
}  // namespace sheaf::test
