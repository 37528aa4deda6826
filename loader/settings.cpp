#include "settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>

#include "choice.hpp"
#include "needs.hpp"
#include "support/canonical_word.hpp"
#include "support/fail.hpp"

namespace sheaf::loader {
namespace {

using detail::canonical_word;
using detail::fail;

constexpr const char* choice_variable = "SHEAF_BACKEND";
constexpr const char* path_variable = "SHEAF_BACKEND_PATH";
constexpr const char* log_variable = "SHEAF_LOG";
constexpr const char* trace_variable = "SHEAF_TRACE";

std::string_view or_empty(const char* value) { return value != nullptr ? value : ""; }

bool is_debug(std::string_view level, std::string_view source) {
  const std::string word = canonical_word(level);
  if (!word.empty() && word != "debug" && word != "off") {
    fail(ErrorCode::invalid_argument, "{} is '{}'; use 'debug' or 'off'", source, level);
  }
  return word == "debug";
}

std::vector<std::string> folders_from_environment() {
  // A program with raised privileges must not load code from where its caller says.
  const std::string path(or_empty(secure_getenv(path_variable)));
  std::vector<std::string> folders;
  boost::split(folders, path, [](char letter) { return letter == ':'; });
  return folders;
}

PluginOptions plugin_options_of(const BackendOptions& options) {
  if (options.threads < 0) {
    fail(ErrorCode::invalid_argument, "BackendOptions::threads is {}; use 1 or more, or 0 for the default",
         options.threads);
  }
  PluginOptions for_plugin = options.extra;
  if (options.threads != 0) for_plugin["threads"] = std::to_string(options.threads);
  if (!options.instruction_set.empty()) for_plugin["instruction_set"] = options.instruction_set;
  return for_plugin;
}

}  // namespace

Settings read_settings(const BackendOptions& options) {
  Settings settings{.search_path = options.search_path,
                    .plugin_options = plugin_options_of(options),
                    .needs = options.needs,
                    .separate = options.separate,
                    .debug = options.log.empty() ? is_debug(or_empty(std::getenv(log_variable)), log_variable)
                                                 : is_debug(options.log, "BackendOptions::log")};
  check_spelling(settings.needs);
  if (settings.search_path.empty()) settings.search_path = folders_from_environment();
  std::erase(settings.search_path, "");
  return settings;
}

std::shared_ptr<detail::TraceFile> open_trace(const BackendOptions& options) {
  if (!options.trace.empty()) return std::make_shared<detail::TraceFile>(options.trace, "BackendOptions::trace");
  // A program with raised privileges must not write where its caller says.
  const std::string path(or_empty(secure_getenv(trace_variable)));
  return path.empty() ? nullptr : std::make_shared<detail::TraceFile>(path, trace_variable);
}

std::string effective_choice(std::string_view argument) {
  for (const std::string_view source : {argument, or_empty(std::getenv(choice_variable))}) {
    if (std::string choice = canonical_word(source); !choice.empty()) return choice;
  }
  return std::string(automatic);
}

std::vector<std::string> plugin_environment() {
  std::vector<std::string> entries;
  for (char** next = environ; next != nullptr && *next != nullptr; ++next) {
    const std::string_view entry = *next;
    const std::string_view name = entry.substr(0, entry.find('='));
    const bool loaders_own =
        name == choice_variable || name == path_variable || name == log_variable || name == trace_variable;
    if (name.starts_with("SHEAF_") && !loaders_own) entries.emplace_back(entry);
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

}  // namespace sheaf::loader
