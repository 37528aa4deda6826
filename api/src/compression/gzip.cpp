#include "compression/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

constexpr int gzip_window_bits = MAX_WBITS + 16;  // 16 asks for gzip's header and trailer
constexpr std::array gzip_magic{std::byte{0x1F}, std::byte{0x8B}};
constexpr int default_memory_level = 8;
constexpr std::size_t output_step = 1 << 16;

template <int End(z_stream*)>
void end_stream(z_stream* stream) {
  End(stream);
  delete stream;
}

void check(int status, const z_stream& stream) {
  if (status == Z_OK || status == Z_STREAM_END) return;
  if (status == Z_MEM_ERROR) fail(ErrorCode::out_of_memory, "there is too little memory for gzip");
  const char* cause = stream.msg != nullptr ? stream.msg : zError(status);
  if (status == Z_DATA_ERROR) fail(ErrorCode::invalid_argument, "the gzip data is corrupt: {}", cause);
  fail(ErrorCode::internal, "zlib failed: {}", cause);
}

uInt at_once(std::size_t bytes) { return static_cast<uInt>(std::min<std::size_t>(bytes, 1U << 30U)); }

/// Gives zlib as much of `bytes` as it can count.
void feed(z_stream& stream, std::span<const std::byte> bytes) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = at_once(bytes.size());
}

void write_into(z_stream& stream, std::span<std::byte> room) {
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = at_once(room.size());
}

}  // namespace

bool starts_like_gzip(std::span<const std::byte> bytes) noexcept {
  return bytes.size() >= gzip_magic.size() && std::ranges::equal(bytes.first(gzip_magic.size()), gzip_magic);
}

GzipWriter::GzipWriter(Sink sink, int level)
    : stream_(new z_stream{}, end_stream<deflateEnd>), sink_(std::move(sink)), output_(output_step) {
  check(deflateInit2(stream_.get(), level, Z_DEFLATED, gzip_window_bits, default_memory_level, Z_DEFAULT_STRATEGY),
        *stream_);
}

void GzipWriter::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    feed(*stream_, bytes);
    bytes = bytes.subspan(stream_->avail_in);
    deflate_input(Z_NO_FLUSH);
  }
}

void GzipWriter::finish() { deflate_input(Z_FINISH); }

void GzipWriter::deflate_input(int flush) {
  do {
    write_into(*stream_, output_);
    const int status = deflate(stream_.get(), flush);
    if (status != Z_BUF_ERROR) check(status, *stream_);  // that one says only that nothing was left to do
    sink_(std::span(output_).first(output_.size() - stream_->avail_out));
  } while (stream_->avail_out == 0);
}

GzipReader::GzipReader(std::span<const std::byte> compressed, Supplier more)
    : stream_(new z_stream{}, end_stream<inflateEnd>), unread_(compressed), more_(std::move(more)) {
  check(inflateInit2(stream_.get(), gzip_window_bits), *stream_);
}

std::size_t GzipReader::read(std::span<std::byte> bytes) {
  std::size_t filled = 0;
  while (filled < bytes.size() && (in_member_ || begin_next_member())) {
    if (!has_input()) fail(ErrorCode::invalid_argument, "the gzip data is cut short");
    feed(*stream_, unread_);
    write_into(*stream_, bytes.subspan(filled));
    const uInt given = stream_->avail_in;
    const uInt room = stream_->avail_out;
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    check(status, *stream_);
    unread_ = unread_.subspan(given - stream_->avail_in);
    filled += room - stream_->avail_out;
    in_member_ = status != Z_STREAM_END;
  }
  return filled;
}

bool GzipReader::has_input() {
  if (unread_.empty() && more_) unread_ = more_();
  return !unread_.empty();
}

bool GzipReader::begin_next_member() {
  if (has_input() && unread_.front() == gzip_magic.front()) {  // zlib checks the rest of the header
    check(inflateReset(stream_.get()), *stream_);
    return true;
  }
  for (; has_input(); unread_ = {}) {
    if (std::ranges::count(unread_, std::byte{0}) == std::ssize(unread_)) continue;
    fail(ErrorCode::invalid_argument,
         "the gzip data is followed by bytes that are not gzip: it is damaged, or was joined with a plain file; to "
         "join such files, use zcat -f and not cat");
  }
  return false;
}

}  // namespace sheaf::detail
