// Which warp of which launch runs each piece.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/recorder.hpp"
#include "sheaf/plugin/helpers/flat_array.hpp"

namespace sheaf::cuda {

struct PlannedLaunch {
  std::size_t first_assignment = 0;
  std::uint32_t blocks = 0;
  std::uint16_t shared_bytes_per_thread = 0;
  Families families = 0;
  bool in_order = false;  ///< It holds several rounds, so one block must run all of it.
};

struct LaunchTables {
  plugin::FlatArray<Task> tasks;
  plugin::FlatArray<Assignment> assignments;
  std::vector<PlannedLaunch> launches;
};

class LaunchPlanner {
 public:
  /// Adds pieces that may run side by side, after all earlier ones. They make one launch, or join the one before.
  void add_round(std::span<const Piece> pieces);

  [[nodiscard]] LaunchTables finish() && { return std::move(tables_); }

 private:
  void place_sorted(std::span<const Piece> pieces);
  void place(const Piece& piece);
  void add_teams(const Piece& piece, std::uint16_t part, int teams);
  void end_block();
  void end_round();

  LaunchTables tables_;
  bool after_narrow_ = false;

  // The round in the making.
  PlannedLaunch round_;
  const Piece* last_piece_ = nullptr;
  double block_time_ = 0;
  double longest_block_time_ = 0;
  double sum_of_block_times_ = 0;

  // Each of these holds a piece's rank in its upper half, and its index in the lower.
  std::vector<std::uint64_t> order_;
  std::vector<std::uint64_t> spare_order_;
};

}  // namespace sheaf::cuda
