#include "plan/groups/separate.hpp"

#include <algorithm>
#include <utility>

#include "sheaf/plugin/group.hpp"

namespace sheaf::detail {
namespace {

class Separation {
 public:
  Separation(const Items& items, const Schedule& schedule)
      : items_(items), arrays_(items.view()), chains_(items.groups.size()) {
    arrays_.schedule = schedule.view();
    result_.order.reserve(arrays_.item_count);
    result_.chain_starts = result_.level_starts = {0};
    for (std::uint32_t level = 0; level < batch_.level_count(); ++level) add_level(level);
  }

  [[nodiscard]] Schedule& schedule() { return result_; }
  [[nodiscard]] std::vector<GroupChains>& chains() { return chains_; }

 private:
  /// The first parts of all chains make one level, their second parts the next, and so on.
  void add_level(std::uint32_t level) {
    std::vector<plugin::Range> left;
    const plugin::Range chains = batch_.chains_of(level);
    for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain) left.push_back(batch_.positions_of(chain));
    while (!left.empty()) {
      for (plugin::Range& positions : left) {
        const std::uint32_t end =
            batch_.item_at(positions.begin).is_group() ? bundle(positions) : end_of_singles(positions);
        for (; positions.begin < end; ++positions.begin)
          result_.order.push_back(batch_.item_at(positions.begin).index());
        result_.chain_starts.push_back(static_cast<std::uint32_t>(result_.order.size()));
      }
      result_.level_starts.push_back(static_cast<std::uint32_t>(result_.chain_starts.size() - 1));
      std::erase_if(left, [](plugin::Range positions) { return positions.size() == 0; });
    }
  }

  [[nodiscard]] std::uint32_t end_of_singles(plugin::Range positions) const {
    while (positions.size() != 0 && !batch_.item_at(positions.begin).is_group()) ++positions.begin;
    return positions.begin;
  }

  /// Bundles as many groups as it can from the first position on, and returns where they end.
  std::uint32_t bundle(plugin::Range positions) {
    const auto group_at = [&](std::uint32_t position) { return GroupView(items_, batch_.item_at(position).index()); };
    Bundle groups(group_at(positions.begin));
    std::uint32_t end = positions.begin + 1;
    while (end < positions.end && batch_.item_at(end).is_group() && groups.take(group_at(end))) ++end;
    for (GroupChains& chains : groups.chains()) {
      chains_[plugin::group_index(items_.items[batch_.item_at(positions.begin++).index()])] = std::move(chains);
    }
    return end;
  }

  const Items& items_;
  sheaf_batch arrays_;
  plugin::Batch batch_{arrays_};
  Schedule result_;
  std::vector<GroupChains> chains_;
};

}  // namespace

std::vector<GroupChains> separate_groups(const Items& items, Schedule& schedule) {
  Separation separation(items, schedule);
  schedule = std::move(separation.schedule());
  return std::move(separation.chains());
}

}  // namespace sheaf::detail
