// What the example programs print, and the matrices to run them on.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <string>

#include "support/processes.hpp"

/// A run whose standard output has lines of the form "key: value".
struct Report : sheaf::test::Run {
  std::string operator[](const std::string& key) const {
    const std::size_t line = out.find("\n" + key + ": ");
    REQUIRE_MESSAGE(line != std::string::npos, key << " is missing from:\n" << out << err);
    const std::size_t start = line + key.size() + 3;
    return out.substr(start, out.find('\n', start) - start);
  }
};

/// The folder of real matrices, with a slash at its end. Without one it is empty, and the test is marked as skipped.
inline std::string real_matrices() {
  const char* data = std::getenv("SHEAF_TEST_DATA");
  if (data != nullptr && *data != '\0') return std::string(data) + "/mtx/";
  MESSAGE("skipped: SHEAF_TEST_DATA does not name a folder of real files");
  return "";
}
