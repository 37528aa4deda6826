// Chains are built from their ends, and levels from the last, so an item is placed after all that waits for it. If the
// earliest level of those holds them in one chain, the item may go to the front of that chain; otherwise it starts a
// chain one level earlier. So a result that several chains need ends its own, and a sum waits as a whole for the last
// of its inputs.
//
// Such chains are kept if their span is at most twice the greatest depth. If it is more, they are built again from the
// deepest items to the shallowest, and once a level has one before it, only sums may make it higher. If that is still
// too much, sums are cut too, to keep a pace: after t depths, the span may be 4 t / 3. Items of one depth do not wait
// for each other, so between them they add at most one level, which costs 1. That is set aside, and a level grows
// higher only from what is left. An item that may not lengthen its chain starts a new one, which always fits.
#include "schedule/chains.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "schedule/access_history.hpp"
#include "schedule/depths.hpp"

namespace sheaf::detail {
namespace {

Table<std::uint32_t> last_first(std::uint32_t item_count) {
  Table<std::uint32_t> items(item_count);
  std::iota(items.rbegin(), items.rend(), 0U);
  return items;
}

Table<std::uint32_t> deepest_first(const Table<Step>& steps, std::uint32_t depth) {
  Table<std::uint32_t> ends(depth + std::size_t{1});
  for (const Step& step : steps) ++ends[depth - step.depth];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  Table<std::uint32_t> items(steps.size());
  for (std::uint32_t item = 0; item < steps.size(); ++item) items[--ends[depth - steps[item].depth]] = item;
  return items;
}

/// Which items may make a level higher.
enum class Growth {
  any,
  sums,   ///< The terms of sums, and any item of the earliest level so far.
  paced,  ///< The same, while the span keeps the pace.
};

class ChainBuilder {
 public:
  ChainBuilder(const Cells& cells, const Table<Step>& steps, std::uint32_t depth, Growth growth)
      : cells_(cells), steps_(steps), depth_(depth), growth_(growth), history_(cells), chain_of_(steps.size()) {
    chains_.reserve(steps.size());
  }

  /// Nothing if the span is more than twice the depth, which paced growth rules out.
  std::optional<Chains> build(std::span<const std::uint32_t> items) && {
    constexpr std::size_t between_checks = 256;
    for (std::size_t first = 0; first < items.size(); first += between_checks) {
      history_.for_each_item(items.subspan(first, std::min(between_checks, items.size() - first)),
                             [this](std::uint32_t item) { place(item); });
      if (span_ > std::uint64_t{2} * depth_) return std::nullopt;
    }
    Chains built{.places = {}, .chain_of = std::move(chain_of_), .level_count = level_count()};
    built.places.reserve(chains_.size());
    for (const Chain& chain : chains_) built.places.push_back({level_count() - chain.level, first_cell_of(chain)});
    return built;
  }

 private:
  struct Chain {
    Step front;
    std::uint32_t level;  // Counts from 1, and from the last.
    std::uint32_t length;
  };

  [[nodiscard]] std::uint32_t level_count() const { return static_cast<std::uint32_t>(heights_.size()); }

  [[nodiscard]] std::uint64_t first_cell_of(const Chain& chain) const {
    return chain.front.output.writes != 0 ? cells_.first_cell_of(chain.front.output) : 0;
  }

  void place(std::uint32_t item) {
    const Step& step = steps_[item];
    const Stamp waiting = history_.conflicts_with(cells_.accesses_of(item));
    const bool joins = waiting.has_one_owner() && may_join(item, chains_[waiting.owner()]);
    if (!joins) chains_.push_back({.front = step, .level = waiting.rank() + 1, .length = 0});
    chain_of_[item] = joins ? waiting.owner() : static_cast<std::uint32_t>(chains_.size() - 1);

    Chain& chain = chains_[chain_of_[item]];
    // The earlier terms of a sum pass on the leader of a later one, if that has yet to come.
    const std::uint32_t leader = chain.front.leader < item ? chain.front.leader : step.leader;
    chain.front = {step.output, step.depth, leader};
    if (chain.level > level_count()) {
      heights_.push_back(0);
      newest_level_depth_ = step.depth;
    }
    if (++chain.length > heights_[chain.level - 1]) {
      ++heights_[chain.level - 1];
      ++span_;
    }
    history_.record(cells_.accesses_of(item), {chain.level, chain_of_[item]});
  }

  [[nodiscard]] bool may_join(std::uint32_t item, const Chain& chain) const {
    const Step& step = steps_[item];
    const bool sums = step.has_output_of(chain.front);
    if (!sums && chain.front.leader != item) return false;
    if (growth_ == Growth::any || chain.length < heights_[chain.level - 1]) return true;
    if (!sums && chain.level != level_count()) return false;
    if (growth_ == Growth::sums) return true;
    const std::uint64_t set_aside = newest_level_depth_ == step.depth ? 0 : 1;
    return 3 * (span_ + 1 + set_aside) <= 4 * (std::uint64_t{depth_} - step.depth + 1);
  }

  const Cells& cells_;
  const Table<Step>& steps_;
  std::uint32_t depth_;
  Growth growth_;
  AccessHistory history_;  // Ranks are levels, and owners are chains.
  Table<Chain> chains_;
  Table<std::uint32_t> chain_of_;
  Table<std::uint32_t> heights_;  // The length of each level's longest chain.
  std::uint64_t span_ = 0;
  std::uint32_t newest_level_depth_ = 0;
};

}  // namespace

Chains form_chains(const Cells& cells) {
  const Table<Step> steps = find_depths(cells);
  const std::uint32_t depth = std::ranges::max(steps, {}, &Step::depth).depth;
  std::optional<Chains> chains = ChainBuilder(cells, steps, depth, Growth::any).build(last_first(cells.item_count()));
  if (chains) return std::move(*chains);
  const Table<std::uint32_t> items = deepest_first(steps, depth);
  chains = ChainBuilder(cells, steps, depth, Growth::sums).build(items);
  if (!chains) chains = ChainBuilder(cells, steps, depth, Growth::paced).build(items);
  return std::move(*chains);
}

}  // namespace sheaf::detail
