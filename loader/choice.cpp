#include "choice.hpp"

#include <boost/algorithm/string/split.hpp>
#include <charconv>

#include "support/canonical_word.hpp"
#include "support/fail.hpp"

namespace sheaf::loader {
namespace {

[[noreturn]] void refuse(std::string_view choice, std::string_view cause) {
  detail::fail(ErrorCode::invalid_argument,
               "the backend choice '{}' is malformed: {}; use NAME, NAME:DEVICE, auto, or a list of those with commas",
               choice, cause);
}

int parse_device(const std::string& text, std::string_view choice) {
  int device = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, device).ptr != end || device < 0) {
    refuse(choice, fmt::format("'{}' is not a device number", text));
  }
  return device;
}

Preference parse_entry(std::string_view entry, std::string_view choice) {
  const std::size_t colon = entry.find(':');
  std::string name = detail::canonical_word(entry.substr(0, colon));
  if (colon == std::string_view::npos) return {.name = std::move(name), .device = std::nullopt};
  if (name.empty() || name == automatic) refuse(choice, "a device number needs a backend's name");
  return {.name = std::move(name), .device = parse_device(detail::canonical_word(entry.substr(colon + 1)), choice)};
}

}  // namespace

std::vector<Preference> parse_choice(const std::string& choice) {
  std::vector<std::string> entries;
  boost::split(entries, choice, [](char letter) { return letter == ','; });
  std::vector<Preference> preferences;
  for (const std::string& entry : entries) {
    Preference preference = parse_entry(entry, choice);
    if (!preference.name.empty()) preferences.push_back(std::move(preference));
  }
  if (preferences.empty()) refuse(choice, "it names nothing");
  return preferences;
}

bool is_choosable(std::string_view name) {
  return !name.empty() && name != automatic && name.find_first_of(",: ") == std::string_view::npos;
}

}  // namespace sheaf::loader
