// The distinct stretches of memory that the operands of a batch cover.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "schedule/table.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {

/// Holds an operand: lines of `width` bytes that start `pitch` apart, or all of `bytes` if the two are 0.
struct Patch {
  Interval bytes;
  std::uint64_t pitch = 0;
  std::uint64_t width = 0;

  bool operator==(const Patch&) const = default;
};

/// Exact, unless both of the operand's sides have gaps: then it may keep only those of the sparser side.
Patch patch_of(const sheaf_operand& operand);

/// Numbers patches as they first appear. Items that depend on each other mostly name the same ones, so whatever is
/// worked out for a patch serves several items.
class PatchNumbers {
 public:
  explicit PatchNumbers(std::size_t expected) { patches_.reserve(expected); }

  static constexpr std::size_t group_size = 64;

  /// Gives the numbers of up to `group_size` patches.
  std::array<std::size_t, group_size> numbers_of(std::span<const Patch> patches);

  [[nodiscard]] Table<Patch> take() && { return std::move(patches_); }

 private:
  struct Slot {
    std::uint64_t number : 48;
    std::uint64_t tag : 16;  // 0 if the slot is free.
  };

  /// Where to search for a patch.
  struct Probe {
    std::uint64_t bucket;
    std::uint64_t step;

    [[nodiscard]] std::uint16_t tag() const { return static_cast<std::uint16_t>(step); }
  };

  static Probe probe_for(const Patch& patch);
  /// The first slot that is free, or has the probe's tag and a number that `accepts`.
  template <class Accepts>
  Slot& search(Probe probe, Accepts accepts);
  void grow();

  Table<Patch> patches_;
  Table<Slot> slots_ = Table<Slot>(4 * group_size);  // A hash table, at most half full.
};

}  // namespace sheaf::detail
