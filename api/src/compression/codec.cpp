#include "compression/codec.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/convert.hpp"
#include "support/staging.hpp"

namespace sheaf::detail {
namespace {

using Nd4jFloat8 = SmallFloat<3, 4>;
constexpr std::byte nd4j_float8_nan{0x7F};

struct CodecFacts {
  std::string_view name;
  DataType stored{};
};

constexpr CodecFacts codec_facts(Codec codec) noexcept {
  switch (codec) {
    // clang-format off
    case Codec::gzip:   return {"gzip"};
    case Codec::f16:    return {"f16", DataType::f16};
    case Codec::float8: return {"float8", DataType::u8};  // its bits: no DataType has this format
    case Codec::i8:     return {"i8", DataType::i8};
    case Codec::u8:     return {"u8", DataType::u8};
    case Codec::i16:    return {"i16", DataType::i16};
      // clang-format on
  }
  return {"unknown"};
}

/// Float8 passes through doubles, this many at a time. Only an integer far beyond its range is rounded on the way.
constexpr std::int64_t codec_piece = 512;

void encode_float8(DataType type, const std::byte* from, std::byte* to, std::int64_t count) {
  std::array<double, codec_piece> values;
  const auto convert_piece = [&](std::int64_t done, std::int64_t length) {
    convert(type, from + done * size_of(type), DataType::f64, values.data(), length);
    std::transform(values.data(), values.data() + length, to + done, [](double value) {
      return std::isnan(value) ? nd4j_float8_nan : std::byte{Nd4jFloat8(value).bits()};
    });
  };
  for_each_chunk(count, convert_piece, {.longest = codec_piece});
}

void decode_float8(const std::byte* from, DataType type, std::byte* to, std::int64_t count) {
  std::array<double, codec_piece> values;
  const auto convert_piece = [&](std::int64_t done, std::int64_t length) {
    std::transform(from + done, from + done + length, values.data(),
                   [](std::byte bits) { return Nd4jFloat8::from_bits(std::to_integer<std::uint8_t>(bits)); });
    convert(DataType::f64, values.data(), type, to + done * size_of(type), length);
  };
  for_each_chunk(count, convert_piece, {.longest = codec_piece});
}

}  // namespace

std::size_t encoded_size(Codec codec) noexcept { return size_of(codec_facts(codec).stored); }

void encode_elements(Codec codec, DataType from_type, const void* from, std::byte* to, std::int64_t count) {
  if (codec == Codec::float8) return encode_float8(from_type, static_cast<const std::byte*>(from), to, count);
  convert(from_type, from, codec_facts(codec).stored, to, count);
}

void decode_elements(Codec codec, const std::byte* from, DataType to_type, void* to, std::int64_t count) {
  if (codec == Codec::float8) return decode_float8(from, to_type, static_cast<std::byte*>(to), count);
  convert(codec_facts(codec).stored, from, to_type, to, count);
}

}  // namespace sheaf::detail

std::string_view sheaf::name_of(Codec codec) noexcept { return detail::codec_facts(codec).name; }
