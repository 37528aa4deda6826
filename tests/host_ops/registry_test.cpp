// Names, descriptions, and how long an op lives.
#include <cstdlib>
#include <functional>
#include <memory>
#include <utility>

#include "hosts.hpp"

namespace sheaf::test {
namespace {

void check_spec_refused(const HostOpSpec& spec, const Words& words) {
  check_error(ErrorCode::invalid_argument, words, [&] { (void)register_op(spec, do_nothing); });
}

/// Is made before main, and destroyed after it, when its op and its plan must both still work.
const struct GlobalUser {
  HostOp op = register_op({"test.global", {writes<int>("x")}}, [](const HostItem& item) { ++item.output<int>(0)[0]; });
  Backend host = load_backend("cpu", {.threads = 1});
  DataBuffer count = host.zeros(DataType::i32, 1);
  Plan plan = host.executor().prepare(batch_with(op, {{count.element(0)}}));

  ~GlobalUser() {
    plan.run();
    host.executor().run(batch_of(Aggregate{"test.global", {count}}));
    if (count.get<int>(0) != 2) std::abort();
  }
} global_user;

TEST_CASE("a name is owner.op") {
  for (const char* name : {"", "relu", ".relu", "acme.", "a.b.c", "acme. relu", "acme.rélu", "acme/relu"}) {
    CAPTURE(name);
    check_spec_refused({name}, {"owner.op"});
  }
  check_spec_refused({"gemm"}, {"gemm", "Sheaf has an op of that name"});
  check_spec_refused({"sheaf.gemm"}, {"reserved"});
  CHECK(register_op({"Acme-2.re_lu"}, do_nothing).name() == "Acme-2.re_lu");
}

TEST_CASE("a wrong spec is refused, and leaves its name free") {
  check_spec_refused({"test.spec", {reads("x"), writes("x")}}, {"test.spec", "two of its arguments", "x"});
  check_spec_refused({"test.spec", {reads("x")}, {}, {"x"}}, {"two of its arguments"});
  check_spec_refused({"test.spec", {reads("")}}, {"no name"});
  check_spec_refused({"test.spec", {{.name = "x", .types = {DataType{99}}}}}, {"99 is not a DataType"});
  HostOpSpec wide{"test.spec"};
  for (int i = 0; i < 65; ++i) wide.operands.push_back(writes("x" + std::to_string(i)));
  check_spec_refused(wide, {"at most 64 operands"});
  wide.operands.pop_back();
  const std::function<void(const HostItem&)> empty;
  check_error(ErrorCode::invalid_argument, {"function is empty"}, [&] { (void)register_op(wide, empty); });
  void (*null)(const HostItem&) = nullptr;
  check_error(ErrorCode::invalid_argument, {"function is empty"}, [&] { (void)register_op(wide, null); });

  const HostOp op = register_op(wide, [](const HostItem& item) { item.output<float>("x63")[0] = 5; });
  const DataBuffer x = cpu_host().zeros(DataType::f32, 64);
  Aggregate item{"test.spec"};
  for (int i = 0; i < 64; ++i) item.arguments.emplace_back(x.element(i));
  cpu_host().executor().run(batch_of(item));
  CHECK(x.get<float>(63) == 5);
}

TEST_CASE("op_info and supports describe the op while it is registered") {
  const Backend host = cpu_host();
  HostOp op = affine_op();
  for (const OpInfo& info :
       {op.info(), op_info("test.affine"), host.op_info("test.affine"), Aggregate{op.name()}.info()}) {
    CHECK(info.name == "test.affine");
    CHECK(info.number == -1);
    CHECK((info.max_arguments == 2 && info.max_index_arguments == 1 && info.max_real_arguments == 1));
  }
  CHECK(host.runs_host_ops());
  CHECK(host.supports("test.affine", DataType::f32));
  CHECK_FALSE(host.supports("test.affine", DataType::f64));
  check_error(ErrorCode::invalid_argument, {"test.afine", "test.affine"}, [] { (void)op_info("test.afine"); });

  op = {};
  CHECK_FALSE(host.supports("test.affine", DataType::f32));
  check_error(ErrorCode::unsupported, {"no op named", "test.affine"},
              [&] { host.executor().run(batch_of(Aggregate{"test.affine"})); });
}

TEST_CASE("a name is taken until its last handle is gone") {
  HostOp op = affine_op();
  HostOp copy = op;
  op = {};
  check_spec_refused({"test.affine"}, {"test.affine", "registered already"});
  CHECK(op_info("test.affine").max_arguments == 2);
  copy = {};
  CHECK(register_op({"test.affine"}, do_nothing).info().max_arguments == 0);
}

TEST_CASE("a batch, a plan and a pending run each keep their function, and the last destroys it") {
  const Backend host = deferred_host();
  const DataBuffer x = host.zeros(DataType::i32, 1);
  const auto adding = [](std::shared_ptr<int> step) {
    auto only = std::make_unique<std::shared_ptr<int>>(std::move(step));  // a function need not be copyable
    return register_op({"test.add", {writes("x")}},
                       [kept = std::move(only)](const HostItem& item) { item.output<int>(0)[0] += **kept; });
  };
  auto one = std::make_shared<int>(1);
  const std::weak_ptr<int> watched = one;
  Batch batch = batch_with(adding(std::move(one)), {{x.element(0)}});
  const HostOp successor = adding(std::make_shared<int>(10));
  batch.add(successor, {{x.element(0)}});
  batch.add(Aggregate{"test.add", {x}});

  Plan plan = host.executor().prepare(batch);
  batch.clear();
  const Event event = plan.submit();
  plan = {};
  CHECK_FALSE(watched.expired());
  event.wait();
  CHECK(x.get<int>(0) == 21);
  CHECK(watched.expired());
}

TEST_CASE("threads register, use and drop ops, and one at a time has a name" * doctest::test_suite("threads")) {
  const Backend host = cpu_host();
  std::atomic<int> holders = 0;
  std::atomic<int> wins = 0;
  std::atomic<int> faults = 0;
  const auto contend = [&] {
    try {
      const HostOp op = register_op({"test.contested"}, do_nothing);
      ++wins;
      if (++holders != 1) ++faults;
      --holders;
    } catch (const Error&) {  // another thread has it
    }
  };
  const auto work = [&](int id) {
    const std::string name = "test.thread" + std::to_string(id);
    const DataBuffer x = host.zeros(DataType::i32, 1);
    for (int round = 0; round < 100; ++round) {
      contend();
      const HostOp op =
          register_op({name, {writes("x")}}, [round](const HostItem& item) { item.output<int>(0)[0] = round; });
      host.executor().run(batch_of(Aggregate{name, {x}}));
      if (x.get<int>(0) != round) ++faults;
    }
  };
  {
    std::vector<std::jthread> threads(4);
    for (int id = 0; id < 4; ++id) threads[id] = std::jthread(work, id);
  }
  CHECK(wins > 0);
  CHECK(faults == 0);
}

}  // namespace
}  // namespace sheaf::test
