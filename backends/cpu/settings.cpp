#include "settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cstdlib>
#include <string>

#include "cpu_quota.hpp"
#include "threads.hpp"

namespace sheaf::cpu {
namespace {

constexpr std::array<std::string_view, 3> instruction_set_names{"scalar", "avx2", "avx512"};
constexpr int max_threads = 65536;

/// An option, whose key may be in any letter case, or else the environment variable that is its default.
class Setting {
 public:
  Setting(const plugin::KeyValues& options, const char* key, const char* variable) {
    const auto matches = [&](const auto& each) { return boost::iequals(each.first, key, std::locale::classic()); };
    const auto option = options.contains(key) ? options.find(key) : std::ranges::find_if(options, matches);
    const char* from_environment = std::getenv(variable);
    if (option != options.end()) {
      source_ = fmt::format("the option {}", key);
      given_ = option->second;
    } else if (from_environment != nullptr) {
      source_ = variable;
      given_ = from_environment;
    }
  }

  /// In lower case, without spaces round it. Empty if unset.
  [[nodiscard]] std::string value() const {
    return boost::to_lower_copy(boost::trim_copy(given_), std::locale::classic());
  }

  [[noreturn]] void refuse(std::string_view right_values) const {
    throw plugin::Error(ErrorCode::invalid_argument, fmt::format("{} is '{}'; use {}", source_, given_, right_values));
  }

 private:
  std::string source_;
  std::string given_;
};

int choose_threads(const Setting& setting) {
  const std::string text = setting.value();
  if (text.empty()) return std::min(Threads::available(), cpu_quota("/").value_or(max_threads));
  int threads = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), threads);
  if (error != std::errc() || end != text.data() + text.size() || threads < 1 || threads > max_threads) {
    setting.refuse(fmt::format("a whole number from 1 to {}", max_threads));
  }
  return threads;
}

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
#ifndef SHEAF_CPU_NO_AVX512
    const bool avx512 =
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    if (avx512) return InstructionSet::avx512;
#endif
    return InstructionSet::avx2;
  }
#endif
  return InstructionSet::scalar;
}

InstructionSet choose_instruction_set(const Setting& setting) {
  const std::string text = setting.value();
  if (text.empty()) return best_instruction_set();
  const auto* cap = std::ranges::find(instruction_set_names, text);
  if (cap == instruction_set_names.end()) setting.refuse("avx512, avx2 or scalar");
  return std::min(best_instruction_set(), static_cast<InstructionSet>(cap - instruction_set_names.begin()));
}

}  // namespace

std::string_view name_of(InstructionSet set) { return instruction_set_names.at(static_cast<std::size_t>(set)); }

Settings::Settings(const plugin::KeyValues& options)
    : threads(choose_threads({options, "threads", "SHEAF_NUM_THREADS"})),
      instruction_set(choose_instruction_set({options, "instruction_set", "SHEAF_CPU_TARGET"})) {
  (void)plugin::chosen_device(options, 1);
}

}  // namespace sheaf::cpu
