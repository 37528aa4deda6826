#include "schedule/chains.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>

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

}  // namespace

Chains::Chains(std::uint32_t item_count) {
  chains_.reserve(item_count);
  chain_of_.reserve(item_count);
}

Stamp Chains::add(const Stamp& after, std::uint64_t linked_bytes, Output output) {
  Stamp stamp{after.level, after.chain, static_cast<std::uint32_t>(chain_of_.size())};
  // An item that uses a small part of what the tail wrote is likely one of many, which should run side by side.
  if (after.chain != Stamp::none && chains_[after.chain].tail == after.item &&
      linked_bytes > chains_[after.chain].tail_bytes / 2) {
    chains_[after.chain] = {stamp.level, stamp.item, output.bytes};
  } else {
    stamp.chain = static_cast<std::uint32_t>(chains_.size());
    chains_.push_back({++stamp.level, stamp.item, output.bytes});
    first_cells_.push_back(output.first_cell);
    level_count_ = std::max(level_count_, stamp.level);
  }
  chain_of_.push_back(stamp.chain);
  return stamp;
}

// Chains that the batch gives one after another keep its order, which likely suits their inputs. Those gathered from
// all over it have no such order to lose, so they follow their outputs' addresses, as a cache's prefetcher does.
std::vector<std::uint32_t> Chains::running_order() const {
  std::vector<std::uint32_t> order(chains_.size());
  if (std::ranges::is_sorted(chain_of_)) {
    std::iota(order.begin(), order.end(), 0U);
    return order;
  }
  std::vector<std::uint32_t> starts(std::ranges::max(first_cells_) + 2);
  for (const std::size_t cell : first_cells_) ++starts[cell + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (std::uint32_t chain = 0; chain < order.size(); ++chain) order[starts[first_cells_[chain]]++] = chain;
  return order;
}

std::vector<std::uint32_t> Chains::sort_by_level() {
  std::vector<std::uint32_t> starts(level_count_ + std::size_t{1});
  for (const Chain& chain : chains_) ++starts[chain.level - 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint32_t> numbers(chains_.size());
  const std::vector<std::uint32_t> order = running_order();
  std::for_each(order.rbegin(), order.rend(),
                [&](std::uint32_t chain) { numbers[chain] = --starts[chains_[chain].level - 1]; });
  for (std::uint32_t& chain : chain_of_) chain = numbers[chain];
  return starts;
}

Schedule Chains::finish() && {
  Schedule schedule{.order = {}, .chain_starts = {}, .level_starts = sort_by_level()};
  std::vector<std::uint32_t>& starts = schedule.chain_starts;
  starts.resize(chains_.size() + 1);
  for (const std::uint32_t chain : chain_of_) ++starts[chain];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());  // Where each chain ends.
  if (std::is_sorted(chain_of_.begin(), chain_of_.end())) {
    std::shift_right(starts.begin(), starts.end(), 1);
    starts.front() = 0;
  } else {
    schedule.order.resize(chain_of_.size());
    for (auto item = static_cast<std::uint32_t>(chain_of_.size()); item-- > 0;) {
      schedule.order[--starts[chain_of_[item]]] = item;
    }
  }
  join_lone_chains(schedule);
  if (schedule.level_starts.back() == chain_of_.size()) starts = std::vector<std::uint32_t>();
  return schedule;
}

}  // namespace sheaf::detail
