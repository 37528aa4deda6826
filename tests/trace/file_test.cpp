// Naming a trace's file, sharing it, and what is left of it when things go wrong.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <set>
#include <thread>

#include "traced.hpp"

namespace sheaf::test {
namespace {

struct TraceVariable : Traced {
  TraceVariable() { setenv("SHEAF_TRACE", path, 1); }
  TraceVariable(const TraceVariable&) = delete;
  TraceVariable& operator=(const TraceVariable&) = delete;
  ~TraceVariable() { unsetenv("SHEAF_TRACE"); }
};

TEST_CASE_FIXTURE(TraceVariable, "the variable names the file, unless the option does") {
  (void)list_backends();
  run_items(load_backend({}, {.trace = "other.json"}), 1);
  CHECK(names() == Words{"other.json"});
  run_items(load_backend(), 2);
  setenv("SHEAF_TRACE", "", 1);
  run_items(load_backend(), 3);
  CHECK(run_sizes() == Doubles{2});
}

TEST_CASE_FIXTURE(Traced, "requests share a backend only if they name the same file") {
  const Backend traced = load_backend({}, {.trace = path});
  CHECK(traced == load_backend({}, {.trace = root / path}));
  CHECK(traced != load_backend({}, {.trace = "other.json"}));
  CHECK(traced != load_backend());
}

TEST_CASE_FIXTURE(TraceVariable, "a path that cannot be written is an error at load") {
  REQUIRE(mkfifo("pipe", S_IRWXU) == 0);
  const auto check_refused = [](const std::string& bad, const std::string& cause) {
    check_error(ErrorCode::invalid_argument, {"BackendOptions::trace", bad, cause},
                [&] { (void)load_backend({}, {.trace = bad}); });
    setenv("SHEAF_TRACE", bad.c_str(), 1);
    check_error(ErrorCode::invalid_argument, {"SHEAF_TRACE", bad, cause}, [] { (void)load_backend(); });
  };
  check_refused("missing/trace.json", "No such file or directory");
  check_refused(root, "Is a directory");
  check_refused("pipe", "not a regular file");
}

TEST_CASE_FIXTURE(Traced, "a program replaces an old file, and then adds to it, also after its backend has closed") {
  write_file(path, std::string(10'000, 'x'));
  const auto load_and_run = [](int items) {
    const Backend own = load();
    const Doubles before = run_sizes();
    run_items(own, items);
    return before;
  };
  CHECK(load_and_run(1).empty());
  CHECK(load_and_run(2) == Doubles{1});
  CHECK(run_sizes() == Doubles{1, 2});
}

TEST_CASE_FIXTURE(Traced, "a file that is emptied while it is open begins again") {
  const Backend own = load();
  run_items(own, 1);
  fs::resize_file(path, 0);
  run_items(own, 2);
  CHECK(run_sizes() == Doubles{2});
}

TEST_CASE_FIXTURE(Traced, "backends and threads can write one file at once" * doctest::test_suite("threads")) {
  const Backend shared = load();
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (const bool has_own : {true, true, false, false}) {
    threads.emplace_back([&, has_own] {
      const Backend used = has_own ? load() : shared;
      for (int run = 0; run < 100; ++run) run_items(used, 1);
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::map<std::int64_t, int> runs_by_track;
  for (const Span& run : spans("run")) ++runs_by_track[run.thread];
  std::multiset<int> counts;
  for (const auto& [track, count] : runs_by_track) counts.insert(count);
  CHECK(counts == std::multiset{100, 100, 200});
  CHECK(spans("plan").size() == 4 * 400);
}

// The next case runs this one as another program.
TEST_CASE("a program of 7 items" * doctest::skip()) { CHECK_NOTHROW(Traced::run_items(load_backend(), 7)); }

TEST_CASE_FIXTURE(TraceVariable, "another program adds to a trace that is open, and replaces one that is not") {
  const auto run_another = [] {
    succeed(run_program(fs::read_symlink("/proc/self/exe"), {"--no-skip", "--test-case=a program of 7 items"}));
  };
  {
    const Backend own = load();
    run_items(own, 1);
    run_another();
    run_items(own, 2);
  }
  REQUIRE(run_sizes() == Doubles{1, 7, 2});
  CHECK(spans("run")[0].process == getpid());
  CHECK(spans("run")[1].process != getpid());
  run_another();
  CHECK(run_sizes() == Doubles{7});
}

TEST_SUITE_BEGIN("forks");

TEST_CASE_FIXTURE(Traced, "the trace of a program that is killed is whole") {
  CHECK(ending_of([] {
          const Backend own = load();
          run_items(own, 1);
          run_items(own, 2);
          (void)std::raise(SIGKILL);
        }) == -SIGKILL);
  CHECK(run_sizes() == Doubles{1, 2});
}

TEST_CASE_FIXTURE(Traced, "a forked child traces only the backends that it opens") {
  const Backend inherited = load();
  run_items(inherited, 1);
  CHECK(ending_of([&] {
          run_items(inherited, 2);
          run_items(load(), 3);
        }) == 0);
  run_items(inherited, 4);
  CHECK(run_sizes() == Doubles{1, 3, 4});
}

TEST_CASE_FIXTURE(Traced, "a file that can grow no more stays whole, and the work goes on") {
  CHECK(ending_of([] {
          const rlimit size{5000, 5000};
          (void)std::signal(SIGXFSZ, SIG_IGN);
          setrlimit(RLIMIT_FSIZE, &size);
          const Backend own = load();
          for (int run = 0; run < 100; ++run) run_items(own, 1);
        }) == 0);
  CHECK(!run_sizes().empty());
  CHECK(run_sizes().size() < 100);
}

TEST_SUITE_END;

}  // namespace
}  // namespace sheaf::test
