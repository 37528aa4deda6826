#include "plan/launches.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <new>
#include <numeric>

namespace sheaf::cuda {
namespace {

/// A piece that takes this long could be the last to finish by far, so such pieces start first, the longest foremost.
constexpr float long_time = 4 * cost::of_launch;

/// Shorter pieces are sorted only among this many neighbours, whose operands are likely to share cache lines.
constexpr std::size_t sorting_window = 16384;

/// Pieces with the lowest rank start first. Those next to each other have the same team and kernel, and times within a
/// tenth, so the teams of a warp can run in step.
std::uint64_t rank_of(const Piece& piece) {
  constexpr auto one = std::bit_cast<std::uint32_t>(1.0F);
  // The bits of a float are roughly its logarithm.
  const std::uint32_t eighths = (std::bit_cast<std::uint32_t>(std::clamp(piece.time, 1.0F, 4e9F)) - one) >> 20U;
  const std::uint32_t doublings = piece.time >= long_time ? eighths / 8 : 0;
  const std::uint32_t kernel = (piece.kernel >> 8U) * 24 + (piece.kernel & 0xFFU);  // a clash only costs time
  return ~(doublings << 19U | piece.log2_span << 16U | (kernel & 0xFFU) << 8U | eighths) & 0xFFFFFFU;
}

/// A radix sort, since a comparison sort would take longer than all the rest of compiling.
void sort_by_rank(std::vector<std::uint64_t>& order, std::vector<std::uint64_t>& spare) {
  if (std::ranges::is_sorted(order)) return;
  if (order.size() < 128) return std::sort(order.begin(), order.end());
  spare.resize(order.size());
  for (const unsigned shift : {32U, 40U, 48U}) {
    const auto digit = [shift](std::uint64_t entry) { return entry >> shift & 0xFFU; };
    std::array<std::size_t, 256> starts{};
    for (const std::uint64_t entry : order) ++starts[digit(entry)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    for (const std::uint64_t entry : order) spare[starts[digit(entry)]++] = entry;
    order.swap(spare);
  }
}

int teams_per_warp(const Piece& piece) { return std::max(warp_threads >> piece.log2_span, 1); }

}  // namespace

std::size_t LaunchPlanner::variant_for(Families families) const {
  const auto has_all = [&](const Variant& variant) { return (families & ~variant.families) == 0; };
  return std::ranges::find_if(variants_, has_all) - variants_.begin();
}

/// A variant has real work if its pieces give each multiprocessor a block. Other pieces join such a variant that can
/// run them, and the rest share one more launch, unless they run apart. Nothing is returned if that leaves one launch.
std::vector<std::vector<Piece>> LaunchPlanner::split_by_variant(std::span<const Piece> pieces) const {
  const std::size_t rest = variants_.size();
  std::vector<std::int64_t> threads(rest);
  for (const Piece& piece : pieces) threads[variant_for(piece.families)] += piece.parts << piece.log2_span;
  const auto is_busy = [&](std::size_t variant) {
    return threads[variant] > std::int64_t{block_threads} * multiprocessors_;
  };
  const auto launch_for = [&](const Piece& piece) {
    std::size_t variant = variant_for(piece.families);
    if (runs_apart(piece.families)) return variant;
    while (variant < rest && (!is_busy(variant) || (piece.families & ~variants_[variant].families) != 0)) ++variant;
    return variant;
  };
  const std::size_t first = launch_for(pieces.front());
  const auto goes_with_first = [&](const Piece& piece) {
    return piece.families == pieces.front().families || launch_for(piece) == first;
  };
  if (std::ranges::all_of(pieces, goes_with_first)) return {};

  std::vector<std::vector<Piece>> launches(rest + 1);
  for (const Piece& piece : pieces) launches[launch_for(piece)].push_back(piece);
  std::erase_if(launches, [](const std::vector<Piece>& launch) { return launch.empty(); });
  std::ranges::reverse(launches);  // The small and the hungry start first, while there is room for them.
  return launches;
}

void LaunchPlanner::add_members(PlannedLaunch launch, std::span<const LikeChains> chains) {
  launch_ = launch;
  launch_.first_assignment = tables_.assignments.size();
  std::uint32_t task = 0;
  for (const auto [count, log2_span] : chains) {
    const std::uint32_t teams = std::max(warp_threads >> log2_span, 1);
    const std::size_t warps = std::max((1 << log2_span) / warp_threads, 1);
    if (warps > 1) end_block();
    Assignment* next = tables_.assignments.extend(divide_up(count, teams) * warps);
    for (std::uint32_t done = 0; done < count; done += teams) {
      const auto taken = static_cast<std::uint8_t>(std::min(teams, count - done));
      next = std::fill_n(next, warps, Assignment{task + done, Assignment::all_parts, taken, log2_span});
    }
    task += count;
  }
  end_launch(/*is_alone=*/false);
}

void LaunchPlanner::end_round(std::span<const Piece> pieces) {
  if (!pieces.empty()) {
    const std::vector<std::vector<Piece>> launches = split_by_variant(pieces);
    for (const std::vector<Piece>& launch : launches) add_launch(launch, /*is_alone=*/false);
    if (launches.empty()) add_launch(pieces, round_is_empty_);
  }
  round_is_empty_ = true;
}

LaunchTables LaunchPlanner::finish() && {
  for (PlannedLaunch& launch : tables_.launches) {
    if (!launch.runs_members()) launch.function = variants_[variant_for(launch.families)].function.address;
  }
  return std::move(tables_);
}

void LaunchPlanner::add_launch(std::span<const Piece> pieces, bool is_alone) {
  launch_ = {.first_assignment = tables_.assignments.size()};
  last_piece_ = nullptr;
  longest_block_time_ = sum_of_block_times_ = 0;
  for (const bool long_ones : {true, false}) {
    for (std::size_t index = 0; index < pieces.size(); ++index) {
      if ((pieces[index].time >= long_time) == long_ones) order_.push_back(rank_of(pieces[index]) << 32U | index);
      if (!long_ones && order_.size() == sorting_window) place_sorted(pieces);
    }
    place_sorted(pieces);
  }
  end_launch(is_alone);
}

void LaunchPlanner::place_sorted(std::span<const Piece> pieces) {
  sort_by_rank(order_, spare_order_);
  for (const std::uint64_t entry : order_) place(pieces[static_cast<std::uint32_t>(entry)]);
  order_.clear();
}

void LaunchPlanner::place(const Piece& piece) {
  launch_.families |= piece.families;
  launch_.shared_bytes_per_thread = std::max(launch_.shared_bytes_per_thread, piece.shared_bytes_per_thread);
  *tables_.tasks.extend(1) = piece.records;
  const Piece* last = std::exchange(last_piece_, &piece);
  const int room = teams_per_warp(piece);

  if (piece.parts > 1) {
    for (int part = 0; part < piece.parts; part += room) add_teams(piece, part, std::min(room, piece.parts - part));
    return;
  }
  if (last != nullptr && last->parts == 1 && last->log2_span == piece.log2_span && last->kernel == piece.kernel) {
    Assignment& warp = tables_.assignments[tables_.assignments.size() - 1];
    if (warp.teams < room) {
      ++warp.teams;
      block_time_ = std::max<double>(block_time_, piece.time);
      return;
    }
  }
  add_teams(piece, Assignment::all_parts, 1);
}

/// Gives the latest task to the next warp, or to the next block if its team is one.
void LaunchPlanner::add_teams(const Piece& piece, std::uint16_t part, int teams) {
  const int warps = std::max((1 << piece.log2_span) / warp_threads, 1);
  if (warps > 1 || tables_.assignments.size() % block_warps == 0) end_block();
  const Assignment assignment{static_cast<std::uint32_t>(tables_.tasks.size() - 1), part,
                              static_cast<std::uint8_t>(teams), piece.log2_span};
  std::fill_n(tables_.assignments.extend(warps), warps, assignment);
  block_time_ = std::max<double>(block_time_, piece.time);
}

void LaunchPlanner::end_block() {
  while (tables_.assignments.size() % block_warps != 0) *tables_.assignments.extend(1) = {};
  longest_block_time_ = std::max(longest_block_time_, block_time_);
  sum_of_block_times_ += std::exchange(block_time_, 0);
}

/// A round is narrow if one block runs it almost as soon as many would. Narrow rounds in a row share a launch.
void LaunchPlanner::end_launch(bool is_alone) {
  end_block();
  const std::size_t blocks = (tables_.assignments.size() - launch_.first_assignment) / block_warps;
  if (tables_.assignments.size() / block_warps > INT32_MAX) throw std::bad_alloc();
  launch_.blocks = static_cast<std::uint32_t>(blocks);
  launch_.starts_round = std::exchange(round_is_empty_, false);
  const bool narrow = is_alone && sum_of_block_times_ - longest_block_time_ <= cost::of_launch;
  const bool joins = std::exchange(after_narrow_, narrow) && narrow &&
                     can_share_kernel(tables_.launches.back().families, launch_.families);
  if (!joins) return tables_.launches.push_back(launch_);

  PlannedLaunch& launch = tables_.launches.back();
  launch.blocks += launch_.blocks;
  launch.shared_bytes_per_thread = std::max(launch.shared_bytes_per_thread, launch_.shared_bytes_per_thread);
  launch.families |= launch_.families;
  launch.in_order = true;
}

}  // namespace sheaf::cuda
