// A whole ND4J array: a shape, and then a data record.
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "files/formats.hpp"
#include "files/nd4j_record.hpp"
#include "shapes/shape_words.hpp"
#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::int64_t most_shape_words = 2 * max_rank + 4;

/// What a file says about an array before its data.
struct StoredShape {
  std::string era;
  ShapeDescriptor descriptor{};
  bool typed = false;  ///< If not, the data record's type applies.
  std::int64_t offset = 0;
};

StoredShape read_era_a_shape(Source& source) {
  const auto rank = source.integer<std::int32_t>("the rank");
  if (rank > max_rank) fail(ErrorCode::out_of_range, "it has rank {}, and the limit is {}", rank, max_rank);
  StoredShape shape{.era = "A"};
  for (int i = 0; i < rank; ++i) shape.descriptor.extents.push_back(source.integer<std::int32_t>("an extent"));
  for (int i = 0; i < rank; ++i) shape.descriptor.strides.push_back(source.integer<std::int32_t>("a stride"));
  const std::string precision = read_java_string(source, "the precision");
  const std::string kind = read_java_string(source, "the kind of number");
  if (kind == "complex") fail(ErrorCode::unsupported, "it holds ND4J's old complex numbers, which Sheaf does not read");
  if ((precision != "float" && precision != "double") || kind != "real") {
    fail(ErrorCode::invalid_argument,
         "it starts like an array of ND4J 0.4, but has {} and {} where 'float' or 'double', and 'real', belong",
         quoted_text(precision), quoted_text(kind));
  }
  return shape;
}

StoredShape shape_of_words(std::vector<std::int64_t> words, std::string_view mode) {
  StoredShape shape{.era = mode == era_c_mode ? "C" : "B"};
  if (mode == era_d_mode) shape.era = "D";
  if (words.size() >= 4) {
    std::int64_t& flags = words[words.size() - 3];
    if (mode != era_d_mode) shape.offset = std::exchange(flags, 0);
    flags &= ~compressed_flag;
    shape.typed = (flags & ~empty_flag) != 0;
  }
  const ShapeView view = parse_words(words, DataType::f32);
  if (!nd4j_has(view.type)) {
    fail(ErrorCode::invalid_argument, "its shape has Sheaf's own flags for {}, which ND4J lacks", name_of(view.type));
  }
  shape.descriptor = {.type = view.type,
                      .layout = view.layout,
                      .extents = {view.extents.begin(), view.extents.end()},
                      .strides = {view.strides.begin(), view.strides.end()},
                      .empty = view.empty};
  return shape;
}

/// ND4J 1.0.0-M2 writes no data record for an array without a buffer, so what comes next may be the next shape.
bool data_record_follows(Source& source) {
  const std::string empty_record = record_header_bytes(DataType::i64, 0);
  const std::size_t mode_end = 2 + era_d_mode.size();
  const std::size_t length_end = mode_end + sizeof(std::int64_t);
  const std::string next = source.peek(length_end);
  if (next.empty() || !empty_record.starts_with(next.substr(0, mode_end))) return false;
  return empty_record.starts_with(next) || !source.peek(empty_record.size()).ends_with("\0\4LONG"sv);
}

/// True if the elements lie side by side, in any order of the axes. The strides are known to stay inside the data.
bool is_dense(const ShapeDescriptor& shape) {
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < shape.extents.size(); ++axis) {
    if (shape.extents[axis] > 1) axes.emplace_back(std::abs(shape.strides[axis]), shape.extents[axis]);
  }
  std::ranges::sort(axes);
  std::int64_t covered = 1;
  for (const auto& [stride, extent] : axes) {
    if (stride != covered) return false;
    covered *= extent;
  }
  return true;
}

void check_data_fits(const StoredShape& shape, const RecordHeader& data) {
  if (shape.typed && shape.descriptor.type != data.type) {
    fail(ErrorCode::invalid_argument, "its shape has the type {}, but its data has {}", name_of(shape.descriptor.type),
         name_of(data.type));
  }
  const ShapeWords words(view_of(shape.descriptor));
  // ND4J copies a view before it writes it. Strides that repeat elements would let a few bytes stand for any number.
  if (words.reader().length() > data.length) {
    fail(ErrorCode::invalid_argument, "its shape has {} elements, but its data has only {}", words.reader().length(),
         data.length);
  }
  words.reader().check_fits(data.length, shape.offset);
  if (data.length > 0 && words.reader().length() == data.length && !is_dense(shape.descriptor)) {
    fail(ErrorCode::invalid_argument, "its shape {} with strides {} repeats some of its data, and skips the rest",
         shape.descriptor.extents, shape.descriptor.strides);
  }
}

FileContents read_data(Source& source, const Backend& backend, StoredShape shape) {
  FileContents contents{.array = {}, .format = FileFormat::nd4j, .version = shape.era};
  DataBuffer buffer;
  if (shape.era == "D" && ShapeWords(view_of(shape.descriptor)).reader().empty() && !data_record_follows(source)) {
    buffer = backend.allocate(shape.descriptor.type, 0);
  } else {
    RecordHeader data = read_record_header(source);
    if (shape.era == "A" && data.type == DataType::i32) data.type = DataType::f32;  // It wrote floats under that name.
    check_data_fits(shape, data);
    buffer = read_record_data(source, backend, data);
    contents.compression = data.codec;
  }
  shape.descriptor.type = buffer.type();
  contents.array = Array(buffer, backend.shapes().get(shape.descriptor), shape.offset);
  return contents;
}

bool can_be_shape(const RecordHeader& record) {
  return (record.type == DataType::i32 || record.type == DataType::i64) && record.codec.empty();
}

/// The number of words at the record's start that have the form of a shape, or 0.
std::int64_t leading_shape_words(const DataBuffer& record) {
  if (record.length() < 4) return 0;
  const auto rank = record.get<std::int64_t>(0);
  if (rank < 0 || rank > (record.length() - 4) / 2) return 0;
  const auto order = record.get<std::int64_t>(2 * rank + 3);
  return order == 'c' || order == 'f' ? 2 * rank + 4 : 0;
}

/// A record with the form of a shape starts an array, even a cut one. So does a shape with damaged words or a damaged
/// length, if more follows it.
bool starts_array(Source& source, const DataBuffer& record, const RecordHeader& header) {
  if (!can_be_shape(header)) return false;
  const std::int64_t words = leading_shape_words(record);
  if (words > 0 && words == header.length) return true;
  return (words > 0 || header.length <= most_shape_words) && !source.peek(1).empty();
}

FileContents as_vector(const DataBuffer& buffer, const RecordHeader& record) {
  return {.array = {buffer, buffer.backend().shapes().vector(buffer.type(), buffer.length())},
          .format = FileFormat::nd4j_buffer,
          .version = record.mode,
          .compression = record.codec};
}

}  // namespace

FileContents read_nd4j(Source& source, const Backend& backend, bool allow_buffer) {
  if (source.peek(2) == "\0\0"sv) return read_data(source, backend, read_era_a_shape(source));

  const RecordHeader first = read_record_header(source);
  if (!allow_buffer && (!can_be_shape(first) || first.length > most_shape_words)) {
    fail(ErrorCode::invalid_argument,
         "its first record ({} × {}) is no shape of rank {} or less; if it is a single buffer, use read_nd4j_buffer",
         first.length, name_of(first.type), max_rank);
  }
  const DataBuffer record = read_record_data(source, backend, first);
  if (allow_buffer && !starts_array(source, record, first)) return as_vector(record, first);
  return read_data(source, backend, shape_of_words(record.to_vector<std::int64_t>(), first.mode));
}

void write_nd4j(const Sink& sink, const Array& array) {
  const std::string data_header = record_header_bytes(array.shape().type(), array.shape().length());
  const Array packed = array.packed(array.shape().layout());
  const std::span<const std::int64_t> words = packed.shape().words();
  std::string header = record_header_bytes(DataType::i64, std::ssize(words));
  for (const std::int64_t word : words) header += big_endian_bytes(word);
  write_elements(sink, header + data_header, packed.buffer(), std::endian::big);
}

}  // namespace sheaf::detail
