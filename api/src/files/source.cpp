#include "files/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <exception>

#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

/// Up to this size, reading ahead is cheaper than seeking, which empties the stream's buffer.
constexpr std::size_t read_piece_bytes = 16 << 10;

[[noreturn]] void fail_cut(std::string_view what, std::uint64_t needed, std::uint64_t present) {
  fail(ErrorCode::invalid_argument, "it is cut short: {} needs {} bytes, but only {} are there", what, needed, present);
}

/// -1 if the stream cannot seek. Some filtering streams say so by throwing.
std::streamoff seek(std::streambuf& stream, std::streamoff offset, std::ios::seekdir from) {
  try {
    return stream.pubseekoff(offset, from, std::ios::in);
  } catch (const std::exception&) {
    return -1;
  }
}

}  // namespace

void Source::require(std::uint64_t bytes, std::string_view what) {
  std::optional<std::uint64_t> left;
  if (bytes > read_piece_bytes) left = left_in_stream();
  if (!left) read_ahead(bytes);
  const std::uint64_t present = ahead_.size() + left.value_or(0);
  if (present < bytes) fail_cut(what, bytes, present);
}

void Source::read(std::span<std::byte> to, std::string_view what) {
  char* const start = reinterpret_cast<char*>(to.data());
  auto done = static_cast<std::streamsize>(std::min(to.size(), ahead_.size()));
  std::copy(ahead_.begin(), ahead_.begin() + done, start);
  ahead_.erase(ahead_.begin(), ahead_.begin() + done);
  if (done < std::ssize(to)) done += stream_.sgetn(start + done, std::ssize(to) - done);
  if (done < std::ssize(to)) fail_cut(what, to.size(), done);
}

std::string Source::text(std::size_t bytes, std::string_view what) {
  require(bytes, what);
  std::string text(bytes, '\0');
  read(std::as_writable_bytes(std::span(text)), what);
  return text;
}

std::string Source::peek(std::size_t bytes) {
  read_ahead(bytes);
  return {ahead_.begin(), ahead_.begin() + static_cast<std::ptrdiff_t>(std::min(bytes, ahead_.size()))};
}

void Source::return_peeked() {
  if (ahead_.empty() || seek(stream_, -std::ssize(ahead_), std::ios::cur) >= 0) return ahead_.clear();
  for (; !ahead_.empty(); ahead_.pop_back()) {
    if (stream_.sputbackc(ahead_.back()) != std::streambuf::traits_type::eof()) continue;
    fail(ErrorCode::io_failed,
         "it was necessary to look past the array, and the stream can neither seek nor take {} bytes back; "
         "copy it into a std::stringstream first",
         ahead_.size());
  }
}

void Source::read_ahead(std::uint64_t bytes) {
  std::array<char, read_piece_bytes> piece;
  while (ahead_.size() < bytes) {
    const auto wanted = static_cast<std::streamsize>(std::min<std::uint64_t>(bytes - ahead_.size(), piece.size()));
    const std::streamsize got = stream_.sgetn(piece.data(), wanted);
    ahead_.insert(ahead_.end(), piece.begin(), piece.begin() + got);
    if (got < wanted) return;
  }
}

std::optional<std::uint64_t> Source::left_in_stream() {
  const std::streamoff here = seek(stream_, 0, std::ios::cur);
  const std::streamoff end = here < 0 ? -1 : seek(stream_, 0, std::ios::end);
  if (end < 0) return std::nullopt;
  if (seek(stream_, here, std::ios::beg) != here)
    fail(ErrorCode::io_failed, "the stream cannot seek back from its end");
  if (end < here) return std::nullopt;
  return end - here;
}

std::string quoted_text(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::replace_if(
      shown.begin(), shown.end(), [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

}  // namespace sheaf::detail
