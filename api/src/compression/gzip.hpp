// The gzip format, a piece at a time. Neither pieces nor totals are limited to zlib's 32-bit counts.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

struct z_stream_s;

namespace sheaf::detail {

class GzipWriter {
 public:
  GzipWriter();

  void write(std::span<const std::byte> bytes);

  /// The whole gzip stream.
  [[nodiscard]] std::vector<std::byte> finish() &&;

 private:
  /// Consumes all of the stream's input.
  void deflate_input(int flush);

  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
  std::vector<std::byte> output_;
};

class GzipReader {
 public:
  /// Borrows `compressed`. Bytes after its first gzip member are ignored.
  explicit GzipReader(std::span<const std::byte> compressed);

  /// Fills `bytes`, or as much as the data has left, and returns the count. Throws if the data is cut or corrupt. The
  /// checksum is at the end, so only a read that falls short proves the data right.
  std::size_t read(std::span<std::byte> bytes);

 private:
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
  std::span<const std::byte> unread_;
  bool ended_ = false;
};

}  // namespace sheaf::detail
