#include "sheaf/text_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "support/fail.hpp"

namespace sheaf::text {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view verdict;
};

/// What people are likely to give in place of text. UTF-32's marks come first, since one begins with UTF-16's.
constexpr Signature signatures[] = {
    {0, "\xFF\xFE\0\0"sv, "UTF-32; convert it with iconv -f UTF-32 -t UTF-8"},
    {0, "\0\0\xFE\xFF"sv, "UTF-32; convert it with iconv -f UTF-32 -t UTF-8"},
    {0, "\xFF\xFE", "UTF-16; convert it with iconv -f UTF-16 -t UTF-8"},
    {0, "\xFE\xFF", "UTF-16; convert it with iconv -f UTF-16 -t UTF-8"},
    {0, "PK\3\4", "a zip archive, not plain text; unpack it with unzip"},
    {257, "ustar\0"sv, "a tar archive, not plain text; unpack it with tar -xf"},
    {257, "ustar  \0"sv, "a tar archive, not plain text; unpack it with tar -xf"},
    {0, "\x1F\x8B", "gzip inside gzip; unpack it once with zcat"},
    {0, "\xFD\x37zXZ", "packed with xz; unpack it with xzcat"},
    {4, "1AY&SY", "packed with bzip2; unpack it with bzcat"},
    {0, "\x28\xB5\x2F\xFD", "packed with zstd; unpack it with zstdcat"},
};

/// UTF-16 without its mark shows in the ASCII characters, of which every second byte is zero.
bool has_zeros_in_turn(std::string_view start, std::size_t parity) {
  const std::size_t size = std::min<std::size_t>(start.size(), 8);
  for (std::size_t i = 0; i < size; ++i) {
    if (i % 2 == parity ? start[i] != '\0' : is_control(start[i])) return false;
  }
  return size >= 4;
}

/// What a file is that begins like this, or "" for text.
std::string_view foreign_kind(std::string_view start) {
  for (const auto& [offset, bytes, verdict] : signatures) {
    if (offset <= start.size() && start.substr(offset).starts_with(bytes)) return verdict;
  }
  if (start.find('\0') == std::string_view::npos) return "";
  if (has_zeros_in_turn(start, 1)) return "UTF-16; convert it with iconv -f UTF-16LE -t UTF-8";
  if (has_zeros_in_turn(start, 0)) return "UTF-16; convert it with iconv -f UTF-16BE -t UTF-8";
  if (std::ranges::count_if(start, is_control) > std::ranges::count(start, '\0')) return "binary data, not plain text";
  return R"(not plain text, since it has zero bytes; if they are strays, remove them with tr -d '\0')";
}

}  // namespace

std::string shown(std::string_view word) {
  constexpr std::size_t most = 60;
  return fmt::format("{:?}{}", word.substr(0, most), word.size() > most ? "..." : "");
}

Reader::Reader(const std::string& path) : name_(path == "-" ? "standard input" : path), file_(path) {
  if (peek(byte_order_mark.size()) == byte_order_mark) skip(byte_order_mark.size());
}

std::string_view Reader::peek(std::size_t size) {
  constexpr std::size_t least_read = std::size_t{1} << 18U;
  const std::size_t held = buffer_.size() - position_;
  if (held < size && !ended_) {
    const std::size_t wanted = std::max(size - held, least_read);
    buffer_.erase(0, position_);
    position_ = 0;
    buffer_.resize(held + wanted);
    const std::size_t got = file_.read(std::as_writable_bytes(std::span(buffer_).last(wanted)));
    buffer_.resize(held + got);
    ended_ = got < wanted;
  }
  return {buffer_.data() + position_, std::min(size, buffer_.size() - position_)};
}

std::string_view Reader::peek_until(bool (*is_end)(char), std::size_t limit) {
  for (std::size_t size = 4096;; size *= 2) {
    const std::string_view ahead = peek(size);
    const std::string_view part(ahead.begin(), std::ranges::find_if(ahead, is_end));
    if (part.size() > limit) fail(fmt::format("{} goes on for more than {} bytes", shown(part), limit));
    if (part.size() < size) return part;
  }
}

std::optional<std::string_view> Reader::read_line(std::size_t limit, bool (*is_end)(char)) {
  const std::size_t length = peek_until(is_end, limit).size();
  const std::string_view ahead = peek(length + 2);
  if (ahead.empty()) return std::nullopt;
  line_unfinished_ = ahead.size() == length;
  skip(ahead.substr(length) == "\r\n" ? length + 2 : std::min(length + 1, ahead.size()));
  return ahead.substr(0, length);
}

void Reader::require_text() {
  const std::string_view kind = foreign_kind(peek(4096));
  if (!kind.empty()) fail(fmt::format("this is {}", kind));
}

void Reader::fail(std::string_view cause) const { detail::fail(ErrorCode::invalid_argument, "{}: {}", name_, cause); }

}  // namespace sheaf::text
