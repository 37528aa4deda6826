// What a plugin lists and throws reaches the user.
#include <algorithm>

#include "deferred_fixture.hpp"

namespace sheaf::test {
namespace {

struct Thrown {
  std::string kind;
  ErrorCode code;
  std::string words;
};

TEST_CASE_FIXTURE(Deferred, "any exception of a plugin becomes an Error, and the backend goes on") {
  for (const Thrown& thrown :
       {Thrown{"error", ErrorCode::out_of_range, "a plugin error, on request"},
        Thrown{"long", ErrorCode::out_of_range, "long"}, Thrown{"bad_alloc", ErrorCode::out_of_memory, "memory"},
        Thrown{"std", ErrorCode::internal, "a standard exception, on request"},
        Thrown{"int", ErrorCode::internal, "unknown"}}) {
    for (const std::string call : {"compile", "run", "read"}) {
      INFO(thrown.kind, " in ", call);
      open({{"throw_in", call}, {"throw_kind", thrown.kind}});
      check_error(thrown.code, {thrown.words}, [&] {
        if (call == "read") (void)x.get<float>(0);
        device.executor().run(doubling());
      });
      CHECK(probe.plans == 0);
      device.executor().run(doubling());
      CHECK(x.to_vector<float>() == Floats(5, 2));
    }
  }
}

TEST_CASE_FIXTURE(Deferred, "a failure while opening, allocating or uploading leaks nothing") {
  for (const std::string call : {"open", "allocate", "write"}) {
    CAPTURE(call);
    check_error(ErrorCode::internal, {"a standard exception"}, [&] {
      open({{"throw_in", call}, {"throw_kind", "std"}});
    });
    CHECK(probe.buffers == 0);
    device = {};
    CHECK(probe.backends == 0);
  }
}

TEST_CASE_FIXTURE(Deferred, "a run that fails to start leaves earlier and later work alone") {
  open({{"throw_in", "run"}, {"throw_kind", "std"}});
  const Plan plan = device.executor().prepare(doubling());
  CHECK_THROWS_AS(plan.submit(), Error);
  CHECK_NOTHROW(device.executor().wait());
  plan.run();
  CHECK(x.to_vector<float>() == Floats(5, 2));
}

TEST_CASE_FIXTURE(Deferred, "a wait that fails throws, and the backend still closes") {
  open({{"throw_in", "wait"}, {"throw_kind", "lost"}});
  SUBCASE("on an event") {
    check_error(ErrorCode::device_lost, {"the device is gone"}, [&] { submit().wait(); });
  }
  SUBCASE("on the executor") {
    submit();
    check_error(ErrorCode::device_lost, {"the device is gone"}, [&] { device.executor().wait(); });
  }
  SUBCASE("but not from a destructor") { submit(); }
  x = {};
  device = {};
  CHECK(probe.backends == 0);
}

TEST_CASE_FIXTURE(Deferred, "an op that the backend lacks is refused by name") {
  open({{"without_op", std::to_string(SHEAF_OP_NORM2)}});
  CHECK_FALSE(device.supports("norm2", DataType::f32));
  CHECK(std::ranges::count(device.ops(), "norm2", &SupportedOp::name) == 0);
  Batch batch = doubling();
  batch.add(Norm2{x.vector(2), x.element(4)});
  check_error(ErrorCode::unsupported, {"item 5", "norm2", "deferred"}, [&] { device.executor().run(batch); });
  CHECK(x.to_vector<float>() == Floats(5, 1));
}

TEST_CASE_FIXTURE(Deferred, "a type that the backend lacks is refused by name") {
  open({{"without_type", "f64"}});
  CHECK(device.supports("fill", DataType::f32));
  CHECK_FALSE(device.supports("fill", DataType::f64));
  Batch batch = doubling();
  batch.add(Fill{device.zeros(DataType::f64, 1).element(0)});
  check_error(ErrorCode::unsupported, {"item 5", "fill", "f64", "deferred"}, [&] { device.executor().run(batch); });
  CHECK(x.to_vector<float>() == Floats(5, 1));
}

TEST_CASE_FIXTURE(Deferred, "a plugin's own op is known by name, on that backend only") {
  open({{"own_op", "deferred.negate"}});
  CHECK(device.supports("deferred.negate", DataType::i32));
  CHECK_FALSE(device.supports("deferred.negate", DataType::f64));
  CHECK(std::ranges::count(device.ops(), "deferred.negate", &SupportedOp::name) == 1);

  const OpInfo info = device.op_info("deferred.negate");
  CHECK(info.name == "deferred.negate");
  CHECK(std::vector{info.number, info.max_arguments, info.max_shapes, info.max_index_arguments, info.max_int_arrays,
                    info.max_int_array_size, info.max_real_arguments} == std::vector{-1, 2, 3, 4, 5, 6, 7});
  CHECK_THROWS_AS((void)op_info("deferred.negate"), Error);
  open();
  CHECK_THROWS_AS((void)device.op_info("deferred.negate"), Error);
}

TEST_CASE_FIXTURE(Deferred, "a backend with a negative priority is chosen only by name") {
  open();
  CHECK(device.name() == "deferred");
  CHECK_FALSE(device.host_addressable());
  CHECK(load_backend("auto").name() != "deferred");
}

}  // namespace
}  // namespace sheaf::test
