#include "oracle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <random>

namespace sheaf::test {
namespace {

using enum DataType;
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64, "it must hold every 64-bit integer");
static_assert(std::endian::native == std::endian::little, "elements are read as the low bytes of a word");

constexpr Exact exact_infinity = std::numeric_limits<Exact>::infinity();

const SmallFormat* small_format(DataType type) {
  static const std::map<DataType, SmallFormat> formats{
      {f16, {5, 10, true}}, {bf16, {8, 7, true}}, {f8_e4m3fn, {4, 3, false}}, {f8_e5m2, {5, 2, true}}};
  const auto found = formats.find(type);
  return found != formats.end() ? &found->second : nullptr;
}

DataType part_of(DataType type) {
  if (type == complex64) return f32;
  return type == complex128 ? f64 : type;
}

bool is_signed_integer(DataType type) { return type == i8 || type == i16 || type == i32 || type == i64; }

/// How many bit patterns the type has.
Exact patterns_of(DataType type) { return 2 * static_cast<Exact>(std::uint64_t{1} << (8 * size_of(type) - 1)); }

Exact value_of(DataType type, std::uint64_t bits) {
  if (type == boolean) return bits != 0 ? 1 : 0;
  if (type == f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == f64) return std::bit_cast<double>(bits);
  if (const SmallFormat* format = small_format(type)) return format->value_of(bits);
  const Exact value = bits;
  return is_signed_integer(type) && value >= patterns_of(type) / 2 ? value - patterns_of(type) : value;
}

std::uint64_t bits_of(DataType type, Exact value, bool saturate = false) {
  if (type == boolean) return value != 0 ? 1 : 0;
  if (type == f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (type == f64) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
  if (const SmallFormat* format = small_format(type)) return format->nearest(value, saturate && size_of(type) == 1);
  if (std::isnan(value)) return 0;
  const Exact lowest = is_signed_integer(type) ? -patterns_of(type) / 2 : 0;
  const Exact whole = std::clamp(std::trunc(value), lowest, lowest + (patterns_of(type) - 1));
  return static_cast<std::uint64_t>(whole < 0 ? whole + patterns_of(type) : whole);
}

/// One part of an element. The imaginary part of a real one is zero.
std::uint64_t load(DataType type, const Bytes& bytes, std::size_t index, std::size_t part) {
  const std::size_t size = size_of(part_of(type));
  std::uint64_t bits = 0;
  if (part * size < size_of(type)) std::memcpy(&bits, &bytes[index * size_of(type) + part * size], size);
  return bits;
}

/// Positive values at which some conversion changes its mind.
std::vector<Exact> edges() {
  std::vector<Exact> edges{0, 0.5, 1.5, exact_infinity, 0x1p-149L, 0x1p-150L, 0x1.FFFFFFp127L};
  for (const DataType type : {f16, bf16, f8_e4m3fn, f8_e5m2}) {
    const std::vector<Exact> ties = small_format(type)->ties();
    const std::size_t step = size_of(type) == 1 ? 1 : 31;  // odd, so that ties go both ways
    for (std::size_t i = 0; i < ties.size(); i += step) edges.push_back(ties[i]);
    edges.push_back(ties.back());
  }
  for (int power = 0; power <= 64; ++power) {
    edges.push_back(std::ldexp(1.0L, power));
    for (const Exact half_step : {0x1p-8L, 0x1p-24L, 0x1p-53L}) {
      edges.push_back(std::ldexp(1 + half_step, power));
      edges.push_back(std::ldexp(1 + 3 * half_step, power));
    }
  }
  return edges;
}

Bytes make_samples(DataType type) {
  const DataType part = part_of(type);
  Bytes bytes;
  const auto add = [&](std::uint64_t bits) {
    const auto* first = reinterpret_cast<const std::byte*>(&bits);
    bytes.insert(bytes.end(), first, first + size_of(part));
  };
  if (size_of(type) <= 2) {
    for (std::uint64_t bits = 0; bits < 1U << (8 * size_of(type)); ++bits) add(bits);
    return bytes;
  }
  for (const Exact edge : edges()) {
    for (const int step : {-1, 0, 1}) {
      add(bits_of(part, edge) + step);
      add(bits_of(part, -edge) + step);
    }
  }
  std::mt19937_64 random(static_cast<int>(type));
  for (int i = 0; i < 10'000; ++i) {
    add(random());
    const auto whole = static_cast<Exact>(static_cast<std::int64_t>(random()));
    add(bits_of(part, std::ldexp(whole, -static_cast<int>(random() % 96))));
  }
  return bytes;
}

}  // namespace

SmallFormat::SmallFormat(int exponent_bits, int mantissa_bits, bool has_infinity)
    : sign_(1U << (exponent_bits + mantissa_bits)), has_infinity_(has_infinity) {
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const int steps = 1 << mantissa_bits;
  const int finite = static_cast<int>(sign_) - (has_infinity ? steps : 1);
  for (int bits = 0; bits <= finite; ++bits) {
    const int exponent = bits / steps;
    const Exact fraction = static_cast<Exact>(bits % steps) / steps;
    magnitudes_.push_back(exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias));
  }
}

Exact SmallFormat::value_of(std::uint32_t bits) const {
  const std::uint32_t index = bits % sign_;
  const Exact sign = bits < sign_ ? 1 : -1;
  if (index + 1 < magnitudes_.size()) return sign * magnitudes_[index];
  return has_infinity_ && index + 1 == magnitudes_.size() ? sign * exact_infinity : std::nanl("");
}

std::uint32_t SmallFormat::nearest(Exact value, bool saturate) const {
  if (std::isnan(value)) return sign_ - 1;
  const Exact size = std::abs(value);
  std::size_t index = std::lower_bound(magnitudes_.begin() + 1, magnitudes_.end() - 1, size) - magnitudes_.begin();
  const Exact tie = (magnitudes_[index - 1] + magnitudes_[index]) / 2;
  if (size < tie || (size == tie && index % 2 == 1)) --index;
  if (saturate && index + 1 == magnitudes_.size()) --index;
  return index + (std::signbit(value) ? sign_ : 0);
}

std::vector<Exact> SmallFormat::ties() const {
  std::vector<Exact> ties;
  for (std::size_t i = 1; i < magnitudes_.size(); ++i) ties.push_back((magnitudes_[i - 1] + magnitudes_[i]) / 2);
  return ties;
}

const Bytes& samples_of(DataType type) {
  static std::map<DataType, Bytes> made;
  if (!made.contains(type)) made[type] = make_samples(type);
  return made[type];
}

std::string first_fault(DataType from, const Bytes& source, DataType to, const Bytes& result, bool saturate) {
  const std::size_t count = source.size() / size_of(from);
  if (result.size() != count * size_of(to)) return fmt::format("{} bytes for {} elements", result.size(), count);
  const auto is_nan = [&](std::uint64_t bits) { return std::isnan(value_of(part_of(to), bits)); };
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t part = 0; part < (is_complex(to) ? 2 : 1); ++part) {
      const std::uint64_t given = load(from, source, i, part);
      const std::uint64_t found = load(to, result, i, part);
      const std::uint64_t right = bits_of(part_of(to), value_of(part_of(from), given), saturate);
      if (found == right || (is_nan(found) && is_nan(right))) continue;
      return fmt::format("element {}: {} {:#x} became {} {:#x}, not {:#x}", i, name_of(from), given, name_of(to), found,
                         right);
    }
  }
  return "";
}

}  // namespace sheaf::test
