#include "process.hpp"

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <system_error>

namespace sheaf::bench {
namespace {

[[noreturn]] void fail(const char* call) { throw std::system_error(errno, std::generic_category(), call); }

void flush_output() {
  if (std::fflush(stdout) != 0) fail("writing the output");
}

int exit_code_of(const std::function<void()>& body) {
  try {
    body();
    flush_output();
    return 0;
  } catch (const std::exception& error) {
    print_error(error.what());
    return 1;
  }
}

}  // namespace

void print_error(const char* message) noexcept {
  std::cerr << program_invocation_short_name << ": " << message << '\n';
}

bool run_in_child(const std::function<void()>& body) {
  flush_output();
  const pid_t child = fork();
  if (child < 0) fail("fork");
  if (child == 0) _exit(exit_code_of(body));
  int status = 0;
  if (waitpid(child, &status, 0) < 0) fail("waitpid");
  if (WIFSIGNALED(status)) print_error(sigdescr_np(WTERMSIG(status)));
  return status == 0;
}

void restart_with_defaults(const std::map<std::string, std::string>& variables, char** argv) {
  bool changed = false;
  // NOLINTBEGIN(concurrency-mt-unsafe): nothing else reads the environment meanwhile
  for (const auto& [name, value] : variables) {
    if (std::getenv(name.c_str()) != nullptr) continue;
    if (setenv(name.c_str(), value.c_str(), 0) != 0) fail("setenv");
    changed = true;
  }
  // NOLINTEND(concurrency-mt-unsafe)
  if (!changed) return;
  execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), argv);
  fail("execv");
}

std::string proc_field(const std::string& path, const std::string& key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return line.substr(line.find_first_not_of(" \t:", key.size()));
  }
  throw std::runtime_error(path + " has no field '" + key + "'");
}

double status_bytes(const std::string& key) { return 1024 * std::stod(proc_field("/proc/self/status", key)); }

void forget_peak() { std::ofstream("/proc/self/clear_refs") << 5; }

double resident_bytes() {
  malloc_trim(0);
  return status_bytes("VmRSS");
}

double peak_growth(const std::function<void()>& body) {
  const double before = resident_bytes();
  forget_peak();
  body();
  return status_bytes("VmHWM") - before;
}

std::shared_ptr<void> map_pages(std::size_t bytes, int sharing) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) fail("mmap");
  return {start, [bytes](void* pages) { munmap(pages, bytes); }};
}

std::shared_ptr<void> map_huge_pages(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const std::size_t whole = (bytes + huge_page - 1) / huge_page * huge_page;
  std::size_t space = whole + huge_page;
  std::shared_ptr<void> pages = map_pages(space);
  void* start = pages.get();
  std::align(huge_page, whole, start, space);
  madvise(start, whole, MADV_HUGEPAGE);
  return {std::move(pages), start};
}

}  // namespace sheaf::bench
