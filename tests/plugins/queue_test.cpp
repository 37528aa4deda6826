// Events, failed items and lifetimes, on a backend whose work stays queued until someone waits.
#include <atomic>
#include <thread>

#include "deferred_fixture.hpp"
#include "model/random_program.hpp"

namespace sheaf::test {
namespace {

using Numbers = std::vector<std::size_t>;

Numbers items_of(const std::vector<ItemFailure>& failures) {
  Numbers items;
  for (const ItemFailure& failure : failures) items.push_back(failure.item);
  return items;
}

/// The items in the ItemError that `call` throws; none if it returns.
Numbers items_thrown_by(const std::function<void()>& call) {
  try {
    call();
    return {};
  } catch (const ItemError& error) {
    return items_of(error.failures());
  }
}

TEST_CASE_FIXTURE(Deferred, "submit does not wait, and an event waits only for its own work and earlier") {
  open();
  const Event first = submit();
  const Event second = submit();
  submit();
  CHECK_FALSE(first.done());
  CHECK(probe.items_run == 0);
  second.wait();
  CHECK(first.done());
  CHECK(second.done());
  CHECK(probe.items_run == 10);
  device.executor().wait();
  CHECK(probe.items_run == 15);
}

TEST_CASE_FIXTURE(Deferred, "a plan is pending many times over") {
  open();
  const DataBuffer total = device.zeros(DataType::f32, 1);
  const Plan plan = device.executor().prepare(batch_of(Axpy{x.element(0), total.element(0)}));
  for (int run = 0; run < 3000; ++run) plan.submit();
  CHECK(total.get<int>(0) == 3000);
}

TEST_CASE_FIXTURE(Deferred, "pending work holds its plan and buffers, and finished work lets go") {
  open();
  const Event event = device.executor().submit(batch_of(Axpy{device.upload(Floats{4}).element(0), x.element(0)}));
  CHECK(probe.plans == 1);
  CHECK(probe.buffers == 2);
  event.wait();
  CHECK(probe.plans == 0);
  CHECK(probe.buffers == 1);
  CHECK(x.get<int>(0) == 5);
}

TEST_CASE_FIXTURE(Deferred, "work that nobody waits for does not pile up once it has finished") {
  open();
  for (int round = 0; round < 100; ++round) {
    submit();
    x.put(0, 1);
  }
  CHECK(probe.plans <= 1);
}

TEST_CASE_FIXTURE(Deferred, "dropping every handle finishes the work and closes the backend") {
  open({{"fail_items", "1"}});
  Event event = submit();
  submit();
  x = {};
  device = {};
  CHECK(probe.backends == 1);
  event = {};
  CHECK(probe.items_run == 10);
  CHECK(probe.backends == 0);
}

TEST_CASE_FIXTURE(Deferred, "run throws the failed items in order, and the others have run") {
  open({{"fail_items", "1 3"}});
  try {
    device.executor().run(doubling());
    FAIL("nothing was thrown");
  } catch (const ItemError& error) {
    REQUIRE(items_of(error.failures()) == Numbers{1, 3});
    const ItemFailure& failure = error.failures().back();
    CHECK(failure.op == "scale");
    CHECK(failure.code == ErrorCode::out_of_range);
    CHECK(failure.detail == 103);
    CHECK(failure.message == "failed on request");
  }
  CHECK(x.to_vector<float>() == Floats{2, 1, 2, 1, 2});
  CHECK_NOTHROW(device.executor().wait());
  check_error(ErrorCode::item_failed, {"item 1", "item 3", "scale", "failed on request"}, [&] { submit().wait(); });
}

TEST_CASE_FIXTURE(Deferred, "each replay has failures of its own") {
  open({{"fail_items", "2"}});
  const Plan plan = device.executor().prepare(doubling());
  for (int run = 0; run < 3; ++run) CHECK(items_thrown_by([&] { plan.run(); }) == Numbers{2});
  CHECK(submit(2).report().empty());
}

TEST_CASE_FIXTURE(Deferred, "a report takes the place of the exception") {
  open({{"fail_items", "1 3"}});
  const Event event = submit();
  CHECK(items_of(event.report()) == Numbers{1, 3});
  CHECK(items_of(event.report()) == Numbers{1, 3});
  CHECK_NOTHROW(device.executor().wait());
  CHECK(items_thrown_by([&] { event.wait(); }) == Numbers{1, 3});
}

TEST_CASE_FIXTURE(Deferred, "failures that nobody looked at are thrown once, by the next wait") {
  open({{"fail_items", "1 3"}});
  submit();
  submit(2);
  SUBCASE("of the executor") {
    CHECK(items_thrown_by([&] { device.executor().wait(); }) == Numbers{1, 3, 1});
  }
  SUBCASE("of a later event") {
    CHECK(items_thrown_by([&] { submit(1).wait(); }) == Numbers{1, 3, 1});
  }
  SUBCASE("of a later run") {
    CHECK(items_thrown_by([&] { device.executor().run(doubling()); }) == Numbers{1, 3, 1, 1, 3});
  }
  SUBCASE("after a report on later work") {
    CHECK(items_of(submit(2).report()) == Numbers{1});
    CHECK(items_thrown_by([&] { device.executor().wait(); }) == Numbers{1, 3, 1});
  }
  CHECK_NOTHROW(device.executor().wait());
}

TEST_CASE_FIXTURE(Deferred, "an event does not throw the failures of later work") {
  open({{"fail_items", "3"}});
  const Event good = submit(2);
  const Event bad = submit();
  CHECK_FALSE(device.upload(Floats{1}).to_bytes().empty());  // a read waits for both
  CHECK(bad.done());
  CHECK_NOTHROW(good.wait());
  CHECK(items_thrown_by([&] { bad.wait(); }) == Numbers{3});
}

TEST_CASE_FIXTURE(Deferred, "independent items and chains share a level") {
  open();
  Batch batch;
  for (const int i : {3, 0, 4, 0, 1, 3, 2}) batch.add(Scale{x.element(i), 2});
  device.executor().run(batch);
  CHECK(probe.widest_level == 5);
  CHECK(x.to_vector<float>() == Floats{4, 2, 2, 4, 2});
}

TEST_CASE_FIXTURE(Deferred, "any order of a level's chains gives the same result") {
  for (const std::string option : {"shuffle", "one_at_a_time"}) {
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      INFO(option, " ", seed);
      open({{option, std::to_string(seed)}});
      const Recipe recipe{.seed = 1000 + seed, .items = 3 + static_cast<int>(seed) * 2};
      check_exact(random_mix(recipe), Placement::uploaded, device);
      check_exact(random_chains(recipe), Placement::uploaded, device);
    }
  }
}

TEST_CASE_FIXTURE(Deferred, "a failure names the event of its run") {
  open({{"fail_items", "1"}});
  const Event first = submit();
  const Event second = submit();
  CHECK(Event().id() == 0);
  CHECK(first.id() < second.id());
  std::vector<std::uint64_t> events;
  try {
    second.wait();
  } catch (const ItemError& error) {
    for (const ItemFailure& failure : error.failures()) events.push_back(failure.event);
  }
  CHECK(events == std::vector{first.id(), second.id()});
}

TEST_CASE_FIXTURE(Deferred, "the failures of run() are thrown by no other thread") {
  open({{"fail_items", "1"}});
  const Plan bad = device.executor().prepare(doubling(2));
  const Plan good = device.executor().prepare(doubling(1));
  std::atomic<bool> running = true;
  int stolen = 0;
  std::thread other([&] {
    while (running) stolen += static_cast<int>(items_thrown_by([&] { good.run(); }).size());
  });
  int thrown = 0;
  for (int run = 0; run < 5000; ++run) thrown += static_cast<int>(items_thrown_by([&] { bad.run(); }).size());
  running = false;
  other.join();
  CHECK(thrown == 5000);
  CHECK(stolen == 0);
}

}  // namespace
}  // namespace sheaf::test
