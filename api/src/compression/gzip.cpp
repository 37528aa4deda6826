#include "gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "fail.hpp"

namespace sheaf::detail {
namespace {

constexpr int gzip_window_bits = MAX_WBITS + 16;  // 16 asks for gzip's header and trailer
constexpr int default_memory_level = 8;
constexpr std::size_t output_step = 1 << 16;

template <int End(z_stream*)>
void close(z_stream* stream) {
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

/// Gives zlib as much of `bytes` as it can count, and returns the rest.
std::span<const std::byte> feed(z_stream& stream, std::span<const std::byte> bytes) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = at_once(bytes.size());
  return bytes.subspan(stream.avail_in);
}

void write_into(z_stream& stream, std::span<std::byte> room) {
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = at_once(room.size());
}

}  // namespace

GzipWriter::GzipWriter() : stream_(new z_stream{}, close<deflateEnd>) {
  check(deflateInit2(stream_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, default_memory_level,
                     Z_DEFAULT_STRATEGY),
        *stream_);
}

void GzipWriter::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    bytes = feed(*stream_, bytes);
    deflate_input(Z_NO_FLUSH);
  }
}

std::vector<std::byte> GzipWriter::finish() && {
  deflate_input(Z_FINISH);
  return std::move(output_);
}

void GzipWriter::deflate_input(int flush) {
  do {
    output_.resize(output_.size() + output_step);
    write_into(*stream_, std::span(output_).last(output_step));
    const int status = deflate(stream_.get(), flush);
    if (status != Z_BUF_ERROR) check(status, *stream_);  // that one says only that nothing was left to do
    output_.erase(output_.end() - stream_->avail_out, output_.end());
  } while (stream_->avail_out == 0);
}

GzipReader::GzipReader(std::span<const std::byte> compressed)
    : stream_(new z_stream{}, close<inflateEnd>), unread_(compressed) {
  check(inflateInit2(stream_.get(), gzip_window_bits), *stream_);
}

std::size_t GzipReader::read(std::span<std::byte> bytes) {
  std::size_t filled = 0;
  while (filled < bytes.size() && !ended_) {
    if (stream_->avail_in == 0) unread_ = feed(*stream_, unread_);
    write_into(*stream_, bytes.subspan(filled));
    const uInt room = stream_->avail_out;
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) fail(ErrorCode::invalid_argument, "the gzip data is cut short");
    check(status, *stream_);
    filled += room - stream_->avail_out;
    ended_ = status == Z_STREAM_END;
  }
  return filled;
}

}  // namespace sheaf::detail
