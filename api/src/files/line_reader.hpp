// A text file as lines of words, and errors that name the line.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sheaf/text_reader.hpp"

namespace sheaf::detail {

class LineReader {
 public:
  /// Borrows `file`, and throws unless it is text.
  explicit LineReader(text::Reader& file) : file_(file) { file.require_text(); }

  /// Moves to the next line that is not blank. False at the end of the file.
  bool next();

  /// The line's words, which spaces and tabs separate. They last until the next call of `next`.
  [[nodiscard]] const std::vector<std::string_view>& words() const noexcept { return words_; }

  /// Counts from 1.
  [[nodiscard]] std::int64_t line() const noexcept { return line_; }

  /// True if the file stops on this line, with no newline.
  [[nodiscard]] bool unfinished() const { return file_.line_unfinished(); }

  /// Word `index` as a number. Messages call it `what`. A leading + and Fortran's exponent letter D are read.
  [[nodiscard]] std::int64_t integer(std::size_t index, std::string_view what) const;
  /// Unless it must be `finite`, it may be nan or inf.
  [[nodiscard]] double real(std::size_t index, std::string_view what, bool finite) const;

  /// Word `index` for a message: in quotes, cut if it is long, and with control characters escaped.
  [[nodiscard]] std::string quoted(std::size_t index) const { return text::shown(words_.at(index)); }

  /// Throws an Error about this line.
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    fail_at(line_, fmt::format(cause, std::forward<Args>(args)...));
  }

  [[noreturn]] void fail_at(std::int64_t line, std::string_view cause) const;

 private:
  static constexpr std::size_t max_line_length = std::size_t{1} << 20U;

  text::Reader& file_;
  std::vector<std::string_view> words_;
  std::int64_t line_ = 0;
};

}  // namespace sheaf::detail
