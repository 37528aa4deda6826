#include "schedule/grids.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "support/radix_sort.hpp"

namespace sheaf::detail {
namespace {

/// In the order of their addresses. The gaps of a patch matter only if another patch comes within its bounds.
Table<Patch> strided_among_others(std::span<const Patch> patches) {
  if (std::ranges::all_of(patches, [](const Patch& patch) { return patch.pitch == 0; })) return {};
  Table<Patch> sorted(patches.begin(), patches.end());
  radix_sort(sorted, [](const Patch& patch) { return patch.bytes.begin; });
  std::size_t kept = 0;
  std::uint64_t reached = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const Interval bytes = sorted[i].bytes;
    const bool met = bytes.begin < reached || (i + 1 < sorted.size() && sorted[i + 1].bytes.begin < bytes.end);
    if (met && sorted[i].pitch != 0) sorted[kept++] = sorted[i];
    reached = std::max(reached, bytes.end);
  }
  sorted.resize(kept);
  return sorted;
}

}  // namespace

Grids::Box Grids::Grid::box(Interval lines, Interval columns) const {
  return {this, {bytes.begin + lines.begin * pitch, std::min(bytes.begin + lines.end * pitch, bytes.end)}, columns};
}

/// Visits the boxes in the grids that hold the patch's first and last byte, and returns the bytes between those grids.
template <class Visit>
Interval Grids::for_each_box(const Patch& patch, Visit visit) const {
  const auto visit_lines = [&](const Grid& grid) {
    const std::uint64_t top = (patch.bytes.begin - grid.bytes.begin) / grid.pitch;
    const std::uint64_t left = (patch.bytes.begin - grid.bytes.begin) % grid.pitch;
    const std::uint64_t bottom = top + (patch.bytes.size() - patch.width) / grid.pitch + 1;
    const std::uint64_t right = left + patch.width;
    visit(grid.box({top, bottom}, {left, std::min(right, grid.pitch)}));
    if (right > grid.pitch) visit(grid.box({top + 1, bottom + 1}, {0, right - grid.pitch}));
  };
  const auto visit_bytes = [&](const Grid& grid, Interval bytes) {
    const std::uint64_t end = bytes.end - grid.bytes.begin;
    for (std::uint64_t at = bytes.begin - grid.bytes.begin;
         at < end;) {  // The rest of a line, whole ones, a last part.
      const std::uint64_t left = at % grid.pitch;
      const std::uint64_t width = std::min(grid.pitch - left, end - at);
      const std::uint64_t height = width == grid.pitch ? (end - at) / width : 1;
      visit(grid.box({at / grid.pitch, at / grid.pitch + height}, {left, left + width}));
      at += height * width;
    }
  };

  Interval rest = patch.bytes;
  if (const Grid* grid = grid_from(rest.begin); grid && rest.begin < grid->bytes.end) {
    if (patch.pitch != 0 && patch.pitch % grid->pitch == 0 && patch.width < grid->pitch &&
        rest.end <= grid->bytes.end) {
      visit_lines(*grid);
      return {};
    }
    rest.begin = std::min(rest.end, grid->bytes.end);
    visit_bytes(*grid, {patch.bytes.begin, rest.begin});
    if (rest.empty()) return rest;
  }
  if (const Grid* grid = grid_from(rest.end - 1); grid && rest.end < grid->bytes.end) {
    visit_bytes(*grid, {grid->bytes.begin, rest.end});
    rest.end = grid->bytes.begin;
  }
  return rest;
}

/// Calls `visit(node, shadow)` for the nodes that tile the box's slabs, and as shadows for those above them.
template <class Visit>
void Grids::for_each_node(const Box& box, Visit visit) const {
  const Grid& grid = *box.grid;
  const std::span cuts(&cuts_[grid.first_cut], grid.slab_count);
  const std::size_t begin = std::ranges::upper_bound(cuts, box.lines.begin) - cuts.begin() - 1;
  const std::size_t end = std::ranges::lower_bound(cuts, box.lines.end) - cuts.begin();
  const bool whole = end - begin == grid.slab_count || end - begin > most_slabs;
  visit(grid.top_node(), !whole);
  if (whole) return;

  for (std::size_t size = 1; size <= std::min(grid.slab_count, most_slabs); size *= 2) {
    // Nodes of `size` slabs, by their first: `low` to `high` lie within the box, and one more on each side may stick
    // out.
    const auto visit_node = [&](std::size_t first, bool shadow) {
      if (first + size <= grid.slab_count) visit(2 * first + size - 1, shadow);
    };
    const std::size_t low = (begin + size - 1) & ~(size - 1);
    const std::size_t high = end & ~(size - 1);
    if (low < high && (low & size) != 0) visit_node(low, false);
    if (low < high && (high & size) != 0) visit_node(high - size, false);
    if (low != begin) visit_node(low - size, true);
    if (high != end && low <= high) visit_node(high, true);
  }
}

Grids::Grids(std::span<const Patch> patches) {
  find_grids(patches);
  if (grids_.empty()) return;
  cut_slabs(patches);
  taken_.resize(2 * cuts_.size());
  for (const Patch& patch : patches) {
    for_each_box(patch, [&](const Box& box) {
      for_each_node(box, [&](std::size_t node, bool shadow) {
        if (!shadow) taken_[2 * box.grid->first_cut + node] = true;
      });
    });
  }
}

void Grids::find_grids(std::span<const Patch> patches) {
  Table<Patch> strided = strided_among_others(patches);
  radix_sort(strided, [](const Patch& patch) { return patch.pitch; });
  Table<Grid> candidates;
  for (const Patch& patch : strided) {
    if (candidates.empty() || candidates.back().pitch != patch.pitch || !candidates.back().bytes.meets(patch.bytes)) {
      candidates.push_back({.bytes = patch.bytes, .pitch = patch.pitch});
    }
    candidates.back().bytes = hull_of(candidates.back().bytes, patch.bytes);
    ++candidates.back().patch_count;
  }

  // A grid's keys come on top of the addresses. It has at most four for each byte, and all must fit into 64 bits.
  std::uint64_t spare_keys = std::numeric_limits<std::uint64_t>::max();
  for (const Patch& patch : patches) spare_keys = std::min(spare_keys, ~patch.bytes.end);
  // Where two pitches overlap, the one with more patches wins.
  radix_sort(candidates, [](const Grid& grid) { return grid.bytes.begin; });
  for (const Grid& grid : candidates) {
    const bool contested = !grids_.empty() && grids_.back().bytes.meets(grid.bytes);
    if (grid.bytes.size() > spare_keys / 4 || (contested && grids_.back().patch_count >= grid.patch_count)) continue;
    if (contested) grids_.pop_back();
    grids_.push_back(grid);
    spare_keys -= 4 * grid.bytes.size();
  }
}

// All that matters is which boxes share lines, so it is enough to cut at the first top at or after each bottom.
void Grids::cut_slabs(std::span<const Patch> patches) {
  Table<std::uint64_t> tops;
  Table<std::uint64_t> bottoms{0};
  for (const Patch& patch : patches) {
    for_each_box(patch, [&](const Box& box) {
      tops.push_back(box.lines.begin);
      bottoms.push_back(box.lines.end);
    });
  }
  radix_sort(tops, std::identity());
  radix_sort(bottoms, std::identity());
  auto bottom = bottoms.begin();
  for (const std::uint64_t top : tops) {
    if (*bottom <= top) cuts_.push_back(top);
    while (*bottom <= top) ++bottom;
  }

  std::size_t cut = 0;
  std::uint64_t added_keys = 0;
  for (Grid& grid : grids_) {
    grid.first_cut = cut;
    while (cut < cuts_.size() && cuts_[cut] < grid.bytes.end) ++cut;
    grid.slab_count = cut - grid.first_cut;
    grid.first_key = grid.bytes.begin + added_keys;
    added_keys += 2 * grid.slab_count * grid.pitch;
  }
}

void Grids::append_pieces(const Patch& patch, Table<PatchPiece>& pieces) const {
  const Interval rest = for_each_box(patch, [&](const Box& box) {
    for_each_node(box, [&](std::size_t node, bool shadow) {
      if (!taken_[2 * box.grid->first_cut + node]) return;  // A shadow that falls on nothing.
      const std::uint64_t key = box.grid->key_of(node);
      pieces.push_back({{key + box.columns.begin, key + box.columns.end}, shadow});
    });
  });
  // This takes all keys of the grids that it passes over.
  if (!rest.empty()) pieces.push_back({{key_outside(rest.begin), key_outside(rest.end)}});
}

const Grids::Grid* Grids::grid_from(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(grids_, address, {}, [](const Grid& grid) { return grid.bytes.begin; });
  return after == grids_.begin() ? nullptr : &after[-1];
}

std::uint64_t Grids::key_outside(std::uint64_t address) const {
  const Grid* below = grid_from(address - 1);
  return below ? below->key_of(below->top_node() + 1) + (address - below->bytes.begin) : address;
}

}  // namespace sheaf::detail
