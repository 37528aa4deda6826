// A caller's options, with the environment's defaults filled in.
#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sheaf/loader.hpp"
#include "trace/trace_file.hpp"

namespace sheaf::loader {

using PluginOptions = std::map<std::string, std::string>;

struct Settings {
  std::vector<std::string> search_path;
  PluginOptions plugin_options;
  BackendNeeds needs;
  bool separate = false;
  bool debug = false;
  std::shared_ptr<detail::TraceFile> trace{};

  template <class... Args>
  void log(fmt::format_string<const Args&...> format, const Args&... args) const {
    // Not fmt::print, which throws if stderr is closed.
    if (debug) (void)std::fprintf(stderr, "sheaf: %s\n", fmt::format(format, args...).c_str());
  }
};

/// Throws `invalid_argument` for a wrong value.
Settings read_settings(const BackendOptions& options);

/// The file that the option or else SHEAF_TRACE names, or null. It is no part of `read_settings`, since listing the
/// backends should replace no trace. Throws `invalid_argument` if the file cannot be written.
std::shared_ptr<detail::TraceFile> open_trace(const BackendOptions& options);

/// The argument if it says anything, else SHEAF_BACKEND, else "auto"; in canonical form.
std::string effective_choice(std::string_view argument);

/// The SHEAF_ variables that the loader does not read itself, as sorted NAME=value entries. A plugin may read any.
std::vector<std::string> plugin_environment();

}  // namespace sheaf::loader
