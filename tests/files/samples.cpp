#include "samples.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <sstream>

#include "sheaf/shape_helper.hpp"

namespace sheaf::test::files {

std::string npy_with_header(std::string_view dictionary, std::string_view data, int version) {
  const std::string length = little<std::uint64_t>({dictionary.size()}).substr(0, version == 1 ? 2 : 4);
  return fmt::format("\x93NUMPY{:c}{:c}{}{}{}", version, 0, length, dictionary, data);
}

std::string npy_file(std::string_view descr, std::string_view shape, std::string_view data, bool fortran, int version) {
  return npy_with_header(fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}  \n", descr,
                                     fortran ? "True" : "False", shape),
                         data, version);
}

std::string java_string(std::string_view text) { return big<std::uint64_t>({text.size()}).substr(6).append(text); }

std::string record(std::string_view mode, std::int64_t length, std::string_view type, std::string_view data) {
  const bool wide = mode == era_c || mode == era_d;
  return java_string(mode) + big(Longs{length}).substr(wide ? 0 : 4) + java_string(type) + std::string(data);
}

std::string float_record(std::string_view mode, const Floats& values) {
  return record(mode, std::ssize(values), "FLOAT", big(values));
}

std::string shape_record(std::string_view mode, const Longs& words) {
  if (mode == era_c || mode == era_d) return record(mode, std::ssize(words), "LONG", big(words));
  return record(mode, std::ssize(words), "INT", big(std::vector<std::int32_t>(words.begin(), words.end())));
}

std::string era_a_shape(const std::vector<std::int32_t>& extents, const std::vector<std::int32_t>& strides,
                        std::string_view kind) {
  return big<std::uint64_t>({extents.size()}).substr(4) + big(extents) + big(strides) + java_string("float") +
         java_string(kind);
}

std::string gzip(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string zlib(size, '\0');
  const auto* const input = reinterpret_cast<const Bytef*>(bytes.data());
  REQUIRE(::compress(reinterpret_cast<Bytef*>(zlib.data()), &size, input, bytes.size()) == Z_OK);
  // The same deflate data, with gzip's header and trailer in place of zlib's.
  const auto length = static_cast<std::uint32_t>(bytes.size());
  return std::string("\x1f\x8b\x08\0\0\0\0\0\0\0", 10) + zlib.substr(2, size - 6) +
         little<std::uint32_t>({static_cast<std::uint32_t>(crc32(0, input, length)), length});
}

std::string compressed_record(std::string_view mode, std::string_view codec, std::string_view payload,
                              std::int64_t length, std::int64_t element_size, std::int32_t ordinal) {
  return record(mode, std::ssize(payload), "COMPRESSED", java_string(codec)) +
         big(Longs{std::ssize(payload), length * element_size, length}) +
         (mode == era_d ? big(std::vector{ordinal}) : "") + std::string(payload);
}

Array npy_of(const std::string& bytes) {
  std::istringstream stream(bytes);
  return read_npy(backend(), stream);
}

Array nd4j_of(const std::string& bytes) {
  std::istringstream stream(bytes);
  return read_nd4j(backend(), stream);
}

std::string npy_bytes(const Array& array) {
  std::ostringstream stream;
  write_npy(array, stream);
  return stream.str();
}

std::string nd4j_bytes(const Array& array) {
  std::ostringstream stream;
  write_nd4j(array, stream);
  return stream.str();
}

Array counting_array(DataType type, const Longs& extents) {
  const ShapeInfo shape = backend().shapes().get(type, Layout::row_major, extents);
  return {counting(DataType::f64, shape.length()).cast(type), shape};
}

Longs extents_of(const Array& array) { return array.shape().descriptor().extents; }

Longs indices_of(const Array& array) {
  const ShapeDescriptor shape = array.shape().descriptor();
  Longs indices(shape.empty ? 0 : 1, array.offset());
  for (std::size_t axis = 0; axis < shape.extents.size(); ++axis) {
    Longs longer;
    for (const std::int64_t index : indices) {
      for (std::int64_t i = 0; i < shape.extents[axis]; ++i) longer.push_back(index + i * shape.strides[axis]);
    }
    indices = longer;
  }
  return indices;
}

}  // namespace sheaf::test::files
