#include "support/convert.hpp"

#include <cstddef>

#include "sheaf/plugin/host_convert.hpp"
#include "support/fail.hpp"

namespace sheaf::detail {

void check_convertible(DataType from, DataType to, ConvertOptions options) {
  for (const DataType type : {from, to}) {
    if (size_of(type) == 0) fail(ErrorCode::invalid_argument, "{} is not a DataType", static_cast<int>(type));
  }
  if (is_complex(from) && !is_complex(to) && !options.real_part) {
    fail(ErrorCode::invalid_argument,
         "converting {} to {} would lose the imaginary part; use a complex type, or cast with the option real_part",
         name_of(from), name_of(to));
  }
}

void convert(DataType from_type, const void* from, DataType to_type, void* to, std::int64_t count,
             ConvertOptions options) {
  convert(from_type, from, 1, to_type, to, 1, count, options);
}

void convert(DataType from_type, const void* from, std::int64_t from_stride, DataType to_type, void* to,
             std::int64_t to_stride, std::int64_t count, ConvertOptions options) {
  check_convertible(from_type, to_type, options);
  plugin::convert_elements({from_type, static_cast<const std::byte*>(from), from_stride},
                           {to_type, static_cast<std::byte*>(to), to_stride}, count, options.saturate);
}

}  // namespace sheaf::detail
