#include "schedule/schedule.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "schedule/access_history.hpp"
#include "schedule/cells.hpp"
#include "schedule/chains.hpp"
#include "schedule/footprints.hpp"
#include "schedule/schedule_ascending.hpp"
#include "schedule/sorted_ranges.hpp"
#include "schedule/tile_bands.hpp"

namespace sheaf::detail {
namespace {

Cells cells_of(const Footprints& footprints, const TileBands& bands) {
  SortedRanges<Interval> writes(footprints.item_count());
  footprints.for_each_write([&](const sheaf_operand& operand) { writes.add(bands.keys_of(operand)); });
  return Cells(std::move(writes).take());
}

/// Schedules any batch, in O(n log n).
class Analysis {
 public:
  explicit Analysis(const Footprints& footprints)
      : footprints_(footprints),
        bands_(footprints),
        cells_(cells_of(footprints, bands_)),
        history_(cells_.size()),
        chains_(footprints.item_count()) {}

  Schedule run() && {
    for (std::uint32_t first = 0; first < footprints_.item_count();) {
      const std::uint32_t count = std::min(group_size, footprints_.item_count() - first);
      place_group(first, count);
      first += count;
    }
    return std::move(chains_).finish();
  }

 private:
  /// Each step is taken for a group of items before the next, so that their cache misses overlap.
  static constexpr std::uint32_t group_size = 64;

  void place_group(std::uint32_t first, std::uint32_t count) {
    std::array<std::size_t, group_size + 1> starts{};
    accesses_.clear();
    for (std::uint32_t i = 0; i < count; ++i) {
      footprints_.for_each_write(first + i, [&](const sheaf_operand& operand) { note(operand, true); });
      footprints_.for_each_read(first + i, [&](const sheaf_operand& operand) { note(operand, false); });
      starts[i + 1] = accesses_.size();
    }
    cells_.locate(accesses_);
    for (const CellAccess& access : accesses_) {
      if (!access.cells.empty()) history_.prefetch(access);
    }
    for (const CellAccess& access : accesses_) {
      if (!access.cells.empty()) chains_.prefetch(history_.likely_chain(access));
    }
    for (std::uint32_t i = 0; i < count; ++i) place({accesses_.data() + starts[i], accesses_.data() + starts[i + 1]});
  }

  void note(const sheaf_operand& operand, bool writes) {
    const Interval keys = bands_.keys_of(operand);
    if (keys.meets(cells_.bounds())) accesses_.push_back({.keys = keys, .cells = {}, .writes = writes});
  }

  void place(std::span<const CellAccess> accesses) {
    Stamp after;
    std::uint64_t linked_bytes = 0;
    Chains::Output output;
    for (const CellAccess& access : accesses) {
      if (access.cells.empty()) continue;
      const Stamp conflicts = history_.conflicts_with(access);
      if (after.merge(conflicts)) linked_bytes = 0;
      if (conflicts.item == after.item) linked_bytes = std::max(linked_bytes, access.keys.size());
      if (access.writes && access.keys.size() > output.bytes) output = {access.keys.size(), access.cells.begin};
    }
    const Stamp stamp = chains_.add(after, linked_bytes, output);
    for (const CellAccess& access : accesses) {
      if (!access.cells.empty()) history_.record(access, stamp);
    }
  }

  Footprints footprints_;
  TileBands bands_;
  Cells cells_;
  AccessHistory history_;
  Chains chains_;
  std::vector<CellAccess> accesses_;
};

}  // namespace

Schedule schedule_unordered(std::uint32_t item_count) {
  if (item_count == 0) return {.order = {}, .chain_starts = {}, .level_starts = {0}};
  return {.order = {}, .chain_starts = {}, .level_starts = {0, item_count}};
}

Schedule schedule_sequential(const sheaf_batch& batch, std::span<const std::uint64_t> writes, bool one_at_a_time) {
  if (batch.item_count <= 1) return schedule_unordered(batch.item_count);
  const Footprints footprints(batch, writes);
  if (std::optional<Schedule> schedule = schedule_ascending(footprints)) return std::move(*schedule);
  if (one_at_a_time) return {.order = {}, .chain_starts = {0, batch.item_count}, .level_starts = {0, 1}};
  return Analysis(footprints).run();
}

}  // namespace sheaf::detail
