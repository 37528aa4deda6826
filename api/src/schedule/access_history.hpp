// Remembers which items last touched each cell.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "schedule/cells.hpp"

namespace sheaf::detail {

/// Stands for a set of items, by those of them that are at the highest level.
struct Stamp {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t level = 0;     ///< Counts from 1; 0 for the empty set.
  std::uint32_t chain = none;  ///< `none` unless they are all in one chain.
  std::uint32_t item = none;   ///< The latest of them, if they are in one chain.

  /// Adds the other's items. False if that changes nothing.
  bool merge(const Stamp& other) {
    if (other.level < level) return false;
    if (other.level > level || (other.chain == chain && other.item > item)) {
      *this = other;
      return true;
    }
    if (other.chain == chain || chain == none) return false;
    chain = item = none;
    return true;
  }
};

/// A wide segment tree that never pushes stamps down, so each call takes O(log n) however long its range.
class AccessHistory {
 public:
  explicit AccessHistory(std::size_t cell_count);

  /// The recorded items that the access must follow.
  [[nodiscard]] Stamp conflicts_with(const CellAccess& access) const;
  void record(const CellAccess& access, const Stamp& stamp);

  void prefetch(const CellAccess& access) const;
  /// A cheap guess at the chain that the access will follow; may be `Stamp::none`.
  [[nodiscard]] std::uint32_t likely_chain(const CellAccess& access) const {
    return rows_[0].within[access.cells.begin].conflicts_with(access).chain;
  }

 private:
  struct Stamps {
    Stamp writers;
    Stamp users;  // Readers and writers.

    [[nodiscard]] const Stamp& conflicts_with(const CellAccess& access) const {
      return access.writes ? users : writers;
    }
    bool record(const CellAccess& access, const Stamp& stamp);
  };

  /// The nodes at one height.
  struct Row {
    std::vector<Stamps> within;  // What was recorded at a node or below it.
    std::vector<Stamps> over;    // What was recorded at a node, and so covers it. Empty until there is any.
  };

  void record_above(std::size_t cell, const CellAccess& access, const Stamp& stamp);

  std::vector<Row> rows_;  // From the cells up to the root.
};

}  // namespace sheaf::detail
