// Puts items into chains and levels.
#pragma once

#include <cstdint>

#include "schedule/cells.hpp"
#include "schedule/table.hpp"

namespace sheaf::detail {

struct Chains {
  struct Place {
    std::uint32_t level;       ///< Counts from 0.
    std::uint64_t first_cell;  ///< Of the chain's first output.
  };

  Table<Place> places;            ///< One for each chain.
  Table<std::uint32_t> chain_of;  ///< One for each item.
  std::uint32_t level_count = 0;
};

/// The span, which is the sum over the levels of their longest chains, is at most twice the longest path of items whose
/// cells conflict.
Chains form_chains(const Cells& cells);

}  // namespace sheaf::detail
