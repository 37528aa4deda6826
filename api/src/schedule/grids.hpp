// Tells apart strided operands whose address ranges interleave, such as the rows, columns and tiles of one matrix.
//
// Where patches of one pitch interleave, memory is read as a *grid* with lines of that pitch, in which a patch is a
// box. The lines are grouped into *slabs*, at most one for each box, so an operand's size does not matter. Each node of
// a binary tree over the slabs has a key for each column. A box takes its columns' keys in the few nodes that tile its
// slabs, and casts a *shadow* on the same columns of the nodes above those. Two boxes meet exactly if a key of one is
// a key or a shadow of the other. Outside the grids, each byte has one key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "schedule/patches.hpp"
#include "schedule/table.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {

/// A range of keys, or later of cells. Two pieces conflict if they meet, unless both are shadows.
struct PatchPiece {
  Interval range;
  bool shadow = false;
};

class Grids {
 public:
  explicit Grids(std::span<const Patch> patches);

  /// Appends the pieces of one of the constructor's patches. Two patches that share a byte have pieces that conflict.
  /// Others have none, unless one has gaps that its grid does not show, or is more than `most_slabs` high.
  void append_pieces(const Patch& patch, Table<PatchPiece>& pieces) const;

 private:
  /// A higher box counts as whole columns, which bounds the number of its pieces.
  static constexpr std::size_t most_slabs = 1024;

  struct Grid;

  struct Box {
    const Grid* grid;
    Interval lines;  // As addresses.
    Interval columns;
  };

  struct Grid {
    Interval bytes;
    std::uint64_t pitch = 0;
    std::size_t patch_count = 0;
    std::size_t first_cut = 0;
    std::size_t slab_count = 0;
    std::uint64_t first_key = 0;

    [[nodiscard]] Box box(Interval lines, Interval columns) const;
    /// The tree's nodes are numbered from left to right. After them comes one that stands above all.
    [[nodiscard]] std::size_t top_node() const { return 2 * slab_count - 1; }
    [[nodiscard]] std::uint64_t key_of(std::size_t node) const { return first_key + node * pitch; }
  };

  void find_grids(std::span<const Patch> patches);
  void cut_slabs(std::span<const Patch> patches);
  template <class Visit>
  Interval for_each_box(const Patch& patch, Visit visit) const;
  template <class Visit>
  void for_each_node(const Box& box, Visit visit) const;
  /// The last grid that begins at or below the address, or null.
  [[nodiscard]] const Grid* grid_from(std::uint64_t address) const;
  /// The address must not lie inside a grid, but may be where one begins.
  [[nodiscard]] std::uint64_t key_outside(std::uint64_t address) const;

  Table<Grid> grids_;          // Disjoint and ascending.
  Table<std::uint64_t> cuts_;  // The addresses at which slabs begin.
  std::vector<bool> taken_;    // From twice a grid's `first_cut` on: the nodes in which some box has keys.
};

}  // namespace sheaf::detail
