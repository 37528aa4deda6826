#include "support/processes.hpp"

#include <doctest/doctest.h>
#include <fmt/ranges.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/version.hpp>
#include <cstdio>
#include <sstream>
#include <utility>

// Boost.Process is slow to compile, so no other file includes it.
#if BOOST_VERSION >= 108600
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/io.hpp>
namespace process = boost::process::v1;
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/io.hpp>
namespace process = boost::process;
#endif

namespace sheaf::test {
namespace {

/// Found from this program's own place, so that the build tree can be moved.
fs::path programs_folder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "bin"; }

int status_in(int word) { return WIFSIGNALED(word) ? -WTERMSIG(word) : WEXITSTATUS(word); }

}  // namespace

Arguments arguments_in(std::string_view text, const Arguments& more) {
  Arguments arguments;
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) arguments.push_back(word);
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

Run run_program(const fs::path& program, const Arguments& arguments, std::string_view input) {
  const TemporaryFolder streams;
  const std::string in = streams.root / "in";
  const std::string out = streams.root / "out";
  const std::string err = streams.root / "err";
  write_file(in, input);
  process::child child(process::exe = (programs_folder() / program).native(), process::args = arguments,
                       (process::std_in < in), (process::std_out > out), (process::std_err > err));
  child.wait();
  return {.command = fmt::format("{} {}", program.native(), fmt::join(arguments, " ")),
          .status = status_in(child.native_exit_code()),
          .out = read_file(out),
          .err = read_file(err)};
}

Run run_shell(const std::string& line) {
  return run_program("/bin/sh", {"-c", "PATH=$1:$PATH; " + line, "sh", programs_folder()});
}

std::string succeed(const Run& run) {
  REQUIRE_MESSAGE(run.status == 0, run.command << "\n" << run.err);
  return run.out;
}

void check_says(const Run& run, std::string_view message, int status) {
  INFO(run.command);
  CHECK(run.status == status);
  CHECK(doctest::String(run.err.c_str()) == doctest::Contains(std::string(message).c_str()));
}

int ending_of(const std::function<void()>& work) {
  (void)std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    alarm(30);
    try {
      work();
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  REQUIRE(child > 0);
  int word = 0;
  REQUIRE(waitpid(child, &word, 0) == child);
  return status_in(word);
}

}  // namespace sheaf::test
