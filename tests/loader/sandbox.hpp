// The fixture of the loader's tests.
#pragma once

#include <doctest/doctest.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sheaf/error.hpp"
#include "sheaf/loader.hpp"
#include "support/processes.hpp"

namespace sheaf::test {

/// Checks that `text` holds `part`, and shows both if it does not.
#define CHECK_HAS(text, part) \
  CHECK(doctest::String(std::string(text).c_str()) == doctest::Contains(std::string(part).c_str()))

/// An empty working folder, and an environment whose only SHEAF_ variable puts `plugins` on the search path. A fake
/// that is copied here is a new file, so its counters start at zero. The destructor puts everything back.
class Sandbox : public WorkingFolder {
 public:
  Sandbox();
  ~Sandbox();

  /// Null unsets the variable.
  void set(const std::string& variable, const char* value);

  /// The path that backend `name` has in `folder`, which this creates.
  [[nodiscard]] fs::path place(const std::string& name, const fs::path& folder = "plugins") const;

  /// Copies a fake from CMakeLists.txt to that place.
  fs::path add(const std::string& fake, const std::string& name, const fs::path& folder = "plugins");

  /// Copies libsheaf.so into `folder`, and makes the programs that a test starts use that copy.
  void install_library(const fs::path& folder);

 private:
  std::map<std::string, std::optional<std::string>> previous_variables_;
};

/// The folder `sheaf` beside the libsheaf.so that the tests run on. It is empty.
fs::path installed_folder();

fs::path fakes_folder();

/// True if the file's code is in this process.
bool is_loaded(const fs::path& path);

/// The message that load_backend throws, which must come with this code.
std::string refusal(ErrorCode code, std::string_view choice, const BackendOptions& options = {});

/// The candidate that list_backends gives for this file.
BackendCandidate listed(const fs::path& path);

}  // namespace sheaf::test
