// Converting arrays in host memory between element types.
#pragma once

#include <cstdint>

#include "sheaf/plugin/data_type.hpp"

namespace sheaf::detail {

/// Throws for a value that is no DataType, and for complex to real unless the options ask for the real part.
void check_convertible(DataType from, DataType to, ConvertOptions options = {});

/// True if converting is copying bytes. It is not for bool, whose bytes become 0 or 1.
constexpr bool keeps_bits(DataType from, DataType to) { return from == to && to != DataType::boolean; }

/// True if the options make no difference to this conversion.
constexpr bool follows_default_rules(DataType from, DataType to, ConvertOptions options) {
  const bool saturates = options.saturate && (to == DataType::f8_e4m3fn || to == DataType::f8_e5m2);
  const bool drops_a_part = options.real_part && is_complex(from) && !is_complex(to);
  return from == to || !(saturates || drops_a_part);
}

/// Checks as check_convertible does, and converts as element_cast does. One type to itself keeps its bits, but a bool
/// byte becomes 0 or 1. The arrays need no alignment. They must not overlap, unless they are the same one.
void convert(DataType from_type, const void* from, DataType to_type, void* to, std::int64_t count,
             ConvertOptions options = {});

/// The same, where element i is `i * stride` elements from the address.
void convert(DataType from_type, const void* from, std::int64_t from_stride, DataType to_type, void* to,
             std::int64_t to_stride, std::int64_t count, ConvertOptions options = {});

}  // namespace sheaf::detail
