// A run's failures as arrays. These cases count allocations, so they are part of the replay test.
#include <numeric>
#include <stdexcept>

#include "allocation_count.hpp"
#include "checks.hpp"

namespace sheaf::test {
namespace {

using Places = std::vector<std::size_t>;

/// Each value is a matrix of 1 x 1, whose factorisation fails unless it is positive.
Matrices systems_of(const Doubles& values) {
  return backend().upload(values).matrices({.rows = 1, .cols = 1, .count = std::ssize(values)});
}

TEST_CASE("the arrays hold what the list does, also once the plan has gone") {
  const DataBuffer singles = backend().upload(Doubles{1, -1});
  const DataBuffer pair = backend().upload(Doubles{1, 0, 0, -1});
  const Event event = backend().executor().submit(
      batch_of(Cholesky{.a = singles.matrix(1, 1)}, each::Cholesky{.a = systems_of({1, -1, 1, -1})},
               Cholesky{.a = singles.matrix(1, 1, 1)}, Cholesky{.a = pair.matrix(2, 2)}));
  const FailureArrays arrays = event.report_arrays();
  CHECK(arrays.items == Places{2, 4, 5, 6});
  CHECK(arrays.calls == Places{1, 1, 2, 3});
  CHECK(arrays.members == Places{1, 3, 0, 0});
  CHECK(arrays.left_out == 0);

  const std::vector<ItemFailure> list = event.report();
  REQUIRE(list.size() == 4);
  REQUIRE(arrays.codes.size() == 4);
  REQUIRE(arrays.details.size() == 4);
  CHECK(arrays.details[3] == arrays.details[2] + 1);
  for (std::size_t i = 0; i < list.size(); ++i) {
    CHECK(list[i].item == arrays.items[i]);
    CHECK(list[i].call == arrays.calls[i]);
    CHECK(list[i].member == (i < 2 ? std::optional(arrays.members[i]) : std::nullopt));
    CHECK(list[i].code == arrays.codes[i]);
    CHECK(list[i].detail == arrays.details[i]);
    CHECK(list[i].op == "cholesky");
    CHECK(list[i].message.find("positive definite") != std::string::npos);
  }
}

TEST_CASE("reading failures as arrays sees them, and their event gives them again") {
  const Matrices systems = systems_of({-1, -1});
  const Event event = backend().executor().submit(batch_of(each::Cholesky{.a = systems}));
  CHECK(event.report_arrays().size() == 2);
  CHECK_NOTHROW(backend().executor().wait());
  CHECK_NOTHROW((void)systems.buffer().to_bytes());
  CHECK(event.report_arrays().size() == 2);
  CHECK_THROWS_AS(event.wait(), ItemError);
}

TEST_CASE("the arrays are empty if nothing failed, or nothing ran") {
  CHECK(backend().executor().submit(batch_of(each::Cholesky{.a = systems_of({1, 4})})).report_arrays().size() == 0);
  CHECK(Event().report_arrays().size() == 0);
}

TEST_CASE("many failures take few allocations") {
  if (backend().name() != "cpu") {
    MESSAGE("skipped: the backend's own allocations would be counted");
    return;
  }
  Places all(1'000'000);
  std::iota(all.begin(), all.end(), 0);
  const Plan plan = backend().executor().prepare(batch_of(each::Cholesky{.a = systems_of(Doubles(all.size(), -1))}));
  const std::int64_t before = allocation_count();
  const FailureArrays arrays = plan.submit().report_arrays();
  CHECK(allocation_count() - before < 1000);
  CHECK((arrays.items == all));
}

TEST_CASE("a host op's name and messages outlive the op") {
  if (!backend().runs_host_ops()) {
    MESSAGE("skipped: the backend runs no host ops");
    return;
  }
  const Words messages{"a first message, which comes twice", "a first message, which comes twice", "another"};
  Event event;
  {
    const HostOp op = register_op({.name = "test.gives_up_with_a_message", .integers = {"which"}},
                                  [&](const HostItem& item) { throw std::out_of_range(messages.at(item.integer(0))); });
    Batch batch;
    for (const std::int64_t which : {0, 1, 2}) batch.add(op, HostArguments{.integers = {which}});
    event = backend().executor().submit(batch);
    CHECK(event.report_arrays().codes == std::vector(3, ErrorCode::out_of_range));
  }
  const std::vector<ItemFailure> list = event.report();
  REQUIRE(list.size() == 3);
  for (const ItemFailure& failure : list) {
    CHECK(failure.op == "test.gives_up_with_a_message");
    CHECK(failure.message == messages.at(failure.item));
  }
}

}  // namespace
}  // namespace sheaf::test
