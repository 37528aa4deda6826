#include "sandbox.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

namespace sheaf::test {
namespace {

void assign(const std::string& variable, const char* value) {
  if (value != nullptr) {
    setenv(variable.c_str(), value, 1);
  } else {
    unsetenv(variable.c_str());
  }
}

}  // namespace

// In the build tree, as the system's temporary folder may forbid running code.
Sandbox::Sandbox() : WorkingFolder(LOADER_TEST_FOLDER) {
  fs::create_directory("plugins");
  set("SHEAF_BACKEND", nullptr);
  set("SHEAF_LOG", nullptr);
  set("SHEAF_BACKEND_PATH", (root / "plugins").c_str());
  set("LD_LIBRARY_PATH", installed_folder().parent_path().c_str());
}

Sandbox::~Sandbox() {
  for (const auto& [variable, value] : previous_variables_) assign(variable, value ? value->c_str() : nullptr);
}

void Sandbox::set(const std::string& variable, const char* value) {
  const char* previous = std::getenv(variable.c_str());
  previous_variables_.try_emplace(variable, previous != nullptr ? std::optional<std::string>(previous) : std::nullopt);
  assign(variable, value);
}

fs::path Sandbox::place(const std::string& name, const fs::path& folder) const {
  fs::create_directories(root / folder);
  return root / folder / fmt::format("libsheaf_backend_{}.so", name);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what the sandbox holds.
fs::path Sandbox::add(const std::string& fake, const std::string& name, const fs::path& folder) {
  fs::path path = place(name, folder);
  fs::copy_file(fakes_folder() / fake / "libfake.so", path);
  return path;
}

void Sandbox::install_library(const fs::path& folder) {
  fs::create_directories(root / folder);
  fs::copy_file(installed_folder().parent_path() / SHEAF_SONAME, root / folder / SHEAF_SONAME);
  set("LD_LIBRARY_PATH", (root / folder).c_str());
}

fs::path installed_folder() { return fs::canonical(LOADER_TEST_FOLDER) / "lib" / "sheaf"; }

fs::path fakes_folder() { return fs::path(LOADER_TEST_FOLDER) / "fakes"; }

bool is_loaded(const fs::path& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

std::string refusal(ErrorCode code, std::string_view choice, const BackendOptions& options) {
  try {
    FAIL_CHECK("it opened " << load_backend(choice, options).name());
    return "";
  } catch (const Error& error) {
    CHECK_MESSAGE(error.code() == code, std::string(error.what()));
    return error.what();
  }
}

BackendCandidate listed(const fs::path& path) {
  for (const BackendCandidate& candidate : list_backends().candidates) {
    if (candidate.path == path.native()) return candidate;
  }
  FAIL(path.native() << " is not listed");
  return {};
}

}  // namespace sheaf::test
