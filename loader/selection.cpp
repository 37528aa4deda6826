#include "selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "choice.hpp"
#include "discovery.hpp"
#include "needs.hpp"
#include "plugin.hpp"
#include "sharing.hpp"
#include "sheaf/error.hpp"
#include "support/fail.hpp"

namespace sheaf::loader {
namespace {

struct Loaded {
  Plugin plugin;
  std::string path;
};

std::string label(const std::string& name, const std::string& path, std::optional<int> device = std::nullopt) {
  return device ? fmt::format("{}:{} ({})", name, *device, path) : fmt::format("{} ({})", name, path);
}

/// One search for a backend. It remembers why each candidate lost.
class Search {
 public:
  Search(BackendListing found, const Settings& settings) : found_(std::move(found)), settings_(settings) {}

  std::optional<Selection> by_name(const Preference& preference) {
    const std::optional<Loaded> loaded = load(preference.name);
    return loaded ? open(*loaded, preference.device) : std::nullopt;
  }

  std::optional<Selection> by_priority() {
    if (found_.candidates.empty()) lose("no file named libsheaf_backend_NAME.so was found");
    std::optional<Selection> selection;
    for (const Loaded& loaded : ranked()) {
      const std::string name = label(loaded.plugin.name, loaded.path);
      const int priority = loaded.plugin.table.priority;
      if (priority < 0) {
        lose(fmt::format("{}: its priority is negative, so it is chosen only by name", name));
      } else if (selection) {
        settings_.log("{}: not tried, as its priority of {} ranks it later", name, priority);
      } else {
        selection = open(loaded, std::nullopt);
      }
    }
    return selection;
  }

  [[noreturn]] void give_up(const std::string& choice) const {
    std::vector<std::string> folders;
    folders.reserve(found_.folders.size());
    for (const BackendFolder& folder : found_.folders) {
      folders.push_back(folder.error.empty() ? folder.path : fmt::format("{} ({})", folder.path, folder.error));
    }
    throw Error(causes_.size() == 1 ? last_code_ : ErrorCode::unavailable,
                fmt::format("no usable backend for the choice '{}':\n  {}\nSearched {}. SHEAF_BACKEND_PATH adds "
                            "folders, and `sheaf backends` lists what they hold.",
                            choice, fmt::join(causes_, "\n  "), fmt::join(folders, ", ")));
  }

 private:
  /// Each name once, in search order.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (const BackendCandidate& candidate : found_.candidates) {
      if (seen.insert(candidate.name).second) names.push_back(candidate.name);
    }
    return names;
  }

  /// Highest priority first, and in search order among equals.
  std::vector<Loaded> ranked() {
    std::vector<Loaded> plugins;
    for (const std::string& name : names()) {
      if (std::optional<Loaded> loaded = load(name)) plugins.push_back(std::move(*loaded));
    }
    std::stable_sort(plugins.begin(), plugins.end(), [](const Loaded& left, const Loaded& right) {
      return left.plugin.table.priority > right.plugin.table.priority;
    });
    return plugins;
  }

  std::optional<Loaded> load(const std::string& name) {
    const BackendCandidate* owner = resolve(found_.candidates, name, settings_);
    if (owner == nullptr) {
      explain_absence(name);
      return std::nullopt;
    }
    try {
      return Loaded{.plugin = load_plugin(name, owner->path), .path = owner->path};
    } catch (const Error& error) {
      lose(fmt::format("{}: {}{}", label(name, owner->path), error.what(), shadow_of(*owner)));
      return std::nullopt;
    }
  }

  [[nodiscard]] std::string shadow_of(const BackendCandidate& owner) const {
    const auto next = std::ranges::find(found_.candidates, owner.path, &BackendCandidate::shadowed_by);
    return next == found_.candidates.end() ? "" : fmt::format(". It shadows {}; remove it to use that", next->path);
  }

  void explain_absence(const std::string& name) {
    const std::vector<std::string> known = names();
    if (known.empty()) {
      lose(fmt::format("{}: there is no such backend, nor any other", name));
    } else if (std::find(known.begin(), known.end(), name) == known.end()) {
      lose(fmt::format("{}: there is no such backend; the known ones are {}", name, fmt::join(known, ", ")));
    }
    for (const BackendCandidate& candidate : found_.candidates) {
      // Not through `lose`, as `resolve` has logged these.
      if (candidate.name == name)
        causes_.push_back(fmt::format("{}: {}", label(name, candidate.path), candidate.error));
    }
  }

  std::optional<Selection> open(const Loaded& loaded, std::optional<int> device) {
    const std::string name = label(loaded.plugin.name, loaded.path, device);
    try {
      Selection selection{.backend = open_or_share(loaded.plugin, device, settings_), .path = loaded.path};
      check_needs(selection.backend, settings_.needs);
      settings_.log("chose {}", name);
      return selection;
    } catch (const Error& error) {
      lose(fmt::format("{}: {}", name, error.what()));
      last_code_ = error.code();
      // Running on the next backend would hide the user's mistake.
      if (error.code() == ErrorCode::invalid_argument) {
        detail::fail(error.code(), "backend {}: {}", loaded.plugin.name, error.what());
      }
      return std::nullopt;
    }
  }

  void lose(std::string cause) {
    settings_.log("{}", cause);
    causes_.push_back(std::move(cause));
  }

  BackendListing found_;
  const Settings& settings_;
  std::vector<std::string> causes_;
  ErrorCode last_code_ = ErrorCode::unavailable;
};

}  // namespace

Selection select_backend(const std::string& choice, BackendListing found, const Settings& settings) {
  settings.log("the choice is '{}'", choice);
  Search search(std::move(found), settings);
  for (const Preference& preference : parse_choice(choice)) {
    std::optional<Selection> selection =
        preference.name == automatic ? search.by_priority() : search.by_name(preference);
    if (selection) return std::move(*selection);
  }
  search.give_up(choice);
}

}  // namespace sheaf::loader

sheaf::Backend sheaf::load_backend(std::string_view choice, const BackendOptions& options) {
  loader::Settings settings = loader::read_settings(options);
  settings.trace = loader::open_trace(options);
  return loader::select_backend(loader::effective_choice(choice), loader::discover(settings), settings).backend;
}
