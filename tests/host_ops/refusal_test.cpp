// Items of a program's own op that are refused before anything is written.
#include <stdexcept>

#include "hosts.hpp"

namespace sheaf::test {
namespace {

using enum ErrorCode;

/// Each item comes after a fill, which must not happen.
struct Refusals {
  Backend host = cpu_host();
  DataBuffer x = host.upload(Floats{1, 2, 3, 4});
  DataBuffer y = host.zeros(DataType::f32, 4);

  template <class... Item>
  void check_added(ErrorCode code, const Words& words, const Item&... item) const {
    const DataBuffer witness = host.zeros(DataType::f32, 1);
    Batch batch = batch_of(Fill{witness.element(0), 1});
    batch.add(item...);
    check_error(code, words, [&] { host.executor().run(batch); });
    CHECK(witness.get<float>(0) == 0);
  }

  void check(ErrorCode code, Words words, const HostOp& op, const HostArguments& arguments) const {
    words.push_back("item 1 (" + op.name() + ")");
    check_added(code, words, op, arguments);
  }

  /// Both by handle and by name.
  void check_both(ErrorCode code, const Words& words, const HostOp& op, const HostArguments& arguments) const {
    check(code, words, op, arguments);
    check_added(code, words,
                Aggregate{.name = op.name(),
                          .arguments = {arguments.operands.begin(), arguments.operands.end()},
                          .index_arguments = {arguments.integers.begin(), arguments.integers.end()},
                          .real_arguments = {arguments.reals.begin(), arguments.reals.end()}});
  }
};

TEST_CASE_FIXTURE(Refusals, "wrong numbers of arguments") {
  const HostOp op = affine_op();
  const Vector in = x.vector(4);
  const Vector out = y.vector(4);
  check_both(invalid_argument, {"operands is 3", "at most 2"}, op, {{in, out, in}, {1}, {1}});
  check_both(invalid_argument, {"y (operand 1) is absent"}, op, {{in}, {1}, {1}});
  check_both(invalid_argument, {"x"}, op, {{{}, out}, {1}, {1}});
  check_both(invalid_argument, {"integers is 0", "takes 1"}, op, {{in, out}, {}, {1}});
  check_both(invalid_argument, {"reals is 2", "takes 1"}, op, {{in, out}, {1}, {1, 2}});
  check_added(invalid_argument, {"integer arrays is 1"}, Aggregate{op.name(), {x, y}, {}, {1}, {{5}}, {1}});
}

TEST_CASE_FIXTURE(Refusals, "wrong types, bounds and buffers") {
  const HostOp op = affine_op();
  const DataBuffer integers = host.zeros(DataType::i32, 4);
  const DataBuffer foreign = deferred_host().zeros(DataType::f32, 4);
  check_both(invalid_argument, {"x is i32", "only f32"}, op, {{integers.vector(4), y.vector(4)}, {1}, {1}});
  check_both(invalid_argument, {"factor", "i32"}, op, {{x.vector(4), y.vector(4)}, {1}, {integers.element(0)}});
  check_both(out_of_range, {"reaches element 4"}, op, {{x.vector(4), y.vector(5)}, {1}, {1}});
  check_both(out_of_range, {"x", "2^63"}, op, {{x.matrix(most, 2, 0, 0, 0), y.vector(4)}, {1}, {1}});
  check_both(invalid_argument, {"x", "another backend"}, op, {{foreign.vector(4), y.vector(4)}, {1}, {1}});
  Batch batch;
  check_error(invalid_argument, {"HostOp is empty"}, [&] { batch.add(HostOp(), {}); });
  CHECK(batch.empty());
}

TEST_CASE_FIXTURE(Refusals, "an output in a constant, also one that becomes so later") {
  const HostOp op = affine_op();
  const Plan plan = host.executor().prepare(batch_with(op, {{x.vector(4), y.vector(4)}, {1}, {1}}));
  y.set_constant(true);
  check_both(invalid_argument, {"output y", "read-only"}, op, {{x.vector(4), y.vector(4)}, {1}, {1}});
  check_error(invalid_argument, {"test.affine", "output y", "read-only"}, [&] { plan.run(); });
  host.executor().run(batch_with(op, {{y.vector(4), x.vector(4)}, {7}, {1}}));
  CHECK(x.to_vector<float>() == Floats(4, 7));
}

TEST_CASE_FIXTURE(Refusals, "an output overlaps nothing, but for the identical input of an op that allows it") {
  for (const bool in_place : {false, true}) {
    const HostOp op = affine_op(in_place);
    check_both(invalid_argument, {"y", "overlaps x"}, op, {{x.vector(3), x.vector(3, 1)}, {1}, {1}});
    check_both(invalid_argument, {"y", "overlaps factor"}, op, {{x.vector(4), y.vector(4)}, {1}, {y.element(2)}});
    check_both(invalid_argument, {"two elements in one place"}, op, {{x.vector(4), y.vector(4, 0, 0)}, {1}, {1}});
    if (in_place) {
      host.executor().run(batch_with(op, {{x.vector(4), x.vector(4)}, {1}, {2}}));
      CHECK(x.to_vector<float>() == Floats{3, 5, 7, 9});
    } else {
      check_both(invalid_argument, {"y", "overlaps x"}, op, {{x.vector(4), x.vector(4)}, {1}, {1}});
    }
  }
  const HostOp two = register_op({.name = "test.two", .operands = {writes("a"), writes("b")}, .in_place = true},  //
                                 do_nothing);
  check_both(invalid_argument, {"a", "overlaps b"}, two, {{x.vector(4), x.vector(4)}});
}

TEST_CASE_FIXTURE(Refusals, "the op's own check") {
  const auto same_size = [](const HostOutline& item) {
    if (item.size("x") != item.size("y")) throw std::runtime_error("the sizes differ");
    if (item.integer("mode") != 0) throw Error(unsupported, "only mode 0 exists");
  };
  const HostOp op = register_op(
      {.name = "test.checked", .operands = {reads("x"), writes("y")}, .integers = {"mode"}, .check = same_size},
      do_nothing);
  check_both(invalid_argument, {"test.checked", "the sizes differ"}, op, {{x.vector(3), y.vector(4)}, {0}});
  check_both(unsupported, {"only mode 0 exists"}, op, {{x.vector(4), y.vector(4)}, {1}});
  CHECK_NOTHROW(host.executor().run(batch_with(op, {{x.vector(4), y.matrix(2, 2)}, {0}})));
}

TEST_CASE_FIXTURE(Refusals, "a name that the plugin has too is refused, but the handle still says which op is meant") {
  host = load_backend("deferred", {.extra = {{"host_addressable", ""}, {"own_op", "test.affine"}}});
  x = host.upload(Floats{1, 2});
  y = host.zeros(DataType::f32, 2);
  CHECK(host.supports("test.affine", DataType::f32));
  const HostOp op = affine_op();
  CHECK_FALSE(host.supports("test.affine", DataType::f32));
  check_added(invalid_argument, {"test.affine", "both the program and backend deferred"},
              Aggregate{op.name(), {x, y}, {}, {1}, {}, {1}});
  host.executor().run(batch_with(op, {{x.vector(2), y.vector(2)}, {1}, {2}}));
  CHECK(y.to_vector<float>() == Floats{3, 5});
}

TEST_CASE_FIXTURE(Refusals, "a type that the backend does not list for host functions") {
  host = load_backend("deferred", {.extra = {{"host_addressable", ""}, {"without_type", "i8"}}});
  const HostOp op = register_op({"test.any", {reads("x")}}, do_nothing);
  CHECK_FALSE(host.supports("test.any", DataType::i8));
  check_both(unsupported, {"x is i8", "deferred"}, op, {{host.zeros(DataType::i8, 1).vector(1)}});
}

TEST_CASE_FIXTURE(Refusals, "a device refuses by the op's name and its own" * doctest::test_suite("device")) {
  if (backend().name() == "cpu") {
    MESSAGE("skipped: a rehearsal of gpu-check has no device");
    return;
  }
  host = backend();
  x = host.upload(Floats{1, 2});
  y = host.zeros(DataType::f32, 2);
  const HostOp op = affine_op();
  CHECK_FALSE(host.runs_host_ops());
  CHECK_FALSE(host.supports("test.affine", DataType::f32));
  CHECK(host.op_info("test.affine").max_arguments == 2);
  check_both(unsupported, {"test.affine", "backend " + host.name() + " cannot run host functions"}, op,
             {{x.vector(2), y.vector(2)}, {1}, {1}});
}

}  // namespace
}  // namespace sheaf::test
