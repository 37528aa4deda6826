// A counter-based random generator, for host and CUDA code.
#pragma once

#include <cstdint>

#include "sheaf/plugin/small_float.hpp"

namespace sheaf::plugin {

/// The SplitMix64 sequence of a key, read in any order. It has no state, so threads need not agree on who draws what.
class RandomSequence {
 public:
  RandomSequence() = default;
  /// The key should itself be random, as a number from another sequence is.
  SHEAF_HOST_DEVICE constexpr explicit RandomSequence(std::uint64_t key) noexcept : key_(key) {}

  /// Seeds that differ little give unrelated sequences.
  SHEAF_HOST_DEVICE static constexpr RandomSequence of_seed(std::uint64_t seed) noexcept {
    return RandomSequence(RandomSequence(seed)[0]);
  }

  SHEAF_HOST_DEVICE constexpr std::uint64_t operator[](std::uint64_t counter) const noexcept {
    std::uint64_t bits = key_ + (counter + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31U);
  }

 private:
  std::uint64_t key_ = 0;
};

SHEAF_HOST_DEVICE constexpr std::uint32_t high_half(std::uint64_t bits) noexcept {
  return static_cast<std::uint32_t>(bits >> 32U);
}
SHEAF_HOST_DEVICE constexpr std::uint32_t low_half(std::uint64_t bits) noexcept {
  return static_cast<std::uint32_t>(bits);
}

/// Scales 32 bits to a number below `limit`.
SHEAF_HOST_DEVICE constexpr std::uint32_t scaled_below(std::uint32_t bits, std::uint32_t limit) noexcept {
  return high_half(std::uint64_t{bits} * limit);
}

/// Scales 32 bits to a multiple of 2^-24 from 0 up to, but not including, 1.
SHEAF_HOST_DEVICE constexpr float unit_float(std::uint32_t bits) noexcept {
  return static_cast<float>(static_cast<std::int32_t>(bits >> 8U)) * 0x1p-24F;
}

// An alias table draws from any distribution with one look-up. A draw picks a column evenly, and then either the
// column's own number or its alias. The alias is stored as a fraction of the table's length, so no entry can lead out
// of range.

/// The entry of a column that gives its own number with the chance `own`, which is below 1, and otherwise `alias`.
constexpr std::uint64_t alias_entry(double own, std::uint32_t alias, std::uint32_t length) noexcept {
  const std::uint64_t fraction = ((std::uint64_t{alias} << 32U) + length - 1) / length;
  return fraction << 32U | static_cast<std::uint32_t>(own * 0x1p32);
}

/// The entry that a draw with these bits reads.
SHEAF_HOST_DEVICE constexpr std::uint32_t alias_column(std::uint64_t bits, std::uint32_t length) noexcept {
  return scaled_below(high_half(bits), length);
}

SHEAF_HOST_DEVICE constexpr std::uint32_t draw_from_alias_table(std::uint64_t bits, const std::uint64_t* table,
                                                                std::int64_t stride, std::uint32_t length) noexcept {
  const std::uint32_t column = alias_column(bits, length);
  const std::uint64_t entry = table[column * stride];
  const std::uint32_t alias = scaled_below(high_half(entry), length);
  const std::uint32_t own = 0U - static_cast<std::uint32_t>(low_half(bits) < low_half(entry));
  return (column & own) | (alias & ~own);  // a branch here could not be predicted
}

}  // namespace sheaf::plugin
