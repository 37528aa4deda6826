#include "word2vec/workbench.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <random>

namespace word2vec::test {

Workbench::Workbench() {
  std::string pattern = fs::temp_directory_path() / "sheaf-word2vec-test-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  root_ = pattern;
  fs::create_directory(root_ / "work");
  fs::current_path(root_ / "work");
}

Workbench::~Workbench() {
  std::error_code ignored;
  fs::current_path(previous_, ignored);
  fs::remove_all(root_, ignored);
}

Run Workbench::shell(const std::string& line) const {
  // Found from this program's own place, so that the build tree can be moved.
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path() / "../bin";
  const int status =
      std::system(fmt::format("PATH='{}':$PATH; ({}\n) </dev/null >../out 2>../err", programs.string(), line).c_str());
  REQUIRE(WIFEXITED(status));
  return {WEXITSTATUS(status), load(root_ / "out"), load(root_ / "err")};
}

std::string Workbench::succeed(const std::string& line) const {
  const Run run = shell(line);
  REQUIRE_MESSAGE(run.status == 0, line << "\n" << run.err);
  return run.out;
}

void Workbench::check_failure(const std::string& line, const char* cause, int status) const {
  INFO(line);
  const Run run = shell(line);
  CHECK(run.status == status);
  CHECK(doctest::String(run.err.c_str()) == doctest::Contains(cause));
}

std::string load(const fs::path& path) {
  std::string bytes(fs::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

void store(const fs::path& path, std::string_view bytes) { std::ofstream(path, std::ios::binary) << bytes; }

std::string planted_text(int lines) {
  std::mt19937 random(7);
  std::string text;
  for (int line = 0; line < lines; ++line) {
    const auto topic = random() % planted_classes;
    for (int i = 0; i < 12; ++i) {
      text += static_cast<char>('a' + (random() % 4 == 0 ? random() % planted_classes : topic));
      text += std::to_string(random() % words_per_class);
      text += i == 11 ? '\n' : ' ';
    }
  }
  return text;
}

}  // namespace word2vec::test
