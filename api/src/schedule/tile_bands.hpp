// Gives the tiles of a matrix disjoint keys, although their address ranges interleave.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "schedule/footprints.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {

/// A band is a row of written tiles that start on one line of a matrix. The key of a byte in a band is the address of
/// its column in that first line; any other byte's key is its address. So however the bands fall, operands that share
/// a byte share a key.
class TileBands {
 public:
  explicit TileBands(const Footprints& footprints);

  /// Holds the key of each of the operand's bytes.
  [[nodiscard]] Interval keys_of(const sheaf_operand& operand) const {
    return bands_.empty() ? bounds_of(operand) : fold(operand);
  }

 private:
  /// Lines that start `pitch` bytes apart, with gaps between them.
  struct Tile {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t pitch = 0;

    bool operator==(const Tile&) const = default;
  };

  struct Band : Tile {
    std::uint64_t width = 0;  // From `begin` to the right edge of the written tiles.
    std::int64_t votes = 0;   // Writes of tiles, less other writes.
  };

  void find_bands(const std::vector<Tile>& tiles);
  void refine_bands(const Footprints& footprints);
  void take_in(const sheaf_operand& read);
  /// The index of the band that holds the address, if there is one.
  [[nodiscard]] std::optional<std::size_t> band_at(std::uint64_t address) const;
  [[nodiscard]] Interval fold(const sheaf_operand& operand) const;

  std::vector<Band> bands_;  // Disjoint and ascending.
};

}  // namespace sheaf::detail
