// Lines and words of a file that is read once: a path or "-", plain or gzip.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "sheaf/byte_files.hpp"
#include "sheaf/export.hpp"

namespace sheaf::text {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// White space in ASCII, whatever the locale.
constexpr bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
/// LF or CR.
constexpr bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

/// A control character that text does not hold.
constexpr bool is_control(char byte) { return static_cast<unsigned char>(byte) < ' ' && !is_space(byte); }

/// Removes the next word from `text`, with the white space before it. Empty if there is none.
constexpr std::string_view take_word(std::string_view& text) {
  std::size_t begin = 0;
  while (begin < text.size() && is_space(text[begin])) ++begin;
  std::size_t end = begin;
  while (end < text.size() && !is_space(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

/// For a message: in quotes, cut if it is long, and with control characters escaped.
[[nodiscard]] SHEAF_API std::string shown(std::string_view word);

/// Looks ahead in an InputFile, and blocks as that does. It belongs to one thread at a time.
///
/// A byte-order mark at the start of the file is dropped. Views last until the next call.
class SHEAF_API Reader {
 public:
  explicit Reader(const std::string& path);

  /// The next `size` bytes, or fewer at the end of the file.
  std::string_view peek(std::size_t size);

  /// Moves past bytes that `peek` has given.
  void skip(std::size_t size) noexcept { position_ += size; }

  /// The bytes before the first that `is_end`, or before the end of the file. Fails if there are more than `limit`.
  std::string_view peek_until(bool (*is_end)(char), std::size_t limit);

  /// Moves past the next line, and returns it without its end: LF, CRLF or CR by default. Nothing after the last.
  std::optional<std::string_view> read_line(std::size_t limit, bool (*is_end)(char) = is_line_end);

  /// True if the file stopped on the line that was read last, with no line end.
  [[nodiscard]] bool line_unfinished() const noexcept { return line_unfinished_; }

  /// Fails if the file begins as no text does, and says what it is if it can.
  void require_text();

  /// Throws an `invalid_argument` error that names the file.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string name_;
  InputFile file_;
  std::string buffer_;
  std::size_t position_ = 0;
  bool ended_ = false;
  bool line_unfinished_ = false;
};

}  // namespace sheaf::text
