#include "plan/rounds.hpp"

#include <algorithm>
#include <bit>

namespace sheaf::cuda {
namespace {

/// About how many threads of these kernels a multiprocessor runs at once.
constexpr double threads_per_multiprocessor = 512;

/// The piece as the work of one team, which shares out its parts.
Piece folded(Piece piece) {
  const int threads = piece.parts << piece.log2_span;
  const int team = team_for(threads);
  piece.time *= static_cast<float>(divide_up(threads, team));
  piece.log2_span = static_cast<std::uint8_t>(std::countr_zero(static_cast<unsigned>(team)));
  piece.parts = 1;
  return piece;
}

void add_to_round(std::vector<Round>& rounds, std::size_t round, const Piece& piece) {
  if (round == rounds.size()) rounds.emplace_back();
  rounds[round].push_back(piece);
}

void add_chain(std::vector<Round>& rounds, std::span<const Piece> chain, double level_time) {
  if (chain.size() == 1) return add_to_round(rounds, 0, chain.front());
  double time_alone = 0;
  for (const Piece& piece : chain) time_alone += folded(piece).time;
  const bool outlasts_level = time_alone > level_time;

  std::size_t round = 0;
  bool open = false;
  for (const Piece& piece : chain) {
    const Piece whole = folded(piece);
    const bool spreads = outlasts_level && whole.time - piece.time > cost::of_launch;
    if (open && !spreads && can_share_kernel(rounds[round - 1].back().families, piece.families)) {
      rounds[round - 1].back().append(whole);
    } else {
      add_to_round(rounds, round++, spreads ? piece : whole);
    }
    open = !spreads;
  }
}

}  // namespace

std::vector<Round> cut_into_rounds(std::span<const Piece> level, int multiprocessors) {
  const double card_threads = threads_per_multiprocessor * multiprocessors;
  double level_time = 0;  // if its work filled the card evenly
  for (const Piece& piece : level) level_time += piece.time * (piece.parts << piece.log2_span) / card_threads;
  std::vector<Round> rounds;
  while (!level.empty()) {
    const auto next = std::ranges::find_if(level.subspan(1), &Piece::starts_chain);
    add_chain(rounds, {level.begin(), next}, level_time);
    level = {next, level.end()};
  }
  return rounds;
}

}  // namespace sheaf::cuda
