// How deep each item lies in the graph of dependencies, and which item it would best follow in a chain.
#pragma once

#include <cstdint>
#include <limits>

#include "schedule/cells.hpp"
#include "schedule/table.hpp"

namespace sheaf::detail {

struct Step {
  static constexpr std::uint32_t no_item = std::numeric_limits<std::uint32_t>::max();

  CellAccess output{};             ///< The item's first write, if it has any.
  std::uint32_t depth = 0;         ///< The items on the longest path that ends with this one.
  std::uint32_t leader = no_item;  ///< May precede it in a chain, as an item with the same output may.

  [[nodiscard]] bool has_output_of(const Step& other) const { return output.writes != 0 && output == other.output; }
};

/// A step for each item.
Table<Step> find_depths(const Cells& cells);

}  // namespace sheaf::detail
