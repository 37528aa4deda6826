// An item's leader is its deepest predecessor, if no other is as deep. But an item that continues a sum has none, lest
// the work on one of its inputs part it from the earlier terms. The exception is a recurrence, which would then take a
// level for each step. It is known by how often the output has changed on the path to the item.
#include "schedule/depths.hpp"

#include <algorithm>
#include <numeric>

#include "schedule/access_history.hpp"

namespace sheaf::detail {
namespace {

std::uint32_t item_of(Stamp stamp) { return stamp.has_one_owner() ? stamp.owner() : Step::no_item; }

/// `overwritten` has the item whose use of each output came last.
void drop_leaders_within_sums(Table<Step>& steps, const Table<std::uint32_t>& overwritten) {
  constexpr int recurrence_turns = 4;
  constexpr std::size_t ahead = 16;
  Table<std::uint8_t> turns(steps.size());
  for (std::size_t item = 0; item < steps.size(); ++item) {
    if (item + ahead < steps.size()) {
      for (const std::size_t other : {steps[item + ahead].leader, overwritten[item + ahead]}) {
        __builtin_prefetch(&steps[std::min(other, item)]);
      }
    }
    Step& step = steps[item];
    if (step.leader == Step::no_item) continue;
    turns[item] = std::min(turns[step.leader] + (step.has_output_of(steps[step.leader]) ? 0 : 1), recurrence_turns);
    const bool continues_sum = overwritten[item] != Step::no_item && step.has_output_of(steps[overwritten[item]]);
    if (continues_sum && turns[item] < recurrence_turns) step.leader = Step::no_item;
  }
}

}  // namespace

Table<Step> find_depths(const Cells& cells) {
  Table<Step> steps(cells.item_count());
  Table<std::uint32_t> overwritten(cells.item_count());
  AccessHistory history(cells);  // Ranks are depths, and owners are items.
  Table<std::uint32_t> items(cells.item_count());
  std::iota(items.begin(), items.end(), 0U);
  history.for_each_item(items, [&](std::uint32_t item) {
    const std::span<const CellAccess> accesses = cells.accesses_of(item);
    const std::size_t outputs = !accesses.empty() && accesses.front().writes != 0 ? 1 : 0;
    Stamp deepest = history.conflicts_with(accesses.first(outputs));
    overwritten[item] = item_of(deepest);
    deepest.merge(history.conflicts_with(accesses.subspan(outputs)));
    steps[item] = {outputs != 0 ? accesses.front() : CellAccess{}, deepest.rank() + 1, item_of(deepest)};
    history.record(accesses, {deepest.rank() + 1, item});
  });
  drop_leaders_within_sums(steps, overwritten);
  return steps;
}

}  // namespace sheaf::detail
