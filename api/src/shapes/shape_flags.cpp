// The flags word of a shape.
#include <array>
#include <string_view>
#include <utility>

#include "shapes/shape_words.hpp"
#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

constexpr std::int64_t bit(unsigned number) { return static_cast<std::int64_t>(std::uint64_t{1} << number); }

constexpr std::int64_t unsigned_flag = bit(23);

/// Sheaf's own flags start at bit 40, far above any that ND4J uses.
constexpr std::pair<DataType, std::int64_t> type_flags[] = {
    {DataType::boolean, bit(19)},
    {DataType::i8, bit(15)},
    {DataType::i16, bit(16)},
    {DataType::i32, bit(17)},
    {DataType::i64, bit(18)},
    {DataType::u8, bit(15) | unsigned_flag},
    {DataType::u16, bit(16) | unsigned_flag},
    {DataType::u32, bit(17) | unsigned_flag},
    {DataType::u64, bit(18) | unsigned_flag},
    {DataType::f16, bit(12)},
    {DataType::bf16, bit(11)},
    {DataType::f32, bit(13)},
    {DataType::f64, bit(14)},
    {DataType::f8_e4m3fn, bit(40)},
    {DataType::f8_e5m2, bit(41)},
    {DataType::complex64, bit(42)},
    {DataType::complex128, bit(43)},
};

constexpr auto flags_by_type = [] {
  std::array<std::int64_t, std::size(type_flags) + 1> table{};
  for (const auto& [type, flags] : type_flags) table.at(static_cast<std::size_t>(type)) = flags;
  return table;
}();

/// What ND4J can flag, and Sheaf has no arrays of.
constexpr std::pair<std::int64_t, std::string_view> foreign_flags[] = {
    {bit(1) | bit(4) | bit(5) | bit(6) | bit(7), "sparse or ragged data"},
    {compressed_flag, "compressed data"},
    {bit(9), "ND4J's own complex numbers"},
    {bit(10), "quantized data"},
    {bit(20) | bit(22) | bit(24), "strings"},
    {bit(21), "extra properties"},
    {bit(25), "a padded buffer"},
};

}  // namespace

std::int64_t flags_of(DataType type) {
  const auto number = static_cast<std::size_t>(type);
  if (number == 0 || number >= flags_by_type.size()) fail(ErrorCode::invalid_argument, "{} is not a DataType", number);
  return flags_by_type[number];
}

DataType type_of_flags(std::int64_t flags) {
  for (const auto& [type, known] : type_flags) {
    if ((flags & ~empty_flag) == known) return type;
  }
  for (const auto& [mask, meaning] : foreign_flags) {
    if (flags > 0 && (flags & mask) != 0) {
      fail(ErrorCode::unsupported, "the shape's flags {} mark {}; only plain, dense arrays of numbers are supported",
           flags, meaning);
    }
  }
  fail(ErrorCode::invalid_argument, "the shape's flags {} do not name one element type, as {} does for f32", flags,
       flags_of(DataType::f32));
}

}  // namespace sheaf::detail
