// Remembers which items last touched each cell.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "schedule/cells.hpp"
#include "schedule/table.hpp"

namespace sheaf::detail {

/// Stands for a set of items, each with a rank and an owner, by those of them that rank highest.
class Stamp {
 public:
  static constexpr std::uint32_t several = std::numeric_limits<std::uint32_t>::max();

  Stamp() = default;
  Stamp(std::uint32_t rank, std::uint32_t owner) : bits_(std::uint64_t{rank} << 32U | owner) {}

  /// Counts from 1; 0 for the empty set.
  [[nodiscard]] std::uint32_t rank() const { return static_cast<std::uint32_t>(bits_ >> 32U); }
  [[nodiscard]] std::uint32_t owner() const { return static_cast<std::uint32_t>(bits_); }
  [[nodiscard]] bool has_one_owner() const { return rank() != 0 && owner() != several; }

  /// Adds the other's items. False if that changes nothing.
  bool merge(Stamp other) {
    const std::uint64_t before = bits_;
    const bool tie = (bits_ ^ other.bits_) - 1 < several;  // Only the owners differ.
    bits_ = std::max(bits_, other.bits_) | (tie ? several : 0);
    return bits_ != before;
  }

 private:
  std::uint64_t bits_ = 0;
};

/// A wide segment tree over the cells. It never pushes stamps down, so a call takes O(log n) however long its range.
class StampTree {
 public:
  /// No range will have more than `longest` cells, so the tree needs no higher nodes.
  StampTree(std::size_t cell_count, std::size_t longest);

  [[nodiscard]] Stamp conflicts_with(Interval cells, bool writes) const {
    if (cells.size() != 1) return conflicts_with_many(cells, writes);
    Stamp found = rows_[0].within[cells.begin].conflicts_with(writes);
    found.merge(conflicts_above(cells.begin, writes));
    return found;
  }
  void record(Interval cells, bool writes, Stamp stamp) {
    if (cells.size() != 1) return record_many(cells, writes, stamp);
    if (rows_[0].within[cells.begin].record(writes, stamp)) record_above(cells.begin, writes, stamp);
  }
  [[nodiscard]] const void* address_of(std::size_t cell) const { return &rows_[0].within[cell]; }

 private:
  struct Stamps {
    Stamp writers;
    Stamp users;  // Readers and writers.

    [[nodiscard]] Stamp conflicts_with(bool writes) const { return writes ? users : writers; }
    bool record(bool writes, Stamp stamp) {
      const bool changed = writes && writers.merge(stamp);
      return users.merge(stamp) || changed;
    }
  };

  /// The nodes at one height.
  struct Row {
    Table<Stamps> within;  // What was recorded at a node or below it.
    Table<Stamps> over;    // What was recorded at a node, and so covers it. Empty until there is any.
  };

  [[nodiscard]] Stamp conflicts_with_many(Interval cells, bool writes) const;
  [[nodiscard]] Stamp conflicts_above(std::size_t cell, bool writes) const;
  void record_many(Interval cells, bool writes, Stamp stamp);
  void record_above(std::size_t cell, bool writes, Stamp stamp);

  std::vector<Row> rows_;  // From the cells up.
};

/// Conflicts are symmetric, so this finds predecessors if items are recorded in order, and successors if in reverse.
class AccessHistory {
 public:
  explicit AccessHistory(const Cells& cells);

  /// The recorded items that conflict with one of the accesses.
  [[nodiscard]] Stamp conflicts_with(std::span<const CellAccess> accesses) const;
  void record(std::span<const CellAccess> accesses, Stamp stamp);

  /// Visits the items in turn. Each step towards their stamps is first taken for a group of them, so that the cache
  /// misses overlap.
  template <class Visit>
  void for_each_item(std::span<const std::uint32_t> items, Visit visit) const {
    constexpr std::size_t group_size = 32;
    for (std::size_t first = 0; first < items.size(); first += group_size) {
      const auto group = items.subspan(first, std::min(group_size, items.size() - first));
      for (const std::uint32_t item : group) __builtin_prefetch(cells_.accesses_of(item).data());
      for (const std::uint32_t item : group) {
        for (const CellAccess access : cells_.accesses_of(item)) {
          if (access.one_cell != 0) __builtin_prefetch(solid_.address_of(access.first));
        }
      }
      for (const std::uint32_t item : group) visit(item);
    }
  }

 private:
  const Cells& cells_;
  StampTree solid_;
  StampTree shadows_;
};

}  // namespace sheaf::detail
