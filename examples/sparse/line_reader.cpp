#include "sparse/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <system_error>

namespace sparse {

constexpr std::size_t npos = std::string_view::npos;

bool LineReader::next() {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  words_.clear();
  while (words_.empty()) {
    in_.getline(buffer_.data(), std::ssize(buffer_));
    if (in_.bad()) fail_at(line_ + 1, "cannot read it: " + std::generic_category().message(errno));
    if (in_.gcount() == 0) return false;
    ++line_;
    if (in_.fail()) fail("the line is longer than {} bytes; is this a text file?", max_line_length);

    std::string_view text(buffer_.data(), in_.gcount() - (unfinished() ? 0 : 1));
    if (line_ == 1 && text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    if (line_ == 1 && text.starts_with("\x1F\x8B")) fail("the file is compressed; unpack it with gunzip");
    split(text);
    if (line_ == 1 && !words_.empty() && text.substr(0, words_.back().data() - text.data()).find('\r') != npos) {
      fail("the lines end in a bare CR; convert them to LF or CRLF");
    }
  }
  return true;
}

void LineReader::split(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\f\v";
  for (auto start = text.find_first_not_of(spaces); start != npos;) {
    const auto end = text.find_first_of(spaces, start);
    words_.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(spaces, end);
  }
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

double LineReader::real(std::size_t index, std::string_view what) const {
  std::string word(words_.at(index));
  const bool decimal = word.find_first_not_of("0123456789+-.eEdD") == npos;
  std::ranges::replace_if(
      word, [](char letter) { return letter == 'd' || letter == 'D'; }, 'e');

  // Unlike from_chars, strtod rounds a number that is too small to zero.
  char* end = nullptr;
  const double value = std::strtod(word.c_str(), &end);
  if (!decimal || *end != '\0') fail("the {} {} is not a finite number, such as -1.5 or 2e-3", what, quoted(index));
  if (!std::isfinite(value)) fail("the {} {} is too large for f64", what, quoted(index));
  return value;
}

std::string LineReader::quoted(std::size_t index) const {
  constexpr std::size_t shown = 40;
  const std::string_view word = words_.at(index);
  return fmt::format("{:?}{}", word.substr(0, shown), word.size() > shown ? "..." : "");
}

void LineReader::fail_at(std::int64_t line, std::string_view cause) const {
  // An empty file has no line, but its fault is where the first would be.
  throw std::runtime_error(fmt::format("{}: line {}: {}", name_, std::max<std::int64_t>(line, 1), cause));
}

}  // namespace sparse
