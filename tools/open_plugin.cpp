#include "open_plugin.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <stdexcept>
#include <string_view>

#include "sheaf/loader.hpp"

namespace sheaf::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "libsheaf_backend_";

std::string backend_name_of(const fs::path& file) {
  const std::string stem = file.stem();
  if (stem.starts_with(prefix) && stem.size() > prefix.size() && file.extension() == ".so") {
    return stem.substr(prefix.size());
  }
  throw std::runtime_error(
      fmt::format("{}: Sheaf loads only files that are named libsheaf_backend_NAME.so; rename it", file.native()));
}

bool is_in_this_process(const fs::path& file) {
  void* const handle = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD);
  return handle != nullptr && dlclose(handle) == 0;
}

/// The loader passes over a defective file for a later one of its name, so this makes sure which it took.
Backend open_file(const fs::path& given) {
  if (!fs::is_regular_file(given)) {
    throw std::runtime_error(fmt::format("{}: {}", given.native(),
                                         fs::exists(given) ? "it is not a regular file" : "there is no such file"));
  }
  const std::string name = backend_name_of(given);
  const fs::path file = fs::canonical(fs::absolute(given).parent_path()) / given.filename();
  const BackendOptions options{.search_path = {file.parent_path()}, .separate = true};
  try {
    Backend backend = load_backend(name, options);
    if (is_in_this_process(file)) return backend;
  } catch (const Error& error) {
    if (is_in_this_process(file) || std::string_view(error.what()).find(file.native()) != std::string_view::npos) throw;
  }
  std::string cause = "the loader passes over it";
  for (const BackendCandidate& candidate : list_backends(name, options).candidates) {
    if (candidate.path == file && !candidate.error.empty()) cause = candidate.error;
  }
  throw std::runtime_error(fmt::format("{}: {}", file.native(), cause));
}

}  // namespace

Backend open_plugin(const std::string& target) {
  if (target.find('/') != std::string::npos || target.ends_with(".so")) return open_file(target);
  // Each would let another backend stand in for one that fails.
  if (const std::string word = boost::trim_copy(target);
      word.empty() || boost::iequals(word, "auto") || target.find(',') != std::string::npos) {
    throw std::runtime_error(fmt::format("'{}' is not one backend; give NAME, NAME:DEVICE or a path", target));
  }
  return load_backend(target, {.separate = true});
}

std::string loaded_plugin_file() {
  std::string file;
  const auto take = [](dl_phdr_info* object, std::size_t, void* found) {
    if (!fs::path(object->dlpi_name).filename().native().starts_with(prefix)) return 0;
    *static_cast<std::string*>(found) = object->dlpi_name;
    return 1;
  };
  dl_iterate_phdr(take, &file);
  return file;
}

}  // namespace sheaf::tools
