// Plugins made as outsiders would make them: from HostBackend, from the example, and in C.
#include <complex>
#include <string>
#include <vector>

#include "checks.hpp"

namespace sheaf::test {
namespace {

Backend starter(const std::string& change) { return load_backend("starter", {.extra = {{"change", change}}}); }

template <class Op>
void check_kit_refuses(const Backend& on, ErrorCode code, const Words& words, const Op& op) {
  check_error(code, words, [&] { (void)on.executor().prepare(batch_of(op)); });
}

TEST_CASE("a HostBackend starts with every op and type of the CPU's, and runs programs' ops") {
  const Backend host = starter("");
  for (const SupportedOp& op : load_backend("cpu").ops()) {
    for (const DataType type : op.types) CHECK_MESSAGE(host.supports(op.name, type), op.name, " in ", name_of(type));
  }
  const HostOp add_one =
      register_op({"test.add_one", {writes<float>("x")}}, [](const HostItem& item) { ++item.output<float>(0)[0]; });
  Floats values{1, 2};
  const DataBuffer x = host.wrap(std::span(values));
  Batch batch = batch_of(Scale{x.vector(2), 3});
  batch.add(add_one, {{x.element(1)}});
  batch.add(Scale{x.element(0), x.element(1)});
  host.executor().run(batch);
  CHECK(values == Floats{21, 7});
}

TEST_CASE("a HostBackend has the devices that it says") {
  CHECK(load_backend("starter:1").name() == "starter");
  check_error(ErrorCode::unavailable, {"there is no device 2; they are 0 to 1"},
              [] { (void)load_backend("starter:2"); });
}

TEST_CASE("a kernel replaces one op in one type") {
  const Backend host = starter("replace");
  const DataBuffer singles = host.upload(Floats{1, 1});
  const DataBuffer doubles = host.upload(Doubles{1});
  host.executor().run(
      batch_of(Scale{singles.element(0), 2}, Scale{doubles.element(0), 2}, Fill{singles.element(1), 5}));
  CHECK(singles.to_vector<float>() == Floats{42, 5});
  CHECK(doubles.get<double>(0) == 2);
}

TEST_CASE("a removed op is refused, and can come back in fewer types") {
  const Backend host = starter("remove");
  CHECK_FALSE(host.supports("gemm", DataType::f64));
  CHECK_FALSE(host.supports("aggregate_gemm", DataType::f64));
  CHECK_FALSE(host.runs_host_ops());
  const DataBuffer singles = host.upload(Floats{3});
  const DataBuffer doubles = host.upload(Doubles{3});
  check_kit_refuses(host, ErrorCode::unsupported, {"scale", "f32", "starter"}, Scale{singles.element(0), 2});
  host.executor().run(batch_of(Scale{doubles.element(0), 2}));
  CHECK(doubles.get<double>(0) == 6);
}

TEST_CASE("a plugin that lists an op's first number in further types meets only the items that it can read") {
  const Backend host = starter("list under the first number");
  const DataBuffer z = host.zeros(DataType::complex64, 2);
  const DataBuffer half = host.zeros(DataType::bf16, 2);
  const DataBuffer single = host.zeros(DataType::f32, 1);
  const Gemm plain{z.element(0), z.element(0), z.element(1)};
  const auto met =
      host.executor().submit(batch_of(plain, Gemm{half.element(0), half.element(0), half.element(1)})).report();
  REQUIRE(met.size() == 2);
  for (const ItemFailure& item : met) CHECK(item.detail == 100 * SHEAF_OP_GEMM);

  const Words newer{"gemm", "use a newer plugin"};
  check_kit_refuses(host, ErrorCode::unsupported, newer, Gemm{plain.a.conjugated(), plain.b, plain.c});
  check_kit_refuses(host, ErrorCode::unsupported, newer, Gemm{plain.a, plain.b, plain.c, std::complex<float>(0, 1)});
  check_kit_refuses(host, ErrorCode::unsupported, newer, Gemm{half.element(0), half.element(0), single.element(0)});
  check_kit_refuses(host, ErrorCode::invalid_argument, {"alpha", "f32 or f64"},
                    Gemm{plain.a, plain.b, plain.c, z.element(0)});
}

TEST_CASE("an OwnOp refuses items whose arguments are not its own") {
  using enum ErrorCode;
  const Backend host = starter("add");
  const DataBuffer x = host.zeros(DataType::f32, 1);
  const DataBuffer y = host.zeros(DataType::f32, 1);
  const DataBuffer whole = host.zeros(DataType::i32, 1);
  const std::string op = "starter.strict";
  check_kit_refuses(host, invalid_argument, {"item 0 (starter.strict)", "argument 1 is absent"},
                    Aggregate{op, {x}, {}, {0}});
  check_kit_refuses(host, invalid_argument, {"index arguments is 0; the op takes 1"}, Aggregate{op, {x, y}});
  check_kit_refuses(host, invalid_argument, {"argument 0 is i32 but the last is f32"},
                    Aggregate{op, {whole, y}, {}, {0}});
  check_kit_refuses(host, out_of_range, {"item 0 (starter.strict): the way is negative"},
                    Aggregate{op, {x, y}, {}, {-1}});
  check_kit_refuses(host, invalid_argument, {"item 0 (starter.strict): the way is far off"},
                    Aggregate{op, {x, y}, {}, {-2}});
  host.executor().run(batch_of(Aggregate{"starter.lax", {whole, {}, y}}));
  CHECK(y.get<float>(0) == 42);
}

TEST_CASE("a kernel fails its item by a result or by an exception, and the others run") {
  const Backend host = starter("add");
  const DataBuffer x = host.zeros(DataType::f32, 5);
  Batch batch;
  for (const int way : {3, 2, 1, 0}) batch.add(Aggregate{"starter.strict", {x.element(4), x.element(way)}, {}, {way}});
  const std::vector<ItemFailure> failures = host.executor().submit(batch).report();
  REQUIRE(failures.size() == 3);
  CHECK((failures[0].code == ErrorCode::internal && failures[0].message == "a slip"));
  CHECK((failures[1].code == ErrorCode::invalid_argument && failures[1].message == "asked to"));
  CHECK((failures[2].code == ErrorCode::out_of_range && failures[2].detail == 7));
  CHECK(failures[2].message == "the backend reports bad data, with the detail 7");
  CHECK(failures[2].op == "starter.strict");
  CHECK(x.to_vector<float>() == Floats{42, 0, 0, 0, 0});
}

TEST_CASE("a plugin that describes its ops wrongly does not open") {
  check_error(ErrorCode::internal, {"starter.strict", "two of its ops"}, [] { starter("add twice"); });
  check_error(ErrorCode::internal, {"starter.wide", "at most 64 operands"}, [] { starter("add a wide op"); });
  check_error(ErrorCode::internal, {"starter.untyped", "no types"}, [] { starter("add no types"); });
  check_error(ErrorCode::internal, {"starter.stray", "2 operands", "0b100"}, [] { starter("add a stray write"); });
  check_error(ErrorCode::internal, {"set_kernel was given op 1"}, [] { starter("replace the unknown"); });
  for (const char* name : {"gemm", "echo", "sheaf.echo", "my op.echo"}) {
    check_error(ErrorCode::internal, {name, "is refused"}, [&] {
      (void)load_backend("deferred", {.extra = {{"own_op", name}}});
    });
  }
}

TEST_CASE("the example computes, and its own op is ordered with Sheaf's") {
  const Backend example = load_backend("example");
  const DataBuffer a = example.upload(Doubles{1, 2, 3, 4, 5, 6});
  const DataBuffer c = example.zeros(DataType::f64, 4);
  const DataBuffer high = example.zeros(DataType::f32, 1);
  const DataBuffer total = example.zeros(DataType::f64, 1);
  const Plan plan = example.executor().prepare(
      batch_of(Gemm{a.matrix(2, 3), a.matrix(2, 3).transposed(), c.matrix(2, 2)}, Fill{high.element(0), 50},
               Aggregate{.name = "example.clamp", .arguments = {c}, .real_arguments = {20, high.element(0)}},
               Dot{c.vector(4), a.vector(4), total.element(0)}));
  plan.run();
  CHECK(c.to_vector<double>() == Doubles{20, 32, 32, 50});
  CHECK(total.get<double>(0) == 380);

  const Batch empty_range = batch_of(Aggregate{.name = "example.clamp", .arguments = {c}, .real_arguments = {1, 0}});
  CHECK_THROWS_WITH_AS(example.executor().run(empty_range), doctest::Contains("low must be at most high"), ItemError);
  CHECK(c.get<double>(0) == 20);
}

TEST_CASE("the example lacks what it says that it lacks") {
  const Backend example = load_backend("example");
  const DataBuffer x = example.upload(Floats{1, 2});
  check_kit_refuses(example, ErrorCode::unsupported, {"example", "scale"}, Scale{x.vector(2), 2});
  check_kit_refuses(example, ErrorCode::invalid_argument, {"example.clamp", "real arguments is 0"},
                    Aggregate{"example.clamp", {x}});
  CHECK_FALSE(example.runs_host_ops());
  check_error(ErrorCode::unavailable, {"there is no device 1"}, [] { (void)load_backend("example:1"); });
}

TEST_CASE("the host makes up for every optional function that a plugin in C leaves out") {
  const Backend plain = load_backend("plain_c");
  const DataBuffer x = plain.constants().get(Floats{1, 2, 3}, DataType::f32);
  const DataBuffer y = plain.zeros(DataType::f32, 3);
  y.assign(x);
  const Event event = plain.executor().submit(batch_of(Axpy{x.vector(3), y.vector(3), 2}, Scale{y.element(0), -1}));
  CHECK(event.done());
  CHECK(y.cast(DataType::f64).to_vector<double>() == Doubles{-3, 6, 9});
}

}  // namespace
}  // namespace sheaf::test
