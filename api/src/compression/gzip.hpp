// The gzip format, a piece at a time. Neither pieces nor totals are limited to zlib's 32-bit counts.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "support/sink.hpp"

struct z_stream_s;  // NOLINT(readability-identifier-naming): the name is zlib's

namespace sheaf::detail {

[[nodiscard]] bool starts_like_gzip(std::span<const std::byte> bytes) noexcept;

class GzipWriter {
 public:
  /// Levels of compression.
  static constexpr int fastest = 1;
  static constexpr int usual = 6;

  GzipWriter(Sink sink, int level);

  void write(std::span<const std::byte> bytes);

  /// Gives the sink the rest. Nothing may be written after this.
  void finish();

 private:
  /// Consumes all of the stream's input.
  void deflate_input(int flush);

  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
  Sink sink_;
  std::vector<std::byte> output_;
};

/// Gzip data is one or more members, whose contents are joined. As with gzip(1), zeros may pad the last one.
class GzipReader {
 public:
  /// Gives the next piece of the data, which lasts until the next call; an empty one at the end, and from then on.
  using Supplier = std::function<std::span<const std::byte>()>;

  /// Borrows `compressed`, which is the whole data unless `more` supplies the rest.
  explicit GzipReader(std::span<const std::byte> compressed, Supplier more = nullptr);

  /// Fills `bytes`, or as much as the data has left, and returns the count. Throws if the data is cut or corrupt, or
  /// if anything else follows it. The checksum is at the end, so only a read that falls short proves the data right.
  std::size_t read(std::span<std::byte> bytes);

 private:
  /// False at the end of the data.
  bool has_input();
  bool begin_next_member();

  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
  std::span<const std::byte> unread_;
  Supplier more_;
  bool in_member_ = true;
};

}  // namespace sheaf::detail
