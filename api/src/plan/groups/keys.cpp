#include "plan/groups/keys.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "sheaf/plugin/group.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {
namespace {

/// Each further group is compared with all those before it.
constexpr std::size_t most_in_a_bundle = 16;

bool pick_alike(const SetColumn& x, const SetColumn& y) {
  if (x.picks == y.picks) return true;
  return x.picks && y.picks &&
         std::equal(x.picks->list().begin(), x.picks->list().end(), y.picks->list().begin(), y.picks->list().end());
}

bool wholes_meet(const sheaf_operand& x, const sheaf_operand& y) { return bounds_of(x).meets(bounds_of(y)); }

/// True if, in this column, each member of the group has the member of `written` that its key names.
bool follows_keys(const GroupView& group, std::size_t column, const SetColumn& written) {
  const SetColumn& set = group.sets[column];
  return set && set.members == written.members && pick_alike(set, group.keys());
}

/// True if an input may be this output itself.
bool is_in_place(const GroupView& group, std::size_t input, std::size_t output) {
  const auto allowed =
      input < group.op->operands.size() ? schema::InPlace::on_inputs : schema::InPlace::on_coefficients;
  return group.op->in_place == allowed && !has_bit(group.writes, input) &&
         follows_keys(group, input, group.sets[output]) &&
         group.sets[input].transposed == group.sets[output].transposed;
}

bool is_keyed_output(const GroupView& group, std::size_t output) {
  const SetColumn& set = group.sets[output];
  const auto meets_output = [&](const sheaf_operand& other) { return wholes_meet(other, group.wholes[output]); };
  if (static_cast<bool>(set) != static_cast<bool>(group.keys())) return false;
  if (set && (!set.members->are_disjoint() || !pick_alike(set, group.keys()))) return false;
  for (std::size_t other = 0; other < group.sets.size(); ++other) {
    const bool both_single = !set && !group.sets[other];
    if (other == output || both_single || !meets_output(group.wholes[other])) continue;
    if (!set || !is_in_place(group, other, output)) return false;
  }
  return !set || std::ranges::none_of(group.elements, meets_output);
}

/// True if `other` touches what `writer` writes only in the members of its own keys.
bool meets_by_key(const GroupView& writer, const GroupView& other) {
  for (std::uint64_t rest = writer.writes; rest != 0; rest &= rest - 1) {
    const int output = std::countr_zero(rest);
    const auto meets_output = [&](const sheaf_operand& x) { return wholes_meet(x, writer.wholes[output]); };
    if (std::ranges::any_of(other.elements, meets_output)) return false;
    for (std::size_t column = 0; column < other.sets.size(); ++column) {
      if (meets_output(other.wholes[column]) && !follows_keys(other, column, writer.sets[output])) return false;
    }
  }
  return true;
}

/// True if a chain for each key would cost much more than the members do.
bool are_sparse(std::uint32_t keys, std::uint32_t members) { return keys > std::uint64_t{8} * members + 64; }

/// A stable counting sort.
GroupChains chains_by_counting(std::span<const std::uint32_t> keys, std::uint32_t first_key, std::uint32_t key_count) {
  GroupChains chains;
  chains.count = key_count;
  // Chain c is counted at c + 2, so that its cursor at c + 1 ends as the start of the next.
  std::uint32_t* starts = chains.starts.extend(std::size_t{key_count} + 2);
  std::fill_n(starts, std::size_t{key_count} + 2, 0);
  for (const std::uint32_t key : keys) ++starts[key - first_key + 2];
  std::partial_sum(starts, starts + key_count + 2, starts);
  std::uint32_t* order = chains.order.extend(keys.size());
  for (std::uint32_t member = 0; member < keys.size(); ++member) order[starts[keys[member] - first_key + 1]++] = member;
  return chains;
}

/// It leaves out the empty chains.
GroupChains chains_by_sorting(std::span<const std::uint32_t> keys) {
  GroupChains chains;
  const std::span order(chains.order.extend(keys.size()), keys.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::sort(order, {}, [&](std::uint32_t member) { return std::pair(keys[member], member); });
  for (std::uint32_t position = 0; position <= order.size(); ++position) {
    const bool continues =
        position != 0 && position != order.size() && keys[order[position]] == keys[order[position - 1]];
    if (!continues) *chains.starts.extend(1) = position;
  }
  chains.count = static_cast<std::uint32_t>(chains.starts.size() - 1);
  return chains;
}

}  // namespace

GroupView::GroupView(const Items& items, std::uint32_t index) {
  const sheaf_item& item = items.items[index];
  op = &builtin_ops[item.op];
  size = items.groups[plugin::group_index(item)].member_count;
  wholes = {&items.operands[item.first_operand], item.operand_count};
  sets = {&items.sets[items.groups[plugin::group_index(item)].first_column], item.operand_count};
  for (const sheaf_real& real : std::span(items.reals.data() + item.first_real, item.real_count)) {
    if (real.address != 0) elements.push_back({real.address, 1, 1, 0, 0, real.type, real.buffer});
  }
  for (std::size_t i = 0; i < wholes.size(); ++i)
    writes |= wholes[i].type != 0 ? op->writes & std::uint64_t{1} << i : 0;
}

const SetColumn& GroupView::keys() const { return sets[std::countr_zero(writes)]; }

bool is_keyed(const GroupView& group) {
  for (std::uint64_t rest = group.writes; rest != 0; rest &= rest - 1) {
    if (!is_keyed_output(group, std::countr_zero(rest))) return false;
  }
  return group.writes != 0;
}

Bundle::KeyRange Bundle::range_of(const GroupView& group) {
  const Picks* picks = group.keys().picks.get();
  return picks != nullptr ? KeyRange{picks->least, picks->most + 1, false} : KeyRange{0, group.size, true};
}

Bundle::Bundle(GroupView first) : keys_(range_of(first)) { groups_.push_back(std::move(first)); }

bool Bundle::take(GroupView next) {
  if (groups_.size() == most_in_a_bundle || !next.keys() || !groups_.front().keys()) return false;
  const KeyRange own = range_of(next);
  const KeyRange all{std::min(keys_.begin, own.begin), std::max(keys_.end, own.end), keys_.is_exact || own.is_exact};
  const auto allows = [&](KeyRange range) { return !range.is_exact || range.end == all.end; };
  const auto goes_with = [&](const GroupView& group) {
    return !are_sparse(all.end - all.begin, group.size) && meets_by_key(group, next) && meets_by_key(next, group);
  };
  if (!allows(keys_) || !allows(own) || are_sparse(all.end - all.begin, next.size)) return false;
  if (!std::ranges::all_of(groups_, goes_with)) return false;
  keys_ = all;
  groups_.push_back(std::move(next));
  return true;
}

std::vector<GroupChains> Bundle::chains() const {
  std::vector<GroupChains> all;
  const std::uint32_t key_count = keys_.end - keys_.begin;
  for (const GroupView& group : groups_) {
    const SetColumn& keys = group.keys();
    GroupChains& chains = all.emplace_back();
    if (!keys) {
      std::ranges::copy(std::array{0U, group.size}, chains.starts.extend(2));
      chains.count = 1;
    } else if (!keys.picks) {
      chains.count = group.size;
    } else if (are_sparse(key_count, group.size)) {
      chains = chains_by_sorting(keys.picks->list());
    } else {
      chains = chains_by_counting(keys.picks->list(), keys_.begin, key_count);
    }
  }
  return all;
}

}  // namespace sheaf::detail
