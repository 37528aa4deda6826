#include "files/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <system_error>

namespace sheaf::detail {

bool LineReader::next() {
  words_.clear();
  while (words_.empty()) {
    std::optional<std::string_view> rest = file_.read_line(max_line_length);
    if (!rest) return false;
    ++line_;
    for (auto word = text::take_word(*rest); !word.empty(); word = text::take_word(*rest)) words_.push_back(word);
  }
  return true;
}

std::int64_t LineReader::integer(std::size_t index, std::string_view what) const {
  std::string_view word = words_.at(index);
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);

  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error == std::errc::result_out_of_range) fail("the {} {} is out of range for 64 bits", what, quoted(index));
  if (error != std::errc{} || end != word.data() + word.size()) {
    fail("the {} {} is not a whole number", what, quoted(index));
  }
  return value;
}

double LineReader::real(std::size_t index, std::string_view what, bool finite) const {
  std::string word(words_.at(index));
  const bool decimal = word.find_first_not_of("0123456789+-.eEdD") == std::string::npos;
  std::ranges::replace_if(
      word, [](char letter) { return letter == 'd' || letter == 'D'; }, 'e');

  // Unlike from_chars, strtod rounds a number that is too small to zero.
  static auto* const plain_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  char* end = nullptr;
  const double value = strtod_l(word.c_str(), &end, plain_locale);
  const bool is_whole_word = end == word.data() + word.size();
  if (!decimal && !finite && is_whole_word && !std::isfinite(value)) return value;
  if (!decimal || !is_whole_word) fail("the {} {} is not a finite number, such as -1.5 or 2e-3", what, quoted(index));
  if (!std::isfinite(value)) fail("the {} {} is too large for f64", what, quoted(index));
  return value;
}

void LineReader::fail_at(std::int64_t line, std::string_view cause) const {
  // An empty file has no line, but its fault is where the first would be.
  file_.fail(fmt::format("line {}: {}", std::max<std::int64_t>(line, 1), cause));
}

}  // namespace sheaf::detail
