// The CPU backend's options, from variables and from BackendOptions.
#include <sched.h>

#include <cstdlib>

#include "checks.hpp"

namespace sheaf::test {
namespace {

/// Sets a variable that the test runner leaves unset.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) { setenv(name, value.c_str(), 1); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

std::string property_with(const char* variable, const std::string& value, std::string_view key,
                          const BackendOptions& options = {}) {
  const Variable set(variable, value);
  return load_backend("cpu", options).property(key);
}

TEST_CASE("a wrong number of threads is an error that says what is right") {
  for (const std::string value : {"two", "0", "-1", "1.5", "2x", "1 2", "99999999999999999999"}) {
    check_error(ErrorCode::invalid_argument, {"SHEAF_NUM_THREADS", value, "number"},
                [&] { property_with("SHEAF_NUM_THREADS", value, "threads"); });
  }
  check_error(ErrorCode::invalid_argument, {"-3"}, [] { (void)load_backend("cpu", {.threads = -3}); });
}

TEST_CASE("a wrong instruction set is an error that lists the right ones") {
  check_error(ErrorCode::invalid_argument, {"SHEAF_CPU_TARGET", "avx3", "avx512", "avx2", "scalar"},
              [] { property_with("SHEAF_CPU_TARGET", "avx3", "instruction_set"); });
  check_error(ErrorCode::invalid_argument, {"neon", "avx512", "avx2", "scalar"},
              [] { (void)load_backend("cpu,auto", {.instruction_set = "neon"}); });
}

TEST_CASE("the only device is 0") {
  CHECK(load_backend("cpu:0").name() == "cpu");
  CHECK_THROWS_WITH_AS((void)load_backend("cpu:7"), doctest::Contains("7"), Error);
  CHECK_THROWS_WITH_AS((void)load_backend("cpu:7"), doctest::Contains("0"), Error);
}

TEST_CASE("spaces and letter case do not matter") {
  CHECK(property_with("SHEAF_NUM_THREADS", " 1\t", "threads") == "1");
  CHECK(property_with("SHEAF_CPU_TARGET", " Scalar\r\n", "instruction_set") == "scalar");
  CHECK(load_backend(" CPU ", {.instruction_set = " SCALAR "}).property("instruction_set") == "scalar");
  CHECK(load_backend("cpu", {.extra = {{"Threads", "1"}}}).property("threads") == "1");
  CHECK(load_backend("cpu", {.threads = 1, .extra = {{"Threads", "2"}}}).property("threads") == "1");
  check_error(ErrorCode::invalid_argument, {"neon"}, [] {
    (void)load_backend("cpu", {.extra = {{"INSTRUCTION_SET", "neon"}}});
  });
}

TEST_CASE("an empty variable is unset") {
  for (const std::string empty : {"", "  "}) {
    CHECK(property_with("SHEAF_NUM_THREADS", empty, "threads") == backend().property("threads"));
    CHECK(property_with("SHEAF_CPU_TARGET", empty, "instruction_set") == backend().property("instruction_set"));
  }
}

TEST_CASE("an option wins over its variable") {
  CHECK(property_with("SHEAF_NUM_THREADS", "2", "threads", {.threads = 1}) == "1");
  CHECK(property_with("SHEAF_CPU_TARGET", "avx2", "instruction_set", {.instruction_set = "scalar"}) == "scalar");
}

TEST_CASE("capping one backend's instruction set leaves another's alone") {
  const std::string best = backend().property("instruction_set");
  const Backend capped = load_backend("cpu", {.instruction_set = "scalar"});
  CHECK(load_backend("cpu", {.separate = true}).property("instruction_set") == best);
  CHECK(capped.property("instruction_set") == "scalar");
}

TEST_CASE("the default number of threads follows affinity") {
  cpu_set_t allowed;
  REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  CHECK(std::stoi(backend().property("threads")) <= CPU_COUNT(&allowed));

  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  CHECK(load_backend("cpu", {.separate = true}).property("threads") == "1");
  REQUIRE(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
}

}  // namespace
}  // namespace sheaf::test
