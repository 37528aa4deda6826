// The codecs that convert element by element, on bytes in host memory. gzip.hpp has the other.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sheaf/compression.hpp"
#include "sheaf/plugin/data_type.hpp"

namespace sheaf::detail {

/// Bytes per encoded element; 0 for gzip, and for a value that is no Codec.
std::size_t encoded_size(Codec codec) noexcept;

/// Encoded elements are in native byte order. Neither array needs alignment. The codec must not be gzip.
void encode_elements(Codec codec, DataType from_type, const void* from, std::byte* to, std::int64_t count);
void decode_elements(Codec codec, const std::byte* from, DataType to_type, void* to, std::int64_t count);

}  // namespace sheaf::detail
