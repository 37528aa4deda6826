// Choosing among backends by what a program needs.
#include "checks.hpp"

namespace sheaf::test {
namespace {

std::string chosen_for(const BackendNeeds& needs, const std::map<std::string, std::string>& options = {}) {
  return load_backend("deferred,cpu", {.extra = options, .needs = needs}).name();
}

TEST_CASE("a list gives the first backend that has what the program needs") {
  using enum DataType;
  const std::string lu = std::to_string(SHEAF_OP_LU);
  CHECK(chosen_for({.ops = {"gemm", "lu"}, .types = {f32, f64}}) == "deferred");
  CHECK(chosen_for({.host_memory = true}) == "cpu");
  CHECK(chosen_for({.host_memory = true}, {{"host_addressable", ""}}) == "deferred");
  CHECK(chosen_for({.host_ops = true}) == "cpu");
  CHECK(chosen_for({.ops = {"gemm", "lu"}}, {{"without_op", lu}}) == "cpu");
  CHECK(chosen_for({.ops = {"gemm"}, .types = {f32}}, {{"without_type", "f64"}}) == "deferred");
  CHECK(chosen_for({.ops = {"gemm"}, .types = {f32, f64}}, {{"without_type", "f64"}}) == "cpu");
  CHECK(chosen_for({.types = {f64}}, {{"without_type", "f64"}}) == "cpu");
  CHECK(chosen_for({.ops = {"acme.own"}}, {{"own_op", "acme.own"}}) == "deferred");

  const HostOp op = register_op({.name = "test.needed", .operands = {writes<float>("x")}}, [](const HostItem&) {});
  CHECK(chosen_for({.ops = {"test.needed"}}) == "cpu");
}

TEST_CASE("needs do not make two requests different") {
  CHECK(load_backend("cpu", {.needs = {.host_memory = true}}) == load_backend("cpu"));
}

TEST_CASE("needs that no backend meets are named, and so is a misspelt op") {
  check_error(ErrorCode::unsupported, {"deferred", "host memory, host ops, gemm in i8"}, [] {
    (void)load_backend("deferred",
                       {.needs = {.host_memory = true, .host_ops = true, .ops = {"gemm"}, .types = {DataType::i8}}});
  });
  check_error(ErrorCode::unavailable, {"deferred", "cpu", "acme.absent"}, [] { chosen_for({.ops = {"acme.absent"}}); });
  check_error(ErrorCode::invalid_argument, {"gemn", "gemm"}, [] { chosen_for({.ops = {"gemn"}}); });
}

TEST_CASE("a refusal names the need that avoids it") {
  const Backend device = load_backend("deferred", {.extra = {{"without_op", std::to_string(SHEAF_OP_SCALE)}}});
  const DataBuffer x = device.zeros(DataType::f32, 1);
  const HostOp op = register_op({.name = "test.refused", .operands = {writes<float>("x")}}, [](const HostItem&) {});
  Batch own;
  own.add(op, {.operands = {x.vector(1)}});
  Floats host(1);
  check_error(ErrorCode::unsupported, {".needs = {.host_memory = true}"}, [&] { (void)device.wrap(host); });
  check_error(ErrorCode::unsupported, {".needs = {.host_ops = true}"}, [&] { device.executor().run(own); });
  check_error(ErrorCode::unsupported, {R"(.needs = {.ops = {"scale"}})"}, [&] {
    device.executor().run(batch_of(Scale{x.vector(1), 2}));
  });
}

TEST_CASE("an operand of a type that the op lacks is not told to match the others") {
  const Backend cpu = load_backend("cpu");
  const DataBuffer c = cpu.zeros(DataType::f32, 1);
  for (const DataType type : {DataType::i8, DataType::f8_e5m2}) {
    const DataBuffer a = cpu.zeros(type, 1);
    check_error(ErrorCode::unsupported, {std::string(name_of(type)), "only in f16, bf16, f32, f64", "cast"}, [&] {
      cpu.executor().run(batch_of(Gemm{a.matrix(1, 1), a.matrix(1, 1), c.matrix(1, 1)}));
    });
  }
}

TEST_CASE("a buffer of another backend is refused with what tells the two apart") {
  const Backend cpu = load_backend("cpu");
  const auto check_foreign = [&](const Backend& owner, const Words& words) {
    const DataBuffer x = owner.zeros(DataType::f32, 1);
    check_error(ErrorCode::invalid_argument, words, [&] { cpu.executor().run(batch_of(Scale{x.vector(1), 2})); });
  };
  check_foreign(load_backend("deferred"), {"deferred, not cpu", "assign"});
  check_foreign(load_backend("cpu", {.threads = 1}), {"different options", "threads=1"});
  check_foreign(load_backend("cpu", {.separate = true}), {".separate"});
}

}  // namespace
}  // namespace sheaf::test
