// What a trace shows.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>
#include <thread>

#include "traced.hpp"

namespace sheaf::test {
namespace {

TEST_CASE_FIXTURE(Traced, "the steps of prepare and rebind are spans of the calling thread") {
  const Backend own = load();
  const DataBuffer x = own.upload(Doubles{1, 2, 0});  // longer than its successor, so each backend compiles again
  Batch batch;
  const Scratch scratch = batch.scratch(DataType::f64, 2);
  batch.add(Copy{x.vector(2), scratch.vector(2)});
  batch.add(Axpy{.x = scratch.vector(2), .y = x.vector(2)});
  const Plan plan = own.executor().prepare(batch);
  (void)plan.rebind({{x, own.upload(Doubles{3, 4})}});

  const Spans steps = spans("plan");
  REQUIRE(names_of(steps) == Words{"prepare", "validate", "schedule", "place scratch", "compile", "rebind", "compile"});
  for (std::size_t i = 0; i < steps.size(); ++i) {
    CHECK(steps[i < 5 ? 0 : 5].holds(steps[i]));
    CHECK(steps[i].thread == gettid());
    CHECK(steps[i].details.at("/items") == 2);
  }
  CHECK(spans("run").empty());
}

TEST_CASE_FIXTURE(Traced, "a refused batch shows how far it came") {
  const Backend own = load();
  const DataBuffer x = own.upload(Doubles{1, 2});
  CHECK_THROWS_AS(own.executor().run(batch_of(Scale{x.vector(3), 2})), Error);
  CHECK(names_of(spans("plan")) == Words{"prepare", "validate"});
}

TEST_CASE_FIXTURE(Traced, "runs follow each other, though they were pending together") {
  const Backend own = load();
  const DataBuffer x = own.upload(Doubles{1, -1});
  const Plan plan = own.executor().prepare(batch_of(each::Cholesky{.a = x.matrices({.rows = 1, .count = 2})}));
  const std::vector events{plan.submit(), plan.submit(), plan.submit()};
  CHECK_THROWS_AS(own.executor().wait(), ItemError);

  const Spans runs = spans("run");
  REQUIRE(runs.size() == 3);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    CHECK(runs[i].track == own.name() + ": runs");
    CHECK(runs[i].details.at("/event") == events[i].id());
    CHECK(runs[i].details.at("/items") == 2);
    CHECK(runs[i].details.at("/failures") == 1);
    if (i > 0) CHECK(runs[i - 1].end <= runs[i].begin);
  }
}

TEST_SUITE_BEGIN("cpu");

HostOp op_that_does(const std::string& name, const std::function<void()>& work) {
  return register_op({.name = name, .operands = {writes<double>("x")}}, [work](const HostItem&) { work(); });
}

TEST_CASE_FIXTURE(Traced, "a run shows its ops, for single items and for sets, in a plan that is not kept") {
  const Backend own = load(1);
  const Matrices a = own.upload(Doubles(8, 4)).matrices({.rows = 1, .count = 8});
  const Matrices b = own.upload(Doubles(8, 1)).matrices({.rows = 1, .count = 8});
  own.executor().run(batch_of(each::Scale{.x = a, .alpha = 2}, Cholesky{.a = a[7]}, each::Axpy{.x = a[7], .y = b}));

  const Span run = spans("run").at(0);
  const Spans levels = spans("level");
  std::map<std::string, double> first_items;
  for (const Span& span : spans("op")) {
    first_items.try_emplace(span.name, span.details.at("/item"));
    CHECK(span.track == "cpu: thread 0");
    const Span& level = levels.at(static_cast<std::size_t>(span.details.at("/level")));
    CHECK(level.holds(span));
    CHECK(run.holds(level));
  }
  CHECK(first_items == std::map<std::string, double>{{"scale", 0}, {"cholesky", 8}, {"axpy", 9}});
}

TEST_CASE_FIXTURE(Traced, "neighbouring items of one op make one span") {
  const HostOp op = op_that_does("test.nothing", [] {});
  const Backend own = load(1);
  const DataBuffer x = own.upload(Doubles{1});
  Batch batch;
  for (int i = 0; i < 5000; ++i) batch.add(op, HostArguments{.operands = {x.vector(1)}});
  own.executor().run(batch);
  const Spans ops = spans("op");
  CHECK(!ops.empty());
  CHECK(ops.size() < 2500);  // a pause of the thread ends a span
}

TEST_CASE_FIXTURE(Traced, "threads that work side by side have tracks of their own") {
  const Backend own = load(2);
  if (own.property("threads") != "2") {
    MESSAGE("skipped: the machine has one processor");
    return;
  }
  std::atomic<int> arrived = 0;
  const HostOp meet = op_that_does("test.meet", [&] {
    ++arrived;
    for (int tries = 0; arrived < 2 && tries < 20'000; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
  const DataBuffer x = own.upload(Doubles{1, 2, 3});
  Batch batch;
  for (int i = 0; i < 2; ++i) batch.add(meet, HostArguments{.operands = {x.vector(1, i)}});
  own.executor().run(batch);

  const Spans ops = spans("op");
  REQUIRE(names_of(ops) == Words{"test.meet", "test.meet"});
  CHECK(std::set{ops[0].track, ops[1].track} == std::set<std::string>{"cpu: thread 0", "cpu: thread 1"});
  CHECK(ops[1].begin < ops[0].end);
  CHECK(names_of(spans("level")) == Words{"level 0"});
}

TEST_CASE_FIXTURE(Traced, "neighbouring ops of a program keep their names") {
  const Words ops{"Owner-1.first", "null.true", "0.1"};
  const Backend own = load(1);
  const DataBuffer x = own.upload(Doubles{1});
  Batch batch;
  for (const std::string& op : ops) batch.add(op_that_does(op, [] {}), HostArguments{.operands = {x.vector(1)}});
  own.executor().run(batch);
  CHECK(names_of(spans("op")) == ops);
}

// An op's name cannot hold these, but that of a backend, which comes from its file's, can.
TEST_CASE_FIXTURE(Traced, "quotes, controls and bytes that are not UTF-8 stay text") {
  const std::string name = "a\"}]\\\n\xC3\xA9";
  for (const BackendCandidate& plugin : list_backends().candidates) {
    if (plugin.chosen) fs::create_symlink(plugin.path, "libsheaf_backend_" + name + "\xFF.so");
  }
  run_items(load_backend(name + "\xFF", {.search_path = {root}, .trace = path}), 1);
  CHECK(spans("run").at(0).track == name + "\xEF\xBF\xBD: runs");
}

TEST_CASE_FIXTURE(Traced, "a run keeps a bounded number of spans, and says what it left out") {
  const HostOp op = op_that_does("test.between", [] {});
  const Backend own = load(1);
  const DataBuffer x = own.upload(Doubles{1});
  Batch batch;
  for (int i = 0; i < 6000; ++i) {
    batch.add(Scale{x.vector(1), -1});
    batch.add(op, HostArguments{.operands = {x.vector(1)}});
  }
  own.executor().run(batch);

  const Spans kept = spans("op");
  REQUIRE(kept.size() == 10'000);
  CHECK(spans("run").at(0).details.at("/spans_left_out") == 2000);
  const Span rest = spans("left_out").at(0);
  CHECK(rest.begin >= kept.back().end);
  CHECK(rest.details.at("/spans") == 2000);
  const double in_ops = rest.details.at("/microseconds/scale") + rest.details.at("/microseconds/test.between");
  CHECK(in_ops > 0);
  CHECK(in_ops * 1000 <= static_cast<double>(rest.end - rest.begin + 1));
}

TEST_SUITE_END;

}  // namespace
}  // namespace sheaf::test
