// What a backend says about itself.
#include <algorithm>
#include <cstdlib>

#include "checks.hpp"

namespace sheaf::test {
namespace {

TEST_CASE("the suite runs on the backend that SHEAF_BACKEND names" * doctest::skip(!std::getenv("SHEAF_BACKEND"))) {
  CHECK(std::string(std::getenv("SHEAF_BACKEND")).find(backend().name()) != std::string::npos);
}

TEST_CASE("the suite runs on the instruction set that SHEAF_CPU_TARGET names" *
          doctest::skip(!std::getenv("SHEAF_CPU_TARGET"))) {
  CHECK(backend().property("instruction_set") == std::string(std::getenv("SHEAF_CPU_TARGET")));
}

TEST_CASE("a backend lists all six ops in f32 and f64") {
  const std::vector<SupportedOp> ops = backend().ops();
  for (const std::string name : {"gemm", "dot", "axpy", "scale", "fill", "copy"}) {
    CAPTURE(name);
    const auto listed = std::ranges::find(ops, name, &SupportedOp::name);
    REQUIRE(listed != ops.end());
    for (const DataType type : real_types) {
      CHECK(std::ranges::count(listed->types, type) == 1);
      CHECK(backend().supports(name, type));
    }
  }
  CHECK_FALSE(backend().supports("gem", DataType::f32));
  CHECK_FALSE(backend().supports("gemm", static_cast<DataType>(200)));
}

TEST_CASE("op_info describes an op, and lists the known ones for a wrong name") {
  const OpInfo gemm = backend().op_info("gemm");
  CHECK(gemm.number == SHEAF_OP_GEMM);
  CHECK(gemm.max_arguments == 3);
  CHECK(gemm.max_real_arguments == 2);
  CHECK(gemm.operands == std::vector<std::string>{"a", "b", "c"});
  CHECK(gemm.reals == std::vector<std::string>{"alpha", "beta"});
  CHECK(op_info("embedding_bag").integers == std::vector<std::string>{"mode", "padded", "padding_index"});
  check_error(ErrorCode::invalid_argument, {"gem", "gemm", "axpy"}, [] { (void)op_info("gem"); });
}

TEST_CASE("a backend names its device, and gives nothing for a property that it lacks") {
  CHECK_FALSE(backend().property("device").empty());
  CHECK(backend().properties().at("device") == backend().property("device"));
  CHECK(backend().property("colour").empty());
}

}  // namespace
}  // namespace sheaf::test
