#include "files/elements.hpp"

#include <cstring>
#include <vector>

#include "buffer/buffer_state.hpp"
#include "support/convert.hpp"
#include "support/fail.hpp"
#include "support/staging.hpp"

namespace sheaf::detail {
namespace {

/// Small enough to be in the cache still when its bytes are reversed.
constexpr std::int64_t element_piece_bytes = 1 << 20;

template <class Word>
void reverse_words(std::span<std::byte> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    boost::endian::endian_reverse_inplace(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

/// Changes between the host's byte order and `order`, in either direction, and makes every bool 0 or 1.
void translate(DataType type, std::span<std::byte> bytes, std::endian order) {
  if (type == DataType::boolean) convert(type, bytes.data(), type, bytes.data(), std::ssize(bytes));
  if (order == std::endian::native) return;
  const std::size_t word_size = size_of(type) / (is_complex(type) ? 2 : 1);
  if (word_size == 2) reverse_words<std::uint16_t>(bytes);
  if (word_size == 4) reverse_words<std::uint32_t>(bytes);
  if (word_size == 8) reverse_words<std::uint64_t>(bytes);
}

/// Calls `visit(offset, size)` for each piece, in bytes.
void for_each_piece(const DataBuffer& buffer, const auto& visit) {
  for_each_chunk(static_cast<std::int64_t>(buffer.size_bytes()), visit, {.longest = element_piece_bytes});
}

}  // namespace

DataBuffer produce_buffer(const Backend& backend, DataType type, std::int64_t length, const Producer& produce) {
  DataBuffer buffer = backend.allocate(type, length);
  if (backend.host_addressable()) {
    const Mapping<std::byte> bytes = buffer.map<std::byte>();
    for_each_piece(buffer, [&](std::size_t offset, std::size_t size) { produce(bytes.span().subspan(offset, size)); });
  } else {
    std::vector<std::byte> piece;
    for_each_piece(buffer, [&](std::size_t offset, std::size_t size) {
      piece.resize(size);
      produce(piece);
      buffer.write_bytes(piece, static_cast<std::int64_t>(offset));
    });
  }
  storage_of(buffer).set_dirty(false);
  return buffer;
}

DataBuffer read_elements(Source& source, const Backend& backend, DataType type, std::int64_t length,
                         std::endian order) {
  const std::string what = fmt::format("the data ({} × {})", length, name_of(type));
  source.require(declared_bytes(length, size_of(type)), what);
  return produce_buffer(backend, type, length, [&](std::span<std::byte> piece) {
    source.read(piece, what);
    translate(type, piece, order);
  });
}

void write_elements(const Sink& sink, std::string_view header, const DataBuffer& buffer, std::endian order) {
  if (buffer.is_compressed()) fail(ErrorCode::invalid_argument, "the buffer is compressed; decompress it first");
  throw_unseen_failures(state_of(buffer));  // before a stream has got the header
  sink(std::as_bytes(std::span(header)));
  std::vector<std::byte> piece;
  for_each_piece(buffer, [&](std::size_t offset, std::size_t size) {
    piece.resize(size);
    buffer.read_bytes(piece, static_cast<std::int64_t>(offset));
    translate(buffer.type(), piece, order);
    sink(piece);
  });
}

std::int64_t declared_bytes(std::int64_t length, std::size_t element_size) {
  std::int64_t bytes = 0;
  if (length < 0 || __builtin_mul_overflow(length, element_size, &bytes)) {
    fail(ErrorCode::out_of_range, "it declares {} elements of {} bytes, which no file can hold", length, element_size);
  }
  return bytes;
}

}  // namespace sheaf::detail
