#include "schedule/access_history.hpp"

#include <algorithm>

namespace sheaf::detail {
namespace {

// Most accesses cover one cell, and a wide tree keeps their path short and the inner nodes few.
constexpr std::size_t fan_out_bits = 3;
constexpr std::size_t fan_out = std::size_t{1} << fan_out_bits;

/// Calls `visit(height, node)` for nodes that tile the range. Their ancestors all lie above its first or last cell.
template <class Visit>
void for_each_node(CellRange range, Visit visit) {
  for (std::size_t height = 0; !range.empty(); ++height) {
    while (!range.empty() && range.begin % fan_out != 0) visit(height, range.begin++);
    while (!range.empty() && range.end % fan_out != 0) visit(height, --range.end);
    range = {range.begin / fan_out, range.end / fan_out};
  }
}

std::size_t ancestor(std::size_t cell, std::size_t height) { return cell >> (height * fan_out_bits); }

}  // namespace

bool AccessHistory::Stamps::record(const CellAccess& access, const Stamp& stamp) {
  const bool changed = access.writes && writers.merge(stamp);
  return users.merge(stamp) || changed;
}

AccessHistory::AccessHistory(std::size_t cell_count) {
  for (std::size_t nodes = cell_count;; nodes = (nodes + fan_out - 1) / fan_out) {
    rows_.emplace_back().within.resize(nodes);
    if (nodes <= 1) break;
  }
}

Stamp AccessHistory::conflicts_with(const CellAccess& access) const {
  Stamp found;
  for_each_node(access.cells, [&](std::size_t height, std::size_t node) {
    found.merge(rows_[height].within[node].conflicts_with(access));
  });
  for (std::size_t height = 1; height < rows_.size(); ++height) {
    const std::vector<Stamps>& over = rows_[height].over;
    if (over.empty()) continue;
    const std::size_t first = ancestor(access.cells.begin, height);
    const std::size_t last = ancestor(access.cells.end - 1, height);
    found.merge(over[first].conflicts_with(access));
    if (last != first) found.merge(over[last].conflicts_with(access));
  }
  return found;
}

void AccessHistory::record(const CellAccess& access, const Stamp& stamp) {
  // The ancestors come first: one that is stamped below would look as if those above it were too.
  record_above(access.cells.begin, access, stamp);
  if (access.cells.end - 1 != access.cells.begin) record_above(access.cells.end - 1, access, stamp);
  for_each_node(access.cells, [&](std::size_t height, std::size_t node) {
    Row& row = rows_[height];
    row.within[node].record(access, stamp);
    if (height == 0) return;
    if (row.over.empty()) row.over.resize(row.within.size());
    row.over[node].record(access, stamp);
  });
}

void AccessHistory::prefetch(const CellAccess& access) const {
  // The rows above these are small enough to stay in the cache.
  for (std::size_t height = 0; height < std::min<std::size_t>(rows_.size(), 3); ++height) {
    const Row& row = rows_[height];
    for (const std::size_t cell : {access.cells.begin, access.cells.end - 1}) {
      const std::size_t node = ancestor(cell, height);
      __builtin_prefetch(&row.within[node].writers);
      __builtin_prefetch(&row.within[node].users.item);  // A node may lie across two cache lines.
      if (!row.over.empty()) __builtin_prefetch(&row.over[node].conflicts_with(access));
    }
  }
}

// A node's stamps include its children's, so the first that does not change ends the walk.
void AccessHistory::record_above(std::size_t cell, const CellAccess& access, const Stamp& stamp) {
  for (std::size_t height = 1; height < rows_.size(); ++height) {
    if (!rows_[height].within[ancestor(cell, height)].record(access, stamp)) return;
  }
}

}  // namespace sheaf::detail
