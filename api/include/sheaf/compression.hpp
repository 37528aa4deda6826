// Keeping a buffer's elements in less memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "sheaf/data_buffer.hpp"
#include "sheaf/export.hpp"
#include "sheaf/plugin/data_type.hpp"

namespace sheaf {

/// A way to compress a buffer. All but gzip are lossy: they convert each element, without scaling, and take no complex
/// numbers.
enum class Codec : std::uint8_t {
  gzip = 1,
  f16 = 2,
  float8 = 3,  ///< ND4J's, with 3 exponent bits and 4 mantissa bits. The largest finite value is 15.5.
  i8 = 4,
  u8 = 5,
  i16 = 6,
};

/// "gzip", "f16" and so on.
[[nodiscard]] SHEAF_API std::string_view name_of(Codec codec) noexcept;

/// A new buffer on the same backend, of type u8, whose length is the compressed size. Its raw bytes can be read; access
/// to its elements, and its use as an operand, are errors. Waits for earlier work, and runs on the host.
[[nodiscard]] SHEAF_API DataBuffer compress(const DataBuffer& buffer, Codec codec);

/// A new buffer with the type and length that `compress` was given. Waits for earlier work, and runs on the host.
[[nodiscard]] SHEAF_API DataBuffer decompress(const DataBuffer& compressed);

/// A compressed buffer on `backend` that holds a copy of `payload`: the bytes of one that `codec` made of `length`
/// elements of `type`, in this process or another. Damage inside gzip data shows when it is decompressed.
[[nodiscard]] SHEAF_API DataBuffer upload_compressed(const Backend& backend, std::span<const std::byte> payload,
                                                     Codec codec, DataType type, std::int64_t length);

/// The codec that made a compressed buffer. Throws for any other buffer.
[[nodiscard]] SHEAF_API Codec codec_of(const DataBuffer& compressed);
/// The type that `decompress` would give. Throws for a buffer that is not compressed.
[[nodiscard]] SHEAF_API DataType decompressed_type(const DataBuffer& compressed);
/// The length that `decompress` would give. Throws for a buffer that is not compressed.
[[nodiscard]] SHEAF_API std::int64_t decompressed_length(const DataBuffer& compressed);

}  // namespace sheaf
