#include "bundle_walker.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "sheaf/plugin/arguments.hpp"

namespace sheaf::cpu {
namespace {

/// True if the first group sets members of a set to +0, and the second is a gemm into that set.
bool is_zeroing_for(const plugin::Group& first, const plugin::Group& second) {
  if (first.item().op() != SHEAF_OP_FILL || second.item().op() != SHEAF_OP_GEMM) return false;
  const auto fill = plugin::columns_of<schema::Fill>(first);
  const sheaf_real value = plugin::arguments<schema::Fill>(first.item()).value;
  const bool is_zero = fill.value.set_size == 0 && value.address == 0 && std::bit_cast<std::uint64_t>(value.value) == 0;
  return is_zero && fill.x.packed != nullptr && fill.x.packed == plugin::columns_of<schema::Gemm>(second).c.packed;
}

}  // namespace

BundleWalker::BundleWalker(std::span<const plugin::Group> groups, std::span<const OpEncoders> encoders) {
  for (const plugin::Group& group : groups) {
    Cursor* before = cursors_.empty() ? nullptr : &cursors_.back();
    Cursor& cursor = cursors_.emplace_back(group, encoders[group.item().op()]);
    if (before == nullptr || !is_zeroing_for(before->members.group(), group)) continue;
    cursor.zeroing = before;
    before->is_left_to_next = true;
  }
}

std::uint32_t BundleWalker::record_some(plugin::Range chains, Recorder& recorder) {
  constexpr double window_cost = 3'000;
  const plugin::Range window{chains.begin, chains.begin + std::min(width_, chains.size())};
  const double cost_before = recorder.cost();
  bool is_first = true;
  for (Cursor& cursor : cursors_) {
    if (cursor.is_left_to_next) continue;
    if (!std::exchange(is_first, false)) recorder.close();  // its chains depend on the open record
    record_members(cursor, window, recorder);
  }
  width_ = recorder.cost() - cost_before < window_cost ? std::min(2 * width_, most_chains) : (width_ + 1) / 2;
  return window.end;
}

void BundleWalker::record_members(Cursor& cursor, plugin::Range chains, Recorder& recorder) {
  if (cursor.zeroing != nullptr) {
    const Zeroing zeroing{cursor.zeroing->members, cursor.zeroing->encoders.item};
    return cursor.encoders.group(cursor.members, &zeroing, chains, recorder);
  }
  if (cursor.encoders.group != nullptr) return cursor.encoders.group(cursor.members, nullptr, chains, recorder);

  // Each member is made a step ahead. Reading it at once would have to wait for the stores that made it.
  const plugin::Group& group = cursor.members.group();
  const auto member_at = [&](std::uint32_t position) -> std::optional<plugin::Item> {
    if (position == group.size()) return std::nullopt;
    return (position % 2 == 0 ? cursor.members : cursor.odd_members)[group.member_at(position)];
  };
  std::optional<plugin::Item> next = member_at(group.chain_start(chains.begin));
  for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain) {
    const plugin::Range positions = group.positions_of(chain);
    for (std::uint32_t position = positions.begin; next && position < positions.end; ++position) {
      const plugin::Item item = *next;
      next = member_at(position + 1);
      recorder.announce(next);
      recorder.start_item(item.index(), position == positions.begin);
      cursor.encoders.item(item, recorder);
    }
  }
}

}  // namespace sheaf::cpu
