// Small files, built byte by byte without the library's writers.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "checks.hpp"
#include "sheaf/files.hpp"
#include "support/files.hpp"

namespace sheaf::test::files {

using sheaf::Array;  // and not that of the host model
using Longs = std::vector<std::int64_t>;

template <class T>
std::string bytes_in(std::endian order, const std::vector<T>& values) {
  std::string bytes;
  for (const T& value : values) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    if (order != std::endian::native) std::reverse(bytes.end() - sizeof value, bytes.end());
  }
  return bytes;
}

template <class T>
std::string big(const std::vector<T>& values) {
  return bytes_in(std::endian::big, values);
}

template <class T>
std::string little(const std::vector<T>& values) {
  return bytes_in(std::endian::little, values);
}

std::string npy_with_header(std::string_view dictionary, std::string_view data, int version = 1);
std::string npy_file(std::string_view descr, std::string_view shape, std::string_view data, bool fortran = false,
                     int version = 1);

inline constexpr std::string_view era_b = "JAVACPP";
inline constexpr std::string_view era_c = "LONG_SHAPE";
inline constexpr std::string_view era_d = "MIXED_DATA_TYPES";

std::string java_string(std::string_view text);
std::string record(std::string_view mode, std::int64_t length, std::string_view type, std::string_view data);
std::string float_record(std::string_view mode, const Floats& values);
std::string shape_record(std::string_view mode, const Longs& words);
std::string era_a_shape(const std::vector<std::int32_t>& extents, const std::vector<std::int32_t>& strides,
                        std::string_view kind = "real");
std::string gzip(std::string_view bytes);

/// `ordinal` is written only in era D; 1 is FLOAT.
std::string compressed_record(std::string_view mode, std::string_view codec, std::string_view payload,
                              std::int64_t length, std::int64_t element_size = 4, std::int32_t ordinal = 1);

Array npy_of(const std::string& bytes);
Array nd4j_of(const std::string& bytes);
std::string npy_bytes(const Array& array);
std::string nd4j_bytes(const Array& array);

/// A packed, row-major array that holds 1, 2, 3 and so on.
Array counting_array(DataType type, const Longs& extents);

Longs extents_of(const Array& array);

/// Where each element is in the buffer, in row-major order, found without Array::packed.
Longs indices_of(const Array& array);

/// In row-major order.
template <class T = double>
std::vector<T> values_of(const Array& array) {
  const std::vector<T> stored = array.buffer().to_vector<T>();
  std::vector<T> values;
  for (const std::int64_t index : indices_of(array)) values.push_back(stored.at(index));
  return values;
}

}  // namespace sheaf::test::files
