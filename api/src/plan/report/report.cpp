#include "plan/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "plan/report/critical_path.hpp"
#include "plan/report/effort.hpp"
#include "sheaf/plugin/group.hpp"

namespace sheaf::detail {
namespace {

using EffortByOp = std::map<std::string_view, Effort>;

EffortByOp effort_by_op(const PlanState& plan, const sheaf_batch& arrays) {
  EffortByOp efforts;
  for (std::uint32_t index = 0; index < arrays.item_count; ++index) {
    const plugin::Item item(arrays, index);
    const Op& op = plan.work().op_of(item, plan.device());
    const std::uint64_t writes = plan.work().writes()[index];
    Effort& total = efforts[op.name];
    if (!item.is_group()) {
      total.add(effort_of(op, item, writes));
      continue;
    }
    plugin::GroupMembers members({arrays, index});
    for (std::uint32_t i = 0; i < members.group().size(); ++i) total.add(effort_of(op, members[i], writes));
  }
  return efforts;
}

PlanStats stats_from(const PlanState& plan, const EffortByOp& efforts, const CriticalPath& path) {
  Effort total;
  for (const auto& [name, effort] : efforts) total.add(effort);
  const Placement& placement = plan.placement();
  const std::uint64_t scratch = placement.scratch ? placement.scratch->length() : 0;
  const Items& items = *plan.work().items;
  const std::uint64_t moved =
      placement.arguments ? items.operands.size() * sizeof(sheaf_operand) + items.reals.size() * sizeof(sheaf_real) : 0;
  return {.items = plan.size(),
          .levels = plan.work().schedule.view().level_count,
          .chains = path.chain_count(),
          .span = path.span(),
          .flops = total.flops,
          .bytes_moved = total.bytes,
          .plan_bytes = plan.work().bytes() + moved + scratch + plan.device().bytes_of(plan.compiled()),
          .scratch_bytes = scratch};
}

/// "12.3 MB".
std::string with_prefix(double value, std::string_view unit) {
  constexpr std::array prefixes{"", "k", "M", "G", "T", "P"};
  std::size_t power = 0;
  for (; value >= 999.5 && power + 1 < prefixes.size(); ++power) value /= 1000;
  return fmt::format("{:.3g} {}{}", value, prefixes.at(power), unit);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string effort_lines(const EffortByOp& efforts) {
  std::vector<std::pair<std::string_view, Effort>> ops(efforts.begin(), efforts.end());
  std::ranges::stable_sort(ops, std::greater(), [](const auto& op) { return op.second.flops + op.second.bytes; });
  std::string text;
  for (const auto& [name, effort] : ops) {
    text += fmt::format("  {}: {}, {}, {} moved\n", name, counted(effort.items, "item"),
                        with_prefix(effort.flops, "flop"), with_prefix(effort.bytes, "B"));
  }
  return text;
}

std::string buffer_words(const Placement& placement, std::uint32_t buffer) {
  const Storage& storage = *placement.storages[buffer];
  if (&storage == placement.scratch.get()) return "scratch";
  return fmt::format("the buffer of {} {} with tracking id {}", storage.length(), name_of(storage.type()),
                     storage.tracking_id());
}

std::string limit_words(const PlanState& plan, const sheaf_batch& arrays, const CriticalPath::Limit& limit) {
  const auto item = [&](std::uint32_t number, std::uint32_t index) {
    return plan.numbering().place_of(number).describe(plan.work().op_of({arrays, index}, plan.device()).name);
  };
  return fmt::format("Most limiting is {}, which orders {} of the span.\nAt the first, {} waits for {}.\n",
                     buffer_words(plan.placement(), limit.buffer), counted(limit.steps, "step"),
                     item(limit.later, limit.later_index), item(limit.earlier, limit.earlier_index));
}

}  // namespace

PlanStats stats_of(const PlanState& plan) {
  const sheaf_batch arrays = plan.work().view(plan.placement());
  return stats_from(plan, effort_by_op(plan, arrays), CriticalPath(arrays, plan.work().writes()));
}

std::string explanation_of(const PlanState& plan) {
  const sheaf_batch arrays = plan.work().view(plan.placement());
  const EffortByOp efforts = effort_by_op(plan, arrays);
  const CriticalPath path(arrays, plan.work().writes());
  const PlanStats stats = stats_from(plan, efforts, path);
  std::string text = fmt::format("{} on backend {}, in {} and {}. The plan holds {}.\n", counted(stats.items, "item"),
                                 plan.device().name(), counted(stats.levels, "level"), counted(stats.chains, "chain"),
                                 with_prefix(static_cast<double>(stats.plan_bytes), "B"));
  text += effort_lines(efforts);
  if (stats.items == 0) return text;
  if (const auto& expansion = plan.work().first_expansion) {
    text += fmt::format("Add call {} was planned as single items, which takes longer, because {}.\n", expansion->call,
                        expansion->reason);
  }
  text += fmt::format("The span is {}, so {:.1f} can run at once on average.\n", counted(stats.span, "item"),
                      static_cast<double>(stats.items) / static_cast<double>(stats.span));
  if (plan.device().one_at_a_time())
    return text + "This backend runs one item at a time, so Sheaf did not look for more.\n";
  const std::optional<CriticalPath::Limit> limit = path.worst_limit();
  return limit ? text + limit_words(plan, arrays, *limit) : text;
}

}  // namespace sheaf::detail
