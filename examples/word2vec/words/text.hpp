// Words as bytes. Nothing here depends on the locale.
#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sheaf/text_reader.hpp>

namespace word2vec {

inline constexpr std::size_t max_word_bytes = std::size_t{1} << 20U;

using sheaf::text::byte_order_mark;
using sheaf::text::is_line_end;
using sheaf::text::is_space;
using sheaf::text::shown;
using sheaf::text::take_word;

std::vector<std::string> split_words(std::string_view text);

/// Nothing unless the whole word is a decimal number that the type can hold.
template <class Number>
std::optional<Number> parse_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

/// Changes only A to Z.
std::string lower_case(std::string_view word);

/// By the strict rules, which Python follows: no surrogates and no overlong forms.
bool is_utf8(std::string_view word);

}  // namespace word2vec
