// A host function that calls back into a backend gets an error, and never waits.
#include <functional>
#include <map>
#include <memory>

#include "hosts.hpp"

namespace sheaf::test {
namespace {

void check_reentry_refused(const std::vector<ItemFailure>& failures, std::size_t count) {
  REQUIRE(failures.size() == count);
  for (const ItemFailure& failure : failures) {
    CHECK(failure.code == ErrorCode::invalid_argument);
    CHECK(failure.message.starts_with("the function of test.back called back into a backend"));
  }
}

/// The failures of a batch whose items each make the call.
std::vector<ItemFailure> call_inside(const Backend& host, const std::function<void()>& call, int items = 1) {
  const HostOp op = register_op({"test.back"}, [&](const HostItem& /*item*/) { call(); });
  return host.executor().submit(batch_with(op, {}, items)).report();
}

TEST_CASE("each call that could wait is refused, on the function's own backend and on another") {
  for (const Backend& target : hosts()) {
    const DataBuffer x = target.upload(Floats{1, 2});
    const DataBuffer y = target.upload(Floats{3, 4});
    const Batch batch = batch_of(Scale{x.vector(2), 2});
    const Plan plan = target.executor().prepare(batch);
    const Event event = target.executor().submit(Batch());
    const std::map<std::string, std::function<void()>> calls{
        {"run a batch", [&] { target.executor().run(batch); }},
        {"run", [&] { plan.run(); }},
        {"submit", [&] { plan.submit(); }},
        {"wait for all", [&] { target.executor().wait(); }},
        {"wait", [&] { event.wait(); }},
        {"report", [&] { (void)event.report(); }},
        {"poll", [&] { (void)event.done(); }},
        {"allocate", [&] { (void)target.zeros(DataType::f32, 1); }},
        {"constant",
         [&] {
           (void)target.constants().get(Floats{8, 9}, DataType::f32);
         }},
        {"read", [&] { (void)x.get<float>(0); }},
        {"write", [&] { x.put(0, 5.0F); }},
        {"fill", [&] { x.fill(5.0F); }},
        {"copy", [&] { x.assign(y); }},
        {"map", [&] { (void)x.map<float>(); }},
        {"flush", [&] { x.flush(); }},
    };
    for (const Backend& host : hosts()) {
      for (const auto& call : calls) {
        INFO(call.first, " on ", target.name(), ", from ", host.name());
        check_reentry_refused(call_inside(host, call.second), 1);
      }
    }
    plan.run();
    CHECK(x.to_vector<float>() == Floats{2, 4});
  }
}

TEST_CASE("a worker thread is refused too" * doctest::test_suite("workers")) {
  if (!has_workers()) return;
  const Backend host = cpu_host();
  const DataBuffer x = host.zeros(DataType::f32, 1);
  Meeting meeting;
  const auto read_in_company = [&] {
    if (meeting.attend()) (void)x.get<float>(0);
  };
  check_reentry_refused(call_inside(host, read_in_company, 2), 2);
}

TEST_CASE("so is a read of a buffer that another thread is waiting to read" * doctest::test_suite("threads")) {
  const Backend host = cpu_host();
  const DataBuffer x = host.zeros(DataType::f32, 1);
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) (void)x.get<float>(0);
  });
  const auto read_later = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));  // for the reader to get stuck behind this run
    (void)x.get<float>(0);
  };
  for (int round = 0; round < 5; ++round) check_reentry_refused(call_inside(host, read_later), 1);
}

TEST_CASE("a function may ask about its backend, and drop buffers, plans, mappings and other backends") {
  for (const Backend& host : hosts()) {
    const std::uint64_t live = host.live_bytes();
    DataBuffer buffer = host.zeros(DataType::f32, 100);
    Plan plan = host.executor().prepare(batch_of(Fill{buffer.vector(100), 1}));
    Backend other = load_backend("deferred", {.separate = true});
    other.executor().submit(batch_of(Fill{other.zeros(DataType::f32, 1).element(0), 1}));
    const DataBuffer mirrored = load_backend("deferred").zeros(DataType::f32, 1);
    Mapping<float> mapping = mirrored.map<float>();
    const auto drop_all = [&] {
      mapping[0] = host.supports("gemm", DataType::f32) ? 7 : 0;
      mapping = {};
      plan = {};
      buffer = {};
      other = {};
    };
    CHECK(call_inside(host, drop_all).empty());
    CHECK(host.live_bytes() == live);
    CHECK(mirrored.map<float>()[0] == 7);
  }
}

}  // namespace
}  // namespace sheaf::test
