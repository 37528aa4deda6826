// Puts items into chains and levels, given what each depends on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "schedule/access_history.hpp"
#include "schedule/schedule.hpp"

namespace sheaf::detail {

class Chains {
 public:
  /// An item's largest output.
  struct Output {
    std::uint64_t bytes = 0;
    std::size_t first_cell = 0;
  };

  explicit Chains(std::uint32_t item_count);

  /// Places the next item after the items in `after`, and returns its own stamp. `linked_bytes` is the size of its
  /// largest access that conflicts with `after.item`.
  Stamp add(const Stamp& after, std::uint64_t linked_bytes, Output output);

  void prefetch(std::uint32_t chain) const {
    if (chain != Stamp::none) __builtin_prefetch(&chains_[chain]);
  }

  [[nodiscard]] Schedule finish() &&;

 private:
  struct Chain {
    std::uint32_t level;  // Counts from 1.
    std::uint32_t tail;
    std::uint64_t tail_bytes;
  };

  /// The chains, in the order that they should have within their levels.
  [[nodiscard]] std::vector<std::uint32_t> running_order() const;
  /// Renumbers the chains level by level, and returns where each level starts.
  std::vector<std::uint32_t> sort_by_level();

  std::vector<Chain> chains_;
  std::vector<std::size_t> first_cells_;  // Of each chain's first output.
  std::vector<std::uint32_t> chain_of_;
  std::uint32_t level_count_ = 0;
};

}  // namespace sheaf::detail
