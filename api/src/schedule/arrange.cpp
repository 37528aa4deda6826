#include "schedule/arrange.hpp"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <numeric>

#include "support/radix_sort.hpp"

namespace sheaf::detail {
namespace {

/// Consecutive levels of one chain each become one chain, which spares a backend the barriers between them.
void join_lone_chains(Schedule& schedule) {
  std::vector<std::uint32_t>& chain_starts = schedule.chain_starts;
  std::vector<std::uint32_t>& level_starts = schedule.level_starts;
  std::uint32_t chains = 0;
  std::size_t levels = 0;
  bool after_lone = false;
  for (std::size_t level = 0; level + 1 < level_starts.size(); ++level) {
    const std::uint32_t first = level_starts[level];
    const std::uint32_t last = level_starts[level + 1];
    const bool lone = last - first == 1;
    if (!lone || !after_lone) {
      level_starts[levels++] = chains;
      for (std::uint32_t chain = first; chain < last; ++chain) chain_starts[chains++] = chain_starts[chain];
    }
    after_lone = lone;
  }
  chain_starts[chains] = chain_starts.back();
  chain_starts.resize(chains + std::size_t{1});
  level_starts[levels] = chains;
  level_starts.resize(levels + 1);
}

// Chains that the batch gives one after another keep its order, which likely suits their inputs. Those gathered from
// all over it have no such order to lose, so they follow their outputs' addresses, as a cache's prefetcher does.
Table<std::uint32_t> running_order(const Chains& chains) {
  Table<std::uint32_t> order;
  order.reserve(chains.places.size());
  std::ranges::unique_copy(chains.chain_of, std::back_inserter(order));
  if (order.size() == chains.places.size()) return order;
  order.resize(chains.places.size());
  std::iota(order.begin(), order.end(), 0U);
  radix_sort(order, [&](std::uint32_t chain) { return chains.places[chain].first_cell; });
  return order;
}

/// Renumbers the items' chains level by level, and returns where each level starts.
std::vector<std::uint32_t> sort_by_level(Chains& chains) {
  std::vector<std::uint32_t> starts(chains.level_count + std::size_t{1});
  for (const Chains::Place& place : chains.places) ++starts[place.level];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Table<std::uint32_t> numbers(chains.places.size());
  const Table<std::uint32_t> order = running_order(chains);
  std::for_each(order.rbegin(), order.rend(),
                [&](std::uint32_t chain) { numbers[chain] = --starts[chains.places[chain].level]; });
  for (std::uint32_t& chain : chains.chain_of) chain = numbers[chain];
  return starts;
}

}  // namespace

Schedule arrange(Chains chains) {
  Schedule schedule{.order = {}, .chain_starts = {}, .level_starts = sort_by_level(chains)};
  const Table<std::uint32_t>& chain_of = chains.chain_of;
  std::vector<std::uint32_t>& starts = schedule.chain_starts;
  starts.resize(chains.places.size() + 1);
  for (const std::uint32_t chain : chain_of) ++starts[chain];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());  // Where each chain ends.
  if (std::is_sorted(chain_of.begin(), chain_of.end())) {
    std::shift_right(starts.begin(), starts.end(), 1);
    starts.front() = 0;
  } else {
    schedule.order.resize(chain_of.size());
    for (auto item = static_cast<std::uint32_t>(chain_of.size()); item-- > 0;) {
      schedule.order[--starts[chain_of[item]]] = item;
    }
  }
  join_lone_chains(schedule);
  if (schedule.level_starts.back() == chain_of.size()) starts = std::vector<std::uint32_t>();
  return schedule;
}

}  // namespace sheaf::detail
