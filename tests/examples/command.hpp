// Runs one of the programs, and reads its report.
#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <string>

struct Report {
  int status = 0;
  std::string text;  ///< Standard output and standard error.

  std::string operator[](const std::string& key) const {
    const std::size_t line = text.find("\n" + key + ": ");
    REQUIRE_MESSAGE(line != std::string::npos, key << " is missing from:\n" << text);
    const std::size_t start = line + key.size() + 3;
    return text.substr(start, text.find('\n', start) - start);
  }
};

/// `arguments` are words for the shell.
inline Report run_command(const std::string& program, const std::string& arguments) {
  std::FILE* pipe = popen(fmt::format("exec 2>&1; '{}' {}", program, arguments).c_str(), "r");
  REQUIRE(pipe != nullptr);
  Report report;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) report.text += static_cast<char>(letter);
  const int status = pclose(pipe);
  REQUIRE(WIFEXITED(status));
  report.status = WEXITSTATUS(status);
  return report;
}

/// The folder of real matrices, with a slash at its end. Without one it is empty, and the test is marked as skipped.
inline std::string real_matrices() {
  const char* data = std::getenv("SHEAF_TEST_DATA");
  if (data != nullptr && *data != '\0') return std::string(data) + "/mtx/";
  MESSAGE("skipped: SHEAF_TEST_DATA does not name a folder of real files");
  return "";
}
