#include "plan/report/critical_path.hpp"

#include <algorithm>

#include "schedule/footprints.hpp"
#include "sheaf/plugin/group.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {

CriticalPath::CriticalPath(const sheaf_batch& batch, std::span<const std::uint64_t> writes)
    : arrays_(batch), writes_(writes), longest_(batch.schedule.level_count) {
  for (std::uint32_t level = 0; level < longest_.size(); ++level) {
    const plugin::Range chains = plugin::Batch(batch).chains_of(level);
    for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain) measure(chain, longest_[level]);
    span_ += longest_[level].length;
  }
}

void CriticalPath::measure(std::uint32_t chain, Longest& longest) {
  const auto note = [&](std::uint32_t key, std::size_t length) {
    chain_count_ += length != 0 ? 1 : 0;
    if (length > longest.length) longest = {chain, key, length};
  };
  const plugin::Batch batch(arrays_);
  const plugin::Range positions = batch.positions_of(chain);
  if (!batch.item_at(positions.begin).is_group()) return note(0, positions.size());

  const auto group_at = [&](std::uint32_t position) { return plugin::Group(arrays_, batch.item_at(position).index()); };
  for (std::uint32_t key = 0; key < group_at(positions.begin).chain_count(); ++key) {
    std::size_t length = 0;
    for (std::uint32_t at = positions.begin; at < positions.end; ++at) length += group_at(at).positions_of(key).size();
    note(key, length);
  }
}

std::vector<CriticalPath::Step> CriticalPath::steps_of(const Longest& longest) const {
  const plugin::Batch batch(arrays_);
  const plugin::Range positions = batch.positions_of(longest.chain);
  std::vector<Step> steps;
  for (std::uint32_t position = positions.begin; position < positions.end; ++position) {
    const plugin::Item item = batch.item_at(position);
    if (!item.is_group()) {
      steps.push_back({item.index(), item.index()});
      continue;
    }
    const plugin::Group group(arrays_, item.index());
    const plugin::Range members = group.positions_of(longest.key);
    for (std::uint32_t at = members.begin; at < members.end; ++at) {
      steps.push_back({item.index(), group.number_of(group.member_at(at))});
    }
  }
  return steps;
}

/// One in which the two items' ranges meet, and at least one writes. A group counts with its whole sets.
std::optional<std::uint32_t> CriticalPath::shared_buffer(std::uint32_t earlier, std::uint32_t later) const {
  const Footprints footprints(arrays_, writes_);
  std::optional<std::uint32_t> found;
  const auto look = [&](std::uint32_t writer, std::uint32_t other) {
    footprints.for_each_write(writer, [&](const sheaf_operand& written) {
      const auto compare = [&](const sheaf_operand& used) {
        if (!found && bounds_of(written).meets(bounds_of(used))) found = written.buffer;
      };
      footprints.for_each_write(other, compare);
      footprints.for_each_read(other, compare);
    });
  };
  look(earlier, later);
  look(later, earlier);
  return found;
}

std::optional<CriticalPath::Limit> CriticalPath::worst_limit() const {
  const plugin::Batch batch(arrays_);
  std::vector<Limit> limits(arrays_.buffer_count);
  const auto note = [&](Step earlier, Step later) {
    const std::optional<std::uint32_t> buffer = shared_buffer(earlier.index, later.index);
    if (buffer && limits[*buffer].steps++ == 0)
      limits[*buffer] = {*buffer, 1, earlier.number, later.number, earlier.index, later.index};
    return buffer.has_value();
  };
  for (std::uint32_t level = 0; level < longest_.size(); ++level) {
    const std::vector<Step> steps = steps_of(longest_[level]);
    for (std::size_t i = 1; i < steps.size(); ++i) note(steps[i - 1], steps[i]);
    if (level == 0) continue;
    // The chain's first item waits for some item of the level before.
    const plugin::Range before = batch.chains_of(level - 1);
    for (std::uint32_t at = batch.positions_of(before.end - 1).end; at-- > batch.positions_of(before.begin).begin;) {
      const std::uint32_t index = batch.item_at(at).index();
      if (note({index, index}, steps.front())) break;
    }
  }
  const auto worst = std::ranges::max_element(limits, {}, &Limit::steps);
  return worst != limits.end() && worst->steps != 0 ? std::optional(*worst) : std::nullopt;
}

}  // namespace sheaf::detail
