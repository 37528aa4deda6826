#include "discovery.hpp"

#include <algorithm>
#include <boost/dll/runtime_symbol_info.hpp>
#include <filesystem>
#include <set>
#include <system_error>
#include <tuple>

#include "choice.hpp"
#include "plugin_file.hpp"
#include "support/canonical_word.hpp"

namespace sheaf::loader {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_prefix = "libsheaf_backend_";
constexpr std::string_view file_suffix = ".so";

/// Empty if libsheaf.so cannot be located.
fs::path find_installed_folder() {
  std::error_code error;
  const fs::path library = fs::canonical(boost::dll::this_line_location(error), error);
  return error ? fs::path() : library.parent_path() / "sheaf";
}

const fs::path& installed_folder() {
  static const auto* const folder = new fs::path(find_installed_folder());  // Outlives every global's destructor.
  return *folder;
}

// The dynamic linker may know libsheaf.so by a relative path, so resolve it before the program can change folder.
[[gnu::constructor]] void remember_installed_folder() { installed_folder(); }

/// Absolute, and each real folder once.
std::vector<fs::path> search_order(const Settings& settings) {
  std::vector<fs::path> wanted(settings.search_path.begin(), settings.search_path.end());
  if (!installed_folder().empty()) wanted.push_back(installed_folder());
  std::vector<fs::path> order;
  std::set<fs::path> seen;
  for (const fs::path& folder : wanted) {
    std::error_code error;
    fs::path real = fs::canonical(folder, error);
    if (error) real = folder;  // Reading it will report the cause.
    if (seen.insert(real).second) order.push_back(real);
  }
  return order;
}

std::vector<BackendCandidate> candidates_in(const fs::path& folder, std::error_code& error) {
  std::vector<BackendCandidate> candidates;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string file = entry->path().filename();
    if (!file.starts_with(file_prefix) || !file.ends_with(file_suffix)) continue;
    BackendCandidate& candidate = candidates.emplace_back();
    candidate.path = entry->path();
    candidate.name =
        detail::canonical_word(file.substr(file_prefix.size(), file.size() - file_prefix.size() - file_suffix.size()));
  }
  std::sort(candidates.begin(), candidates.end(), [](const BackendCandidate& left, const BackendCandidate& right) {
    return std::tie(left.name, left.path) < std::tie(right.name, right.path);
  });
  return candidates;
}

}  // namespace

BackendListing discover(const Settings& settings) {
  BackendListing found;
  for (const fs::path& folder : search_order(settings)) {
    std::error_code error;
    const std::vector<BackendCandidate> candidates = candidates_in(folder, error);
    found.candidates.insert(found.candidates.end(), candidates.begin(), candidates.end());
    found.folders.push_back({.path = folder, .error = error ? error.message() : ""});
    settings.log("searched {}: {}", folder.native(),
                 error ? error.message() : fmt::format("{} found", candidates.size()));
  }
  return found;
}

BackendCandidate* resolve(std::vector<BackendCandidate>& candidates, const std::string& name,
                          const Settings& settings) {
  BackendCandidate* owner = nullptr;
  for (BackendCandidate& candidate : candidates) {
    if (candidate.name != name) continue;
    if (owner != nullptr) {
      candidate.shadowed_by = owner->path;
      candidate.error = "shadowed by " + owner->path;
    } else if (!is_choosable(name)) {
      candidate.error = "a backend's name cannot be empty or 'auto', or hold a space, comma or colon; rename the file";
    } else {
      candidate.error = file_defect(candidate.path);
    }
    if (candidate.error.empty()) {
      owner = &candidate;
    } else {
      settings.log("skipped {}: {}", candidate.path, candidate.error);
    }
  }
  return owner;
}

}  // namespace sheaf::loader
