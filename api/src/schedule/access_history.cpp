#include "schedule/access_history.hpp"

namespace sheaf::detail {
namespace {

// Most pieces cover one cell, and a wide tree keeps their path short and the inner nodes few.
constexpr std::size_t fan_out_bits = 3;
constexpr std::size_t fan_out = std::size_t{1} << fan_out_bits;

/// Calls `visit(height, node)` for nodes that tile the range. Their ancestors all lie above its first or last cell.
template <class Visit>
void tile_with_nodes(Interval range, Visit visit) {
  for (std::size_t height = 0; !range.empty(); ++height) {
    while (!range.empty() && range.begin % fan_out != 0) visit(height, range.begin++);
    while (!range.empty() && range.end % fan_out != 0) visit(height, --range.end);
    range = {range.begin / fan_out, range.end / fan_out};
  }
}

std::size_t ancestor(std::size_t cell, std::size_t height) { return cell >> (height * fan_out_bits); }

}  // namespace

StampTree::StampTree(std::size_t cell_count, std::size_t longest) {
  for (std::size_t height = 0; height == 0 || ancestor(longest, height) != 0; ++height) {
    rows_.emplace_back().within.resize(ancestor(cell_count, height) + 1);
  }
}

Stamp StampTree::conflicts_with_many(Interval cells, bool writes) const {
  Stamp found = conflicts_above(cells.begin, writes);
  found.merge(conflicts_above(cells.end - 1, writes));
  tile_with_nodes(cells, [&](std::size_t height, std::size_t node) {
    found.merge(rows_[height].within[node].conflicts_with(writes));
  });
  return found;
}

Stamp StampTree::conflicts_above(std::size_t cell, bool writes) const {
  Stamp found;
  for (std::size_t height = 1; height < rows_.size(); ++height) {
    const Table<Stamps>& over = rows_[height].over;
    if (!over.empty()) found.merge(over[ancestor(cell, height)].conflicts_with(writes));
  }
  return found;
}

void StampTree::record_many(Interval cells, bool writes, Stamp stamp) {
  // The ancestors come first: one that is stamped below would look as if those above it were too.
  record_above(cells.begin, writes, stamp);
  record_above(cells.end - 1, writes, stamp);
  tile_with_nodes(cells, [&](std::size_t height, std::size_t node) {
    Row& row = rows_[height];
    row.within[node].record(writes, stamp);
    if (height == 0) return;
    if (row.over.empty()) row.over.resize(row.within.size());
    row.over[node].record(writes, stamp);
  });
}

// A node's stamps include its children's, so the first that does not change ends the walk.
void StampTree::record_above(std::size_t cell, bool writes, Stamp stamp) {
  for (std::size_t height = 1; height < rows_.size(); ++height) {
    if (!rows_[height].within[ancestor(cell, height)].record(writes, stamp)) return;
  }
}

AccessHistory::AccessHistory(const Cells& cells)
    : cells_(cells),
      solid_(cells.size(), cells.longest()),
      shadows_(cells.has_shadows() ? cells.size() : 0, cells.longest()) {}

Stamp AccessHistory::conflicts_with(std::span<const CellAccess> accesses) const {
  Stamp found;
  for (const CellAccess access : accesses) {
    const bool writes = access.writes != 0;
    cells_.for_each_piece(access, [&](const PatchPiece& piece) {
      found.merge(solid_.conflicts_with(piece.range, writes));
      if (cells_.has_shadows() && !piece.shadow) found.merge(shadows_.conflicts_with(piece.range, writes));
    });
  }
  return found;
}

void AccessHistory::record(std::span<const CellAccess> accesses, Stamp stamp) {
  for (const CellAccess access : accesses) {
    cells_.for_each_piece(access, [&](const PatchPiece& piece) {
      (piece.shadow ? shadows_ : solid_).record(piece.range, access.writes != 0, stamp);
    });
  }
}

}  // namespace sheaf::detail
