#pragma once

#include <bit>
#include <cstdint>
#include <numeric>

namespace sheaf::emulation {

/// A linear congruential generator with Knuth's constants: cheap enough for a draw at every switch of threads.
class Dice {
 public:
  void seed(std::uint64_t seed) { state_ = seed; }

  std::uint32_t roll() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<std::uint32_t>(state_ >> 32);
  }

  /// One of the bits that are set. It favours those above a gap.
  int pick(unsigned bits) {
    const auto start = static_cast<int>(roll() >> 27);
    return (start + std::countr_zero(std::rotr(bits, start))) % 32;
  }

  /// The same, with equal chances, which takes longer.
  int pick_evenly(unsigned bits) {
    for (unsigned skipped = roll() % std::popcount(bits); skipped > 0; --skipped) bits &= bits - 1;
    return std::countr_zero(bits);
  }

 private:
  std::uint64_t state_ = 0;
};

/// Visits each number below `count` once, from a random start with a random stride. It needs no memory.
class Shuffled {
 public:
  Shuffled(std::uint64_t count, Dice& dice) : count_(count), at_(dice.roll() % count), stride_(dice.roll() % count) {
    while (std::gcd(stride_, count) != 1) ++stride_;
  }

  std::uint64_t next() { return at_ = (at_ + stride_) % count_; }

 private:
  std::uint64_t count_;
  std::uint64_t at_;
  std::uint64_t stride_;
};

}  // namespace sheaf::emulation
