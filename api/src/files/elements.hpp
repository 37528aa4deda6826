// Moving a buffer's elements from and to a file, a piece at a time.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "files/source.hpp"
#include "sheaf/backend.hpp"
#include "support/sink.hpp"

namespace sheaf::detail {

/// Fills the bytes that it is given with the next whole elements.
using Producer = std::function<void(std::span<std::byte>)>;

[[nodiscard]] DataBuffer produce_buffer(const Backend& backend, DataType type, std::int64_t length,
                                        const Producer& produce);

/// Allocates only once the source is known to hold all the elements.
[[nodiscard]] DataBuffer read_elements(Source& source, const Backend& backend, DataType type, std::int64_t length,
                                       std::endian order);

/// Writes nothing, not even the header, if the buffer has no elements to read.
void write_elements(const Sink& sink, std::string_view header, const DataBuffer& buffer, std::endian order);

/// Throws if the product is negative or too large for 63 bits.
[[nodiscard]] std::int64_t declared_bytes(std::int64_t length, std::size_t element_size);

}  // namespace sheaf::detail
