// The header of a record. nd4j_data.cpp reads what follows it.
#include "files/nd4j_record.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

struct JavaType {
  std::string_view name;
  std::optional<DataType> type;
};

/// In the order of Java's ordinals.
constexpr std::array<JavaType, 15> java_types{{{"DOUBLE", DataType::f64},
                                               {"FLOAT", DataType::f32},
                                               {"HALF", DataType::f16},
                                               {"LONG", DataType::i64},
                                               {"INT", DataType::i32},
                                               {"SHORT", DataType::i16},
                                               {"UBYTE", DataType::u8},
                                               {"BYTE", DataType::i8},
                                               {"BOOL", DataType::boolean},
                                               {"UTF8", std::nullopt},
                                               {"COMPRESSED", std::nullopt},
                                               {"BFLOAT16", DataType::bf16},
                                               {"UINT16", DataType::u16},
                                               {"UINT32", DataType::u32},
                                               {"UINT64", DataType::u64}}};

DataType type_named(std::string_view name) {
  const auto* const found = std::ranges::find(java_types, name, &JavaType::name);
  if (found != java_types.end() && found->type) return *found->type;
  if (name == "UTF8") fail(ErrorCode::unsupported, "it holds strings (UTF8), and Sheaf reads only numbers");
  fail(ErrorCode::invalid_argument, "a record has the type {}, which is none of ND4J's element types",
       quoted_text(name));
}

/// Empty for a type that ND4J lacks.
std::string_view java_name(DataType type) {
  const auto* const found = std::ranges::find(java_types, std::optional(type), &JavaType::type);
  return found == java_types.end() ? "" : found->name;
}

DataType type_of_ordinal(std::int32_t ordinal) {
  if (ordinal < 0 || ordinal >= std::ssize(java_types)) {
    fail(ErrorCode::invalid_argument, "a compressed record has the unknown type number {}", ordinal);
  }
  return type_named(java_types[ordinal].name);
}

/// Before era D a compressed record names no type, but those releases computed only in floating point.
DataType float_type_for(std::int64_t bytes, std::int64_t length) {
  const std::int64_t size = length > 0 ? bytes / length : 4;
  if (size == 2) return DataType::f16;
  return size == 8 ? DataType::f64 : DataType::f32;
}

/// Follows the type COMPRESSED. Until now, the header's length has counted the compressed bytes.
void read_compression(Source& source, RecordHeader& header) {
  const std::string_view what = "a field of a compressed record";
  header.codec = read_java_string(source, what);
  if (header.codec.empty()) fail(ErrorCode::invalid_argument, "a compressed record names no codec");
  if (header.codec.ends_with("THRESHOLD")) {
    fail(ErrorCode::unsupported,
         "it is compressed with {}, which holds a sparse update and not the values; decompress it in ND4J first",
         quoted_text(header.codec));
  }
  header.compressed_bytes = source.integer<std::int64_t>(what);
  if (header.compressed_bytes != header.length) {
    fail(ErrorCode::invalid_argument, "a compressed record gives its size as both {} and {} bytes", header.length,
         header.compressed_bytes);
  }
  const auto original_bytes = source.integer<std::int64_t>(what);
  header.length = source.integer<std::int64_t>(what);
  header.type = header.mode == era_d_mode ? type_of_ordinal(source.integer<std::int32_t>(what))
                                          : float_type_for(original_bytes, header.length);
  if (declared_bytes(header.length, size_of(header.type)) != original_bytes) {
    fail(ErrorCode::invalid_argument, "a compressed record says that {} × {} took {} bytes", header.length,
         name_of(header.type), original_bytes);
  }
}

/// For names, which are shorter than 128 bytes.
std::string java_string_bytes(std::string_view name) {
  return std::string{0, static_cast<char>(name.size())}.append(name);
}

}  // namespace

std::string read_java_string(Source& source, std::string_view what) {
  return source.text(source.integer<std::uint16_t>(what), what);
}

RecordHeader read_record_header(Source& source) {
  RecordHeader header;
  header.mode = read_java_string(source, "a record's mode");
  const bool wide = header.mode == era_c_mode || header.mode == era_d_mode;
  if (!wide && header.mode != "DIRECT" && header.mode != "HEAP" && header.mode != "JAVACPP") {
    fail(ErrorCode::invalid_argument,
         "a record has the mode {}, and ND4J's are DIRECT, HEAP, JAVACPP, LONG_SHAPE and MIXED_DATA_TYPES",
         quoted_text(header.mode));
  }
  const std::string_view what = "a record's length";
  header.length = wide ? source.integer<std::int64_t>(what) : source.integer<std::int32_t>(what);
  if (header.length < 0) fail(ErrorCode::invalid_argument, "a record has the negative length {}", header.length);

  const std::string type = read_java_string(source, "a record's type");
  if (type == "COMPRESSED") {
    read_compression(source, header);
  } else {
    // The releases with 32-bit lengths wrote floats under the name LONG.
    header.type = type == "LONG" && !wide ? DataType::f32 : type_named(type);
  }
  return header;
}

bool nd4j_has(DataType type) { return !java_name(type).empty(); }

std::string record_header_bytes(DataType type, std::int64_t length) {
  if (nd4j_has(type))
    return java_string_bytes(era_d_mode) + big_endian_bytes(length) + java_string_bytes(java_name(type));
  fail(ErrorCode::unsupported, "ND4J has no type {}; {}", name_of(type),
       is_complex(type) ? "write .npy, or cast to the real part, as `sheaf convert --dtype f64 --real-part` does"
                        : "cast to f16, which holds every value, as `sheaf convert --dtype f16` does");
}

std::string big_endian_bytes(std::int64_t number) {
  const auto bytes = std::bit_cast<std::array<char, 8>>(boost::endian::native_to_big(number));
  return {bytes.begin(), bytes.end()};
}

}  // namespace sheaf::detail
