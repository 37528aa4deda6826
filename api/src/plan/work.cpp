#include "plan/work.hpp"

#include <algorithm>
#include <utility>

#include "plan/groups/separate.hpp"
#include "plan/report/effort.hpp"
#include "plan/scratch_placement.hpp"
#include "trace/step.hpp"

namespace sheaf::detail {
namespace {

/// Why the group must become items, which any plugin takes and the general analysis orders. Empty if it need not.
std::string_view reason_to_expand(const GroupView& group, const BatchBuilder& batch, const Device& device) {
  const OpTable::Entry* entry = device.ops().find(group.op->number);
  if (entry == nullptr || !entry->takes_groups) return "the backend takes that op only item by item";
  const auto is_scratch = [&](const sheaf_operand& x) {
    return x.type != 0 && batch.storages().list()[x.buffer]->is_scratch();
  };
  if (std::ranges::any_of(group.wholes, is_scratch) || std::ranges::any_of(group.elements, is_scratch)) {
    return "scratch is shared out item by item";
  }
  return is_keyed(group) ? ""
                         : "the ranges of its outputs overlap each other or another operand, or its outputs are "
                           "selected differently";
}

}  // namespace

Work::Work(const BatchBuilder& batch, Ordering ordering, PlanUse use, const std::shared_ptr<Device>& device,
           Placement& placement) {
  const auto& fault = batch.first_fault();
  std::size_t count = fault ? fault->index : batch.items()->items.size();
  {
    const TraceStep step(device->trace(), "validate", batch.size());
    take_items(batch, *device, count);
    numbering = items->numbering;
    valid = naming_items(numbering, [&] { return validate(batch, *items, count, *device); });
  }
  if (fault)
    fail(fault->code, "{}: {}", batch.items()->numbering.place_of(fault->index).describe(fault->op), fault->problem);

  placement = {.storages = batch.storages().list(), .outputs = std::move(valid.outputs)};
  // Scratch is reused along chains, so it needs the real ones even on one thread.
  const bool has_scratch = std::ranges::any_of(placement.storages, &Storage::is_scratch);
  const sheaf_batch arrays = view(placement);
  schedule_items(arrays, ordering, has_scratch ? Search::everywhere : search_for(arrays, use, *device), *device);
  if (!has_scratch) return;
  const TraceStep step(device->trace(), "place scratch", batch.size());
  place_scratch(*items, device, schedule, placement);
  if (!schedule.order.empty()) put_in_schedule_order(placement.outputs);
}

/// Pieces of scratch that share memory follow each other in the schedule, but their items may interleave in the batch.
/// A plugin is free to run items in index order, so that must become the schedule's.
void Work::put_in_schedule_order(std::span<Output> outputs) {
  std::vector<std::uint32_t> order = std::exchange(schedule.order, {});
  const auto reorder = [&]<class T>(T* values) {
    const std::vector<T> before(values, values + order.size());
    std::ranges::transform(order, values, [&](std::uint32_t index) { return before[index]; });
  };
  if (valid.renumbered.size() == 0) valid.renumbered = items->items;
  reorder(valid.renumbered.data());
  reorder(valid.masks.data());
  if (!valid.host_ops.by_item.empty()) reorder(valid.host_ops.by_item.data());

  std::vector<std::uint32_t> positions(order.size());
  for (std::uint32_t position = 0; position < order.size(); ++position) positions[order[position]] = position;
  for (sheaf_group& group : groups) group.item = positions[group.item];
  for (Output& output : outputs) {
    if (output.item < Numbering::first_member_number) output.item = positions[output.item];
  }
  numbering.reorder(std::move(order));
}

/// Takes the batch's items, or a copy of them in which some groups have become items. `count` says how many of them to
/// look at, and is brought up to date.
void Work::take_items(const BatchBuilder& batch, const Device& device, std::size_t& count) {
  const Items& given = *batch.items();
  std::vector<bool> kept;
  kept.reserve(given.groups.size());
  for (const sheaf_group& group : given.groups) {
    const std::string_view reason =
        group.item < count ? reason_to_expand(GroupView(given, group.item), batch, device) : "";
    if (!reason.empty() && !first_expansion) first_expansion = {given.numbering.place_of(group.item).call, reason};
    kept.push_back(reason.empty());
  }
  items = first_expansion ? std::make_shared<const Items>(given.expanded(kept, count)) : batch.items().share();
  if (first_expansion) count = items->items.size();
}

/// Threads save at most the time that the items take, so for one run, a search that takes longer cannot pay. That time
/// is estimated from a sample. A group or an op that is not Sheaf's may take any time.
Search Work::search_for(const sheaf_batch& arrays, PlanUse use, const Device& device) const {
  constexpr std::uint32_t samples = 128;
  constexpr double per_nanosecond = 32;  // flops, or bytes
  if (device.one_at_a_time()) return Search::ascending;
  const bool can_judge = arrays.item_count >= 2 * samples && items->groups.empty() && !valid.has_named_ops;
  if (use == PlanUse::kept || !device.uses_host_threads() || !can_judge) return Search::everywhere;
  Effort sampled;
  for (std::uint64_t i = 0; i < samples; ++i) {
    // Multiples of the golden ratio spread evenly, and fall in step with no pattern of the batch.
    const plugin::Item item(arrays,
                            static_cast<std::uint32_t>((i * 0x9E3779B9U & UINT32_MAX) * arrays.item_count >> 32U));
    sampled.add(effort_of(op_of(item, device), item, writes()[item.index()]));
  }
  const double nanoseconds = (sampled.flops + sampled.bytes) / per_nanosecond / samples;
  if (nanoseconds >= 1'000) return Search::everywhere;
  return nanoseconds >= 150 ? Search::sums : Search::ascending;
}

void Work::schedule_items(const sheaf_batch& arrays, Ordering ordering, Search search, const Device& device) {
  const TraceStep step(device.trace(), "schedule", items->size());
  schedule = ordering == Ordering::unordered ? schedule_unordered(arrays.item_count)
                                             : schedule_sequential(arrays, writes(), search, valid.may_change);
  if (items->groups.empty()) return;
  chains = separate_groups(*items, schedule);
  groups = items->groups;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    groups[i].order = chains[i].order.data();
    groups[i].chain_starts = chains[i].starts.data();
    groups[i].chain_count = chains[i].count;
  }
}

sheaf_batch Work::view(const Placement& placement) const {
  sheaf_batch arrays = items->view();
  if (valid.renumbered.size() != 0) arrays.items = valid.renumbered.data();
  if (placement.arguments) {
    arrays.operands = placement.arguments->operands.data();
    arrays.reals = placement.arguments->reals.data();
  }
  arrays.buffer_count = static_cast<std::uint32_t>(placement.storages.size());
  arrays.schedule = schedule.view();
  arrays.groups = groups.data();
  return arrays;
}

void Work::apply_shifts(Placement& placement) const {
  if (placement.shifts.empty()) return;
  const sheaf_batch arrays = view(placement);
  const auto shifted = [&](auto argument) {
    if (argument.address != 0) argument.address += placement.shifts[argument.buffer];
    return argument;
  };
  auto moved = std::make_shared<MovedArguments>();
  std::ranges::transform(std::span(arrays.operands, arrays.operand_count), moved->operands.extend(arrays.operand_count),
                         shifted);
  std::ranges::transform(std::span(arrays.reals, arrays.real_count), moved->reals.extend(arrays.real_count), shifted);
  placement.arguments = std::move(moved);
  placement.shifts.clear();
}

const Op& Work::op_of(const plugin::Item& item, const Device& device) const {
  const HostOpState* host = valid.host_ops.op_of(item.index());
  return host != nullptr ? host->op : device.ops().find(item.op())->op;
}

std::uint64_t Work::bytes() const {
  const auto bytes_of = [](const auto&... array) { return ((array.size() * sizeof *array.data()) + ...); };
  std::uint64_t total = items->bytes() + bytes_of(valid.masks, valid.renumbered, schedule.order, schedule.chain_starts,
                                                  schedule.level_starts, groups);
  for (const GroupChains& each : chains) total += bytes_of(each.order, each.starts);
  return total;
}

}  // namespace sheaf::detail
