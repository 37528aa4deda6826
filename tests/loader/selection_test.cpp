// Which backend a choice gives, what reaches its plugin, and what the user is told.
#include <string>

#include "sandbox.hpp"

namespace sheaf::test {
namespace {

TEST_CASE_FIXTURE(Sandbox, "the automatic choice is the highest priority that opens") {
  add("low", "a_low");
  add("high", "b_high");
  add("no_driver", "c_higher");
  add("throwing", "d_highest");
  for (const char* choice : {"", " ", "auto", " AUTO "}) CHECK(load_backend(choice).name() == "b_high");
  CHECK(load_backend("a_low").property("opens") == "1");
}

TEST_CASE_FIXTURE(Sandbox, "equal priorities go by folder, then by name") {
  add("low", "c", "first");
  add("low", "b", "first");
  add("low", "a", "second");
  set("SHEAF_BACKEND_PATH", "first:second");
  CHECK(load_backend().name() == "b");
}

TEST_CASE_FIXTURE(Sandbox, "a negative priority is chosen only by name") {
  add("manual", "x");
  CHECK_HAS(refusal(ErrorCode::unavailable, "auto"), "chosen only by name");
  CHECK(load_backend("x").property("opens") == "1");
}

TEST_CASE_FIXTURE(Sandbox, "choosing a name loads only that file") {
  const fs::path chosen = add("low", "x");
  const fs::path other = add("high", "y");
  CHECK(load_backend("x,y").name() == "x");
  CHECK(is_loaded(chosen));
  CHECK_FALSE(is_loaded(other));
}

TEST_CASE_FIXTURE(Sandbox, "the argument wins over SHEAF_BACKEND, which wins over priority") {
  add("low", "x");
  add("high", "y");
  set("SHEAF_BACKEND", "x");
  CHECK(load_backend().name() == "x");
  CHECK(load_backend("y").name() == "y");
  CHECK(load_backend("auto").name() == "y");
  set("SHEAF_BACKEND", "");
  CHECK(load_backend().name() == "y");
}

TEST_CASE_FIXTURE(Sandbox, "letter case, spaces and empty entries do not matter") {
  add("low", "Fake");
  for (const char* choice : {"fake:1", "FAKE:1", " Fake : 01 ", "\tfake:1\r\n", ",other, fake:1,"}) {
    const Backend backend = load_backend(choice);
    CHECK(backend.name() == "fake");
    CHECK(backend.property("options") == "device=1;");
  }
}

TEST_CASE_FIXTURE(Sandbox, "a malformed choice is refused before anything is loaded") {
  const fs::path file = add("low", "x");
  for (const char* choice :
       {"x:", "x:-1", "x:one", "x:1.5", "x:1:2", "x:1 2", "x:99999999999", ":1", "auto:1", ",", "x,y:z"}) {
    CHECK_HAS(refusal(ErrorCode::invalid_argument, choice), "use NAME, NAME:DEVICE, auto");
  }
  CHECK_FALSE(is_loaded(file));
}

TEST_CASE_FIXTURE(Sandbox, "a named backend never falls back") {
  add("low", "good");
  const fs::path bad = add("no_driver", "bad");
  const std::string message = refusal(ErrorCode::unavailable, "bad");
  CHECK_HAS(message, "no driver is installed");
  CHECK_HAS(message, bad.native());
  CHECK_HAS(refusal(ErrorCode::unavailable, "good:2"), "only 2 devices");
  CHECK_HAS(refusal(ErrorCode::unavailable, "god"), "god: there is no such backend; the known ones are bad, good");
  CHECK_HAS(refusal(ErrorCode::unavailable, "../plugins/libsheaf_backend_good.so"), "no such backend");
}

TEST_CASE_FIXTURE(Sandbox, "a list takes the first that opens, or gives every cause") {
  add("low", "low");
  add("high", "high");
  add("no_driver", "bad");
  add("throwing", "throws");
  CHECK(load_backend("typo,bad,throws,high:2,low,high").name() == "low");
  CHECK(load_backend("bad,auto").name() == "high");
  const std::string message = refusal(ErrorCode::unavailable, "typo,bad,throws,high:2");
  for (const char* cause : {"typo: there is no such", "no driver", "exception of unknown type", "only 2 devices"}) {
    CHECK_HAS(message, cause);
  }
}

TEST_CASE_FIXTURE(Sandbox, "a lone failure keeps the plugin's code") {
  add("low", "x");
  const BackendOptions options{.extra = {{"fail_with", std::to_string(SHEAF_OUT_OF_MEMORY)}}};
  CHECK_HAS(refusal(ErrorCode::out_of_memory, "x", options), "told to fail");
  CHECK_HAS(refusal(ErrorCode::unavailable, "x,x:1", options), "told to fail");
}

TEST_CASE_FIXTURE(Sandbox, "a wrong value that a plugin finds ends the search") {
  add("throwing", "strict");
  add("low", "good");
  set("SHEAF_FAKE_SETTING", "wrong");
  for (const char* choice : {"auto", "strict", "strict,good"}) {
    CHECK_HAS(refusal(ErrorCode::invalid_argument, choice), "backend strict: SHEAF_FAKE_SETTING is wrong");
  }
  CHECK(load_backend("good").property("opens") == "1");
}

TEST_CASE_FIXTURE(Sandbox, "the plugin gets its options, and none of the loader's") {
  add("low", "x");
  set("SHEAF_NUM_THREADS", "9");  // The plugin's to read.
  CHECK(load_backend("x").property("options") == "device=0;");
  const BackendOptions options{.threads = 3,
                               .instruction_set = "avx2",
                               .search_path = {"plugins"},
                               .log = "off",
                               .extra = {{"threads", "8"}, {"device", "1"}, {"log", "Mine"}},
                               .separate = true};
  CHECK(load_backend("x", options).property("options") == "device=1;instruction_set=avx2;log=Mine;threads=3;");
  CHECK_HAS(load_backend("x:0", options).property("options"), "device=0;");
}

TEST_CASE_FIXTURE(Sandbox, "wrong options are refused with the right values") {
  add("low", "x");
  CHECK_HAS(refusal(ErrorCode::invalid_argument, "x", {.threads = -2}), "threads is -2; use 1 or more");
  CHECK_HAS(refusal(ErrorCode::invalid_argument, "x", {.log = "loud"}), "log is 'loud'; use 'debug' or 'off'");
  set("SHEAF_LOG", "1");
  CHECK_HAS(refusal(ErrorCode::invalid_argument, "x"), "SHEAF_LOG is '1'; use 'debug' or 'off'");
  CHECK(load_backend("x", {.log = " OFF"}).name() == "x");
}

TEST_CASE_FIXTURE(Sandbox, "the automatic choice is the highest priority that has what the program needs") {
  add("high", "device");
  fs::copy_file(CPU_PLUGIN, place("cpu"));
  CHECK(load_backend().name() == "device");
  CHECK(load_backend({}, {.needs = {.host_ops = true}}).name() == "cpu");
  CHECK(list_backends({}, {.needs = {.ops = {"lu"}}}).candidates.front().chosen);
  set("SHEAF_BACKEND", "device");
  CHECK_HAS(refusal(ErrorCode::unsupported, "", {.needs = {.host_ops = true}}),
            "lacks what the program needs: host ops");
}

TEST_CASE_FIXTURE(Sandbox, "the loader prints nothing, unless the log is debug") {
  add("low", "low");
  const fs::path chosen = add("high", "high");
  add("no_driver", "bad");
  write_file(place("empty"), "");
  for (const char* quiet : {static_cast<const char*>(nullptr), "", "off"}) {
    set("SHEAF_LOG", quiet);
    const Run outcome = run_program(LOADER_PROBE);
    CHECK(outcome.out == "high\nshared at exit\n");
    CHECK(outcome.err.empty());
  }
  set("SHEAF_LOG", "Debug");
  const Run outcome = run_program(LOADER_PROBE);
  CHECK(outcome.out == "high\nshared at exit\n");
  CHECK_HAS(outcome.err, "sheaf: searched " + (root / "plugins").native());
  CHECK_HAS(outcome.err, "the file is empty");
  CHECK_HAS(outcome.err, "no driver is installed");
  CHECK_HAS(outcome.err, "sheaf: chose high (" + chosen.native());
  CHECK_HAS(outcome.err, "not tried, as its priority of 0");
  CHECK(run_shell("'" LOADER_PROBE "' 2>/dev/full").status == 0);
}

}  // namespace
}  // namespace sheaf::test
