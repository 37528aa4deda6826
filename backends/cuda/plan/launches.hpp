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
  const void* function = nullptr;
  std::size_t first_assignment = 0;
  std::uint32_t blocks = 0;
  std::uint16_t shared_bytes_per_thread = 0;
  Families families = 0;
  BundleTables bundle{};      ///< Has no groups unless it is a launch of members.
  bool starts_round = false;  ///< If not, it runs beside the launch before it.
  bool in_order = false;      ///< It holds several rounds, so one block must run all of it.

  [[nodiscard]] bool runs_members() const { return bundle.groups.count != 0; }
};

/// Consecutive chains of a launch of members, whose teams have one size.
struct LikeChains {
  std::uint32_t count;
  std::uint8_t log2_span;
};

struct LaunchTables {
  plugin::FlatArray<Task> tasks;
  plugin::FlatArray<Assignment> assignments;
  std::vector<PlannedLaunch> launches;
};

class LaunchPlanner {
 public:
  /// The variants are a Catalogue's, and must outlive it.
  LaunchPlanner(std::span<const Variant> variants, int multiprocessors)
      : variants_(variants), multiprocessors_(multiprocessors) {}

  /// A round is any number of launches of members, and then its pieces. They run side by side, after all earlier
  /// rounds. This takes the launch's function, bundle and shared memory.
  void add_members(PlannedLaunch launch, std::span<const LikeChains> chains);
  /// The pieces make a launch for each variant that has real work, or join the launch before.
  void end_round(std::span<const Piece> pieces);

  [[nodiscard]] LaunchTables finish() &&;

 private:
  [[nodiscard]] std::size_t variant_for(Families families) const;
  [[nodiscard]] std::vector<std::vector<Piece>> split_by_variant(std::span<const Piece> pieces) const;
  void add_launch(std::span<const Piece> pieces, bool is_alone);
  void place_sorted(std::span<const Piece> pieces);
  void place(const Piece& piece);
  void add_teams(const Piece& piece, std::uint16_t part, int teams);
  void end_block();
  void end_launch(bool is_alone);

  std::span<const Variant> variants_;
  int multiprocessors_;
  LaunchTables tables_;
  bool after_narrow_ = false;
  bool round_is_empty_ = true;

  // The launch in the making.
  PlannedLaunch launch_;
  const Piece* last_piece_ = nullptr;
  double block_time_ = 0;
  double longest_block_time_ = 0;
  double sum_of_block_times_ = 0;

  // Each of these holds a piece's rank in its upper half, and its index in the lower.
  std::vector<std::uint64_t> order_;
  std::vector<std::uint64_t> spare_order_;
};

}  // namespace sheaf::cuda
