// What each item of a batch reads and writes, in small consecutive numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "schedule/footprints.hpp"
#include "schedule/grids.hpp"
#include "schedule/survey.hpp"
#include "schedule/table.hpp"

namespace sheaf::detail {

/// An item's read or write of one operand.
struct CellAccess {
  std::uint64_t first : 48;  ///< Of its pieces, or the cell itself if `one_cell`.
  std::uint64_t piece_count : 14;
  std::uint64_t one_cell : 1;  ///< Its only piece is one cell, and no shadow. Most are, and need no look-up.
  std::uint64_t writes : 1;

  bool operator==(const CellAccess&) const = default;
};

/// Cuts the keys at both ends of each written piece. The parts that some write covers are the cells, so a piece meets
/// a written one exactly if the two have a cell in common. Pieces without cells are dropped.
class Cells {
 public:
  Cells(const Footprints& footprints, const Survey& survey);

  [[nodiscard]] std::uint32_t item_count() const { return static_cast<std::uint32_t>(starts_.size() - 1); }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// The most cells that a piece has.
  [[nodiscard]] std::size_t longest() const { return longest_; }
  [[nodiscard]] bool has_shadows() const { return has_shadows_; }

  /// The writes come first.
  [[nodiscard]] std::span<const CellAccess> accesses_of(std::uint32_t item) const {
    return {accesses_.data() + starts_[item], accesses_.data() + starts_[item + 1]};
  }
  template <class Visit>
  void for_each_piece(CellAccess access, Visit visit) const {
    if (access.one_cell != 0) return visit(PatchPiece{{access.first, access.first + std::uint64_t{1}}});
    for (const PatchPiece& piece : std::span(pieces_).subspan(access.first, access.piece_count)) visit(piece);
  }
  /// A write always has one.
  [[nodiscard]] std::uint64_t first_cell_of(CellAccess write) const {
    return write.one_cell != 0 ? write.first : pieces_[write.first].range.begin;
  }

 private:
  /// Leaves the number of its patch in each access's `first`.
  Table<Patch> list_accesses(const Footprints& footprints, const Survey& survey);
  /// Gives an access to each patch, which writes if any item does.
  Table<CellAccess> list_pieces(const Table<Patch>& patches);
  void number_cells(const Table<CellAccess>& patches);
  void drop_empty_pieces(Table<CellAccess>& patches);

  Table<std::size_t> starts_;  // Of each item's accesses.
  Table<CellAccess> accesses_;
  Table<PatchPiece> pieces_;
  std::size_t size_ = 0;
  std::size_t longest_ = 0;
  bool has_shadows_ = false;
};

}  // namespace sheaf::detail
