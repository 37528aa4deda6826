// Whether strided operands share memory. Each operand lies inside its buffer, and has the form that abi.h describes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/data_type.hpp"

namespace sheaf::detail {

/// The addresses from `begin` up to, but not including, `end`.
struct Interval {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool empty() const { return begin == end; }
  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  [[nodiscard]] bool meets(const Interval& other) const { return begin < other.end && other.begin < end; }
  /// True if they meet, or one ends where the other begins.
  [[nodiscard]] bool adjoins(const Interval& other) const { return begin <= other.end && other.begin <= end; }
  bool operator==(const Interval&) const = default;
};

/// The shortest interval that holds both.
inline Interval hull_of(const Interval& x, const Interval& y) {
  if (x.empty() || y.empty()) return x.empty() ? y : x;
  return {std::min(x.begin, y.begin), std::max(x.end, y.end)};
}

/// True if no two share an address.
bool are_apart(std::vector<Interval> intervals);

/// A table, because g++ compiles the switch in `size_of` to an indirect jump here.
inline std::uint64_t element_size_of(const sheaf_operand& operand) {
  static constexpr auto sizes = [] {
    std::array<std::uint8_t, 256> table{};
    for (unsigned type = 0; type < table.size(); ++type) table[type] = size_of(static_cast<DataType>(type));
    return table;
  }();
  return sizes[static_cast<std::uint8_t>(operand.type)];
}

/// From an operand's lowest byte to its highest; {0, 0} if it has no elements.
inline Interval bounds_of(const sheaf_operand& operand) {
  if (operand.address == 0) return {};
  const std::int64_t down = (operand.rows - 1) * operand.row_stride;
  const std::int64_t across = (operand.cols - 1) * operand.col_stride;
  const std::int64_t lowest = std::min<std::int64_t>(down, 0) + std::min<std::int64_t>(across, 0);
  const std::int64_t highest = down + across - lowest;
  const std::uint64_t size = element_size_of(operand);
  return {operand.address + static_cast<std::uint64_t>(lowest) * size,
          operand.address + static_cast<std::uint64_t>(highest + 1) * size};
}

/// The multiples of `step` from 0 to `reach`, in bytes.
struct Axis {
  std::uint64_t step = 0;
  std::uint64_t reach = 0;
};

/// An operand without its direction or transposition: an element starts at its lowest byte plus one value of each side.
struct Sides {
  Axis inner;  ///< The side with the smaller step.
  Axis outer;
  std::uint64_t element_size = 0;
};

/// The operand must have elements.
inline Sides sides_of(const sheaf_operand& operand) {
  const std::uint64_t size = element_size_of(operand);
  const auto side = [size](std::int64_t length, std::int64_t stride) {
    const std::uint64_t step = static_cast<std::uint64_t>(std::abs(stride)) * size;
    return Axis{step, step * static_cast<std::uint64_t>(length - 1)};
  };
  const Axis down = side(operand.rows, operand.row_stride);
  const Axis across = side(operand.cols, operand.col_stride);
  return down.step < across.step ? Sides{down, across, size} : Sides{across, down, size};
}

/// True if two of the operand's elements are in one place. Exact.
bool overlaps_itself(const sheaf_operand& operand);

/// A quick test that most operands pass, and none that overlaps itself.
inline bool has_rows_apart(const sheaf_operand& operand) {
  return (operand.col_stride == 1 || operand.cols == 1) && (operand.row_stride >= operand.cols || operand.rows == 1);
}

/// True if some byte belongs to an element of each. Exact, so interleaved operands and tiles of one matrix share none.
bool share_memory(const sheaf_operand& first, const sheaf_operand& second);

}  // namespace sheaf::detail
