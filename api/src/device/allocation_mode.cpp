#include "device/allocation_mode.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "support/canonical_word.hpp"
#include "support/fail.hpp"

namespace sheaf {
namespace {

constexpr std::array<std::string_view, 3> mode_names{"pooled", "heap", "direct"};
constexpr std::string_view right_names = "pooled (also spelt javacpp), heap or direct";

AllocationMode parse(std::string_view name, std::string_view source) {
  const std::string word = detail::canonical_word(name);
  if (word == "javacpp") return AllocationMode::pooled;
  const auto* found = std::ranges::find(mode_names, word);
  if (found == mode_names.end()) {
    detail::fail(ErrorCode::invalid_argument, "{} is '{}'; use {}", source, name, right_names);
  }
  return static_cast<AllocationMode>(found - mode_names.begin());
}

}  // namespace

std::string_view name_of(AllocationMode mode) noexcept {
  const auto number = static_cast<std::size_t>(mode);
  return number < mode_names.size() ? mode_names[number] : "unknown";
}

AllocationMode parse_allocation_mode(std::string_view name) { return parse(name, "the allocation mode"); }

AllocationMode detail::allocation_mode_from_environment() {
  constexpr const char* variable = "SHEAF_ALLOC";
  const char* name = std::getenv(variable);
  return name == nullptr || canonical_word(name).empty() ? AllocationMode::pooled : parse(name, variable);
}

AllocationMode detail::checked_mode(AllocationMode mode) {
  if (static_cast<std::size_t>(mode) >= mode_names.size()) {
    fail(ErrorCode::invalid_argument, "{} is not an AllocationMode; use {}", static_cast<int>(mode), right_names);
  }
  return mode;
}

}  // namespace sheaf
