#include "sheaf/compression.hpp"

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "buffer/buffer_state.hpp"
#include "compression/codec.hpp"
#include "compression/gzip.hpp"
#include "sheaf/backend.hpp"
#include "support/fail.hpp"
#include "support/staging.hpp"

namespace sheaf {
namespace {

using detail::fail;
using detail::storage_of;

const detail::Compression& compression_of(const DataBuffer& buffer) {
  const detail::Compression* compression = storage_of(buffer).compression();
  if (compression == nullptr) {
    fail(ErrorCode::invalid_argument, "this {} buffer is not compressed; pass one that compress returned",
         name_of(buffer.type()));
  }
  return *compression;
}

/// Calls `visit(first, count, room)` for each piece of `buffer`, with room on the host for its elements.
template <class Visit>
void for_each_piece(const DataBuffer& buffer, Visit visit) {
  const detail::Staging room = detail::Staging::for_chunks(buffer.type(), buffer.length());
  detail::for_each_chunk(buffer.length(), [&](std::int64_t first, std::int64_t count) {
    visit(first, count, room.bytes().first(count * buffer.element_size()));
  });
}

/// Writes to a buffer that is being made, which does not make it dirty.
void initialize(const DataBuffer& made, std::uint64_t byte_offset, std::span<const std::byte> bytes) {
  storage_of(made).write_bytes(byte_offset, bytes);
}

DataBuffer payload_buffer(const Backend& backend, std::span<const std::byte> bytes) {
  DataBuffer payload = backend.allocate(DataType::u8, std::ssize(bytes));
  initialize(payload, 0, bytes);
  return payload;
}

DataBuffer gzipped(const DataBuffer& buffer) {
  std::vector<std::byte> payload;
  const auto append = [&](std::span<const std::byte> bytes) {
    payload.insert(payload.end(), bytes.begin(), bytes.end());
  };
  detail::GzipWriter writer(append, detail::GzipWriter::usual);
  for_each_piece(buffer, [&](std::int64_t first, std::int64_t /*count*/, std::span<std::byte> elements) {
    buffer.read_bytes(elements, first * buffer.element_size());
    writer.write(elements);
  });
  writer.finish();
  return payload_buffer(buffer.backend(), payload);
}

void gunzip(const DataBuffer& payload, const DataBuffer& buffer) {
  const std::vector<std::byte> bytes = payload.to_bytes();
  detail::GzipReader reader(bytes);
  std::size_t total = 0;
  for_each_piece(buffer, [&](std::int64_t first, std::int64_t /*count*/, std::span<std::byte> elements) {
    total += reader.read(elements);
    initialize(buffer, first * buffer.element_size(), elements);
  });
  std::byte beyond{};
  total += reader.read({&beyond, 1});  // which verifies the checksum
  if (total != buffer.size_bytes()) {
    fail(ErrorCode::invalid_argument, "the gzip data does not hold {} bytes", buffer.size_bytes());
  }
}

DataBuffer encoded(const DataBuffer& buffer, Codec codec) {
  const std::size_t size = detail::encoded_size(codec);
  DataBuffer payload = buffer.backend().allocate(DataType::u8, buffer.length() * size);
  std::vector<std::byte> bytes;
  for_each_piece(buffer, [&](std::int64_t first, std::int64_t count, std::span<std::byte> elements) {
    buffer.read_bytes(elements, first * buffer.element_size());
    bytes.resize(count * size);
    detail::encode_elements(codec, buffer.type(), elements.data(), bytes.data(), count);
    initialize(payload, first * size, bytes);
  });
  return payload;
}

void decode(const DataBuffer& payload, Codec codec, const DataBuffer& buffer) {
  const std::size_t size = detail::encoded_size(codec);
  std::vector<std::byte> bytes;
  for_each_piece(buffer, [&](std::int64_t first, std::int64_t count, std::span<std::byte> elements) {
    bytes.resize(count * size);
    payload.read_bytes(bytes, first * size);
    detail::decode_elements(codec, bytes.data(), buffer.type(), elements.data(), count);
    initialize(buffer, first * buffer.element_size(), elements);
  });
}

void check_codec(Codec codec, DataType type) {
  if (codec == Codec::gzip) return;
  if (detail::encoded_size(codec) == 0) {
    fail(ErrorCode::invalid_argument, "{} is not a Codec; they are gzip, f16, float8, i8, u8 and i16",
         static_cast<int>(codec));
  }
  if (is_complex(type)) {
    fail(ErrorCode::invalid_argument, "the {} codec would lose the imaginary part of {}; use gzip", name_of(codec),
         name_of(type));
  }
}

void check_payload(std::size_t size, Codec codec, DataType type, std::int64_t length) {
  constexpr std::uint64_t best_gzip_ratio = 1032;
  const std::uint64_t bytes = detail::checked_bytes(type, length);
  check_codec(codec, type);
  const bool fits = codec == Codec::gzip ? bytes / best_gzip_ratio <= size
                                         : static_cast<std::uint64_t>(length) * detail::encoded_size(codec) == size;
  if (fits) return;
  fail(ErrorCode::invalid_argument,
       "{} bytes cannot be the {} payload of {} elements of {}; pass the whole payload, and the length that it was "
       "made from",
       size, name_of(codec), length, name_of(type));
}

}  // namespace

DataBuffer compress(const DataBuffer& buffer, Codec codec) {
  if (buffer.is_compressed()) {
    fail(ErrorCode::invalid_argument, "the buffer is already compressed with {}; decompress it first",
         name_of(codec_of(buffer)));
  }
  check_codec(codec, buffer.type());
  DataBuffer payload = codec == Codec::gzip ? gzipped(buffer) : encoded(buffer, codec);
  storage_of(payload).set_compression({static_cast<int>(codec), buffer.type(), buffer.length()});
  return payload;
}

DataBuffer upload_compressed(const Backend& backend, std::span<const std::byte> payload, Codec codec, DataType type,
                             std::int64_t length) {
  check_payload(payload.size(), codec, type, length);
  DataBuffer buffer = payload_buffer(backend, payload);
  storage_of(buffer).set_compression({static_cast<int>(codec), type, length});
  return buffer;
}

DataBuffer decompress(const DataBuffer& compressed) {
  const detail::Compression& compression = compression_of(compressed);
  DataBuffer buffer = compressed.backend().allocate(compression.type, compression.length);
  const Codec codec = codec_of(compressed);
  if (codec == Codec::gzip) {
    gunzip(compressed, buffer);
  } else {
    decode(compressed, codec, buffer);
  }
  return buffer;
}

Codec codec_of(const DataBuffer& compressed) { return static_cast<Codec>(compression_of(compressed).codec); }

DataType decompressed_type(const DataBuffer& compressed) { return compression_of(compressed).type; }

std::int64_t decompressed_length(const DataBuffer& compressed) { return compression_of(compressed).length; }

}  // namespace sheaf
