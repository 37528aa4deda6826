// The elements of a record, plain or compressed.
#include <streambuf>
#include <utility>
#include <vector>

#include "compression/codec.hpp"
#include "compression/gzip.hpp"
#include "files/nd4j_record.hpp"
#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

constexpr std::pair<std::string_view, Codec> element_codecs[] = {{"FLOAT16", Codec::f16},
                                                                 {"FLOAT8", Codec::float8},
                                                                 {"INT8", Codec::i8},
                                                                 {"UINT8", Codec::u8},
                                                                 {"INT16", Codec::i16}};

/// Serves only `sgetn`. It cannot seek, so a Source believes no size before it has inflated that much.
class InflatingStream : public std::streambuf {
 public:
  explicit InflatingStream(std::span<const std::byte> compressed) : reader_(compressed) {}

 protected:
  std::streamsize xsgetn(char* to, std::streamsize count) override {
    return static_cast<std::streamsize>(reader_.read(std::as_writable_bytes(std::span(to, count))));
  }

 private:
  GzipReader reader_;
};

void check_payload_size(const RecordHeader& header, std::size_t element_size) {
  const std::int64_t needed = declared_bytes(header.length, element_size);
  if (needed != header.compressed_bytes) {
    fail(ErrorCode::invalid_argument, "{} elements take {} bytes under {}, but the record has {}", header.length,
         needed, header.codec, header.compressed_bytes);
  }
}

void check_inner_header(const RecordHeader& inner, const RecordHeader& outer) {
  if (!inner.codec.empty()) {
    fail(ErrorCode::unsupported, "its GZIP record holds another compressed record; decompress it in ND4J first");
  }
  if (inner.length != outer.length || (outer.mode == era_d_mode && inner.type != outer.type)) {
    fail(ErrorCode::invalid_argument, "its GZIP record declares {} × {}, but holds {} × {}", outer.length,
         name_of(outer.type), inner.length, name_of(inner.type));
  }
}

/// The payload is a whole record.
DataBuffer read_gzip(Source& source, const Backend& backend, const RecordHeader& header) {
  const std::string payload = source.text(header.compressed_bytes, "the GZIP data");
  InflatingStream stream(std::as_bytes(std::span(payload)));
  Source inflated(stream);
  const RecordHeader inner = read_record_header(inflated);
  check_inner_header(inner, header);
  DataBuffer buffer = read_record_data(inflated, backend, inner);
  // Reaching the end also verifies the checksum.
  if (!inflated.peek(1).empty()) fail(ErrorCode::invalid_argument, "its GZIP data goes on after the record inside");
  return buffer;
}

DataBuffer read_encoded(Source& source, const Backend& backend, const RecordHeader& header, Codec codec) {
  check_payload_size(header, encoded_size(codec));
  const std::string what = fmt::format("the {} data", header.codec);
  source.require(header.compressed_bytes, what);
  std::vector<std::byte> encoded;
  return produce_buffer(backend, header.type, header.length, [&](std::span<std::byte> piece) {
    const std::size_t count = piece.size() / size_of(header.type);
    encoded.resize(count * encoded_size(codec));
    source.read(encoded, what);
    decode_elements(codec, encoded.data(), header.type, piece.data(), static_cast<std::int64_t>(count));
  });
}

}  // namespace

DataBuffer read_record_data(Source& source, const Backend& backend, const RecordHeader& header) {
  if (header.codec.empty()) return read_elements(source, backend, header.type, header.length, std::endian::big);
  if (header.codec == "GZIP") return read_gzip(source, backend, header);
  if (header.codec == "NOOP") {
    check_payload_size(header, size_of(header.type));
    return read_elements(source, backend, header.type, header.length, std::endian::native);
  }
  for (const auto& [name, codec] : element_codecs) {
    if (name == header.codec) return read_encoded(source, backend, header, codec);
  }
  fail(ErrorCode::unsupported,
       "it has the codec {}, and Sheaf reads NOOP, GZIP, FLOAT16, FLOAT8, INT8, UINT8 and INT16",
       quoted_text(header.codec));
}

}  // namespace sheaf::detail
