// Floating-point numbers of one and two bytes, for host and CUDA code.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "sheaf/plugin/helpers/host_device.hpp"

namespace sheaf {
namespace detail {

template <class T>
concept WideFloat = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept Integer = std::integral<T> && sizeof(T) <= 8;

template <class T>
concept Number = Integer<T> || WideFloat<T>;

/// The encodings of a sign, an exponent and a mantissa. Without infinity, only all ones is a NaN.
template <int ExponentBits, int MantissaBits, bool HasInfinity = true>
struct FloatFormat {
  static constexpr int width = 1 + ExponentBits + MantissaBits;
  using Word = std::conditional_t<(width > 32), std::uint64_t, std::uint32_t>;

  static constexpr int mantissa_bits = MantissaBits;
  static constexpr Word bias = (Word{1} << (ExponentBits - 1)) - 1;
  static constexpr Word sign = Word{1} << (width - 1);
  static constexpr Word mantissa = (Word{1} << MantissaBits) - 1;
  static constexpr Word largest = sign - 2 - (HasInfinity ? mantissa : 0);
  static constexpr Word last_number = largest + (HasInfinity ? 1 : 0);  ///< Greater magnitudes are NaNs.
  static constexpr Word quiet_nan = (largest + 1) | (Word{1} << (MantissaBits - 1));
};

template <WideFloat T>
using FormatOf = std::conditional_t<sizeof(T) == 4, FloatFormat<8, 23>, FloatFormat<11, 52>>;

/// Drops the last `count` bits, to nearest and ties to even.
template <class Word>
SHEAF_HOST_DEVICE constexpr Word round_off(Word bits, Word count) noexcept {
  return (bits + (Word{1} << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

/// The bits of `value` in the format To. Integer arithmetic makes them the same on every processor, in every mode.
template <class To, WideFloat Wide>
SHEAF_HOST_DEVICE constexpr std::uint32_t narrowed(Wide value, bool saturate) noexcept {
  using From = FormatOf<Wide>;
  using Word = typename From::Word;
  constexpr Word dropped = From::mantissa_bits - To::mantissa_bits;
  constexpr Word rebias = From::bias - To::bias;
  const auto bits = __builtin_bit_cast(Word, value);
  const Word magnitude = bits & ~From::sign;
  const Word exponent = magnitude >> From::mantissa_bits;
  const Word limit = To::largest + (saturate ? 0 : 1);

  Word result = 0;
  if (magnitude > From::last_number) {
    result = To::quiet_nan | ((magnitude >> dropped) & To::mantissa);
  } else if (rebias == 0 || exponent > rebias) {
    const Word rounded = round_off(magnitude - (rebias << From::mantissa_bits), dropped);
    result = rounded < limit ? rounded : limit;
  } else if (exponent + To::mantissa_bits >= rebias) {  // at least half of the least subnormal
    result = round_off((magnitude & From::mantissa) | (From::mantissa + 1), dropped + 1 + rebias - exponent);
  }
  return static_cast<std::uint32_t>(result | ((bits & From::sign) >> (From::width - To::width)));
}

/// Bits that a double cannot hold are folded into one that it can, so the only rounding is the last.
template <class To, Integer T>
SHEAF_HOST_DEVICE constexpr std::uint32_t narrowed(T value, bool saturate) noexcept {
  bool negative = false;
  if constexpr (std::is_signed_v<T>) negative = value < 0;
  const auto word = static_cast<std::uint64_t>(+value);
  std::uint64_t magnitude = negative ? 0 - word : word;
  constexpr std::uint64_t low = 0x7FF;
  if (magnitude >> 53 != 0) magnitude = (magnitude | ((magnitude & low) + low)) & ~low;
  return narrowed<To>(static_cast<double>(magnitude), saturate) | (negative ? 1U << (To::width - 1) : 0U);
}

template <class From>
SHEAF_HOST_DEVICE constexpr float widened(std::uint32_t bits) noexcept {
  using To = FormatOf<float>;
  constexpr int added = To::mantissa_bits - From::mantissa_bits;
  constexpr std::uint32_t rebias = To::bias - From::bias;
  const std::uint32_t magnitude = bits & ~From::sign;

  std::uint32_t result = (magnitude << added) + (rebias << To::mantissa_bits);
  if (magnitude > From::largest) result |= magnitude > From::last_number ? To::quiet_nan : To::last_number;
  if constexpr (rebias != 0) {
    constexpr float least = 1.0F / (1U << (From::bias - 1 + From::mantissa_bits));
    if (magnitude <= From::mantissa) result = __builtin_bit_cast(std::uint32_t, static_cast<float>(magnitude) * least);
  }
  return __builtin_bit_cast(float, result | ((bits & From::sign) << (To::width - From::width)));
}

}  // namespace detail

/// Stores a number, and computes and compares as the float that it converts to.
template <int ExponentBits, int MantissaBits, bool HasInfinity = true>
class SmallFloat {
  using Format = detail::FloatFormat<ExponentBits, MantissaBits, HasInfinity>;

 public:
  using Bits = std::conditional_t<Format::width == 8, std::uint8_t, std::uint16_t>;

  SmallFloat() = default;

  /// Rounds once, to nearest even. Too large a value gives infinity, or NaN in a type without one. A NaN becomes quiet,
  /// and keeps its sign and its first mantissa bits.
  template <detail::Number T>
  SHEAF_HOST_DEVICE constexpr explicit SmallFloat(T value) noexcept
      : bits_(static_cast<Bits>(detail::narrowed<Format>(value, false))) {}

  /// Like the constructor, but too large a value, or infinity, gives the largest finite one of its sign.
  template <class T>
  SHEAF_HOST_DEVICE static constexpr SmallFloat saturated(T value) noexcept {
    return from_bits(static_cast<Bits>(detail::narrowed<Format>(+value, true)));
  }

  SHEAF_HOST_DEVICE static constexpr SmallFloat from_bits(Bits bits) noexcept {
    SmallFloat number{};
    number.bits_ = bits;
    return number;
  }

  [[nodiscard]] SHEAF_HOST_DEVICE constexpr Bits bits() const noexcept { return bits_; }

  // NOLINTNEXTLINE(google-explicit-constructor): it is exact
  SHEAF_HOST_DEVICE constexpr operator float() const noexcept { return detail::widened<Format>(bits_); }

 private:
  Bits bits_;
};

using Float16 = SmallFloat<5, 10>;
using BFloat16 = SmallFloat<8, 7>;
using Float8E4M3fn = SmallFloat<4, 3, false>;
using Float8E5M2 = SmallFloat<5, 2>;

}  // namespace sheaf
