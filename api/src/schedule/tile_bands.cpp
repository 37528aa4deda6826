#include "schedule/tile_bands.hpp"

#include <algorithm>
#include <utility>

#include "schedule/sorted_ranges.hpp"

namespace sheaf::detail {
namespace {

/// The distance between an operand's lines, or 0 if there are no gaps between them.
std::uint64_t pitch_of(const sheaf_operand& operand) {
  const Sides sides = sides_of(operand);
  return sides.outer.step > sides.inner.reach + sides.element_size ? sides.outer.step : 0;
}

}  // namespace

TileBands::TileBands(const Footprints& footprints) {
  SortedRanges<Tile> tiles(footprints.item_count());
  footprints.for_each_write([&](const sheaf_operand& operand) {
    if (const std::uint64_t pitch = pitch_of(operand); pitch != 0) {
      const Interval bytes = bounds_of(operand);
      tiles.add({bytes.begin, bytes.end, pitch});
    }
  });
  find_bands(std::move(tiles).take());
  if (!bands_.empty()) refine_bands(footprints);
}

void TileBands::find_bands(const std::vector<Tile>& tiles) {
  for (auto tile = tiles.begin(); tile != tiles.end();) {
    Band band{*tile};
    bool side_by_side = false;
    for (; tile != tiles.end() && tile->pitch == band.pitch && tile->begin - band.begin < band.pitch; ++tile) {
      band.end = std::max(band.end, tile->end);
      band.width = std::max(band.width, tile->begin - band.begin + (tile->end - tile->begin) % band.pitch);
      side_by_side = tile->begin != band.begin;
    }
    if (tile != tiles.end()) band.end = std::min(band.end, tile->begin);
    if (side_by_side) bands_.push_back(band);
  }
}

void TileBands::refine_bands(const Footprints& footprints) {
  for (std::uint32_t item = 0; item < footprints.item_count(); ++item) {
    footprints.for_each_read(item, [&](const sheaf_operand& operand) { take_in(operand); });
    footprints.for_each_write(item, [&](const sheaf_operand& operand) {
      if (const auto index = band_at(operand.address)) bands_[*index].votes += pitch_of(operand) != 0 ? 1 : -1;
    });
  }
  // Writes to different lines of a band share keys. Where those outnumber the tiles, addresses are the better keys.
  std::erase_if(bands_, [](const Band& band) { return band.votes < 0; });
}

// A tile that is read to the left or right of a band's written tiles sticks out of it by less than a line.
void TileBands::take_in(const sheaf_operand& read) {
  const Interval bytes = bounds_of(read);
  const auto first = band_at(bytes.begin);
  const auto last = band_at(bytes.end - 1);
  if (first.has_value() == last.has_value()) return;
  const std::size_t index = first ? *first : *last;
  Band& band = bands_[index];
  if (pitch_of(read) != band.pitch) return;
  if (first) {
    const bool clear = index + 1 == bands_.size() || bytes.end <= bands_[index + 1].begin;
    if (clear && bytes.end - band.end < band.pitch) band.end = bytes.end;
  } else {
    const bool clear = index == 0 || bands_[index - 1].end <= bytes.begin;
    const std::uint64_t width = band.width + (band.begin - bytes.begin);
    if (!clear || width > band.pitch) return;
    band.begin = bytes.begin;
    band.width = width;
  }
}

std::optional<std::size_t> TileBands::band_at(std::uint64_t address) const {
  if (address < bands_.front().begin || address >= bands_.back().end) return std::nullopt;
  const Band* band = last_at_or_below(bands_.data(), bands_.size(), address);
  if (address >= band->end) return std::nullopt;
  return band - bands_.data();
}

Interval TileBands::fold(const sheaf_operand& operand) const {
  Interval keys = bounds_of(operand);
  if (const auto first = band_at(keys.begin)) {
    const Band& band = bands_[*first];
    const Axis outer = sides_of(operand).outer;
    const std::uint64_t width = keys.size() - (outer.step % band.pitch == 0 ? outer.reach : 0);
    const std::uint64_t column = (keys.begin - band.begin) % band.pitch;
    if (keys.end <= band.end && column + width <= band.pitch) return {band.begin + column, band.begin + column + width};
    keys.begin = band.begin;
  }
  if (const auto last = band_at(keys.end - 1)) keys.end = bands_[*last].end;
  return keys;
}

}  // namespace sheaf::detail
