#include "schedule/survey.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "support/overlap.hpp"
#include "support/radix_sort.hpp"

namespace sheaf::detail {
namespace {

/// Which of `reads` meet one of `writes`. Two buffers can wrap the same memory, so all pairs count.
std::vector<bool> meet_any(const std::vector<Interval>& reads, std::vector<Interval> writes) {
  radix_sort(writes, [](const Interval& write) { return write.begin; });
  for (std::size_t i = 1; i < writes.size(); ++i) writes[i].end = std::max(writes[i].end, writes[i - 1].end);
  std::vector<bool> met;
  met.reserve(reads.size());
  for (const Interval& read : reads) {
    const auto first = std::ranges::upper_bound(writes, read.begin, {}, &Interval::end);
    met.push_back(first != writes.end() && first->begin < read.end);
  }
  return met;
}

}  // namespace

Survey::Survey(const Footprints& footprints) {
  std::vector<Interval> reads(footprints.buffer_count());
  std::vector<Interval> writes(footprints.buffer_count());
  outputs_.reserve(footprints.item_count());
  bool sums = true;
  for (std::uint32_t item = 0; item < footprints.item_count(); ++item) {
    footprints.for_each_write(item, [&](const sheaf_operand& operand) {
      const Interval bytes = bounds_of(operand);
      writes[operand.buffer] = hull_of(writes[operand.buffer], bytes);
      sums &= bytes.size() <= std::numeric_limits<std::uint32_t>::max();
      if (sums) outputs_.push_back({bytes.begin, static_cast<std::uint32_t>(bytes.size()), item});
    });
    footprints.for_each_read(item, [&](const sheaf_operand& operand) {
      reads[operand.buffer] = hull_of(reads[operand.buffer], bounds_of(operand));
    });
    sums &= outputs_.size() == item + std::size_t{1};
  }
  reads_matter_ = meet_any(reads, std::move(writes));
  if (!sums || std::ranges::count(reads_matter_, true) != 0) outputs_ = Table<Output>();
}

std::optional<Schedule> Survey::schedule_sums() {
  Table<Output> outputs = std::move(outputs_);
  if (outputs.empty()) return std::nullopt;
  radix_sort(outputs, [](const Output& output) { return output.begin; });

  const auto count = static_cast<std::uint32_t>(outputs.size());
  std::vector<std::uint32_t> starts{0};
  bool interleaved = false;
  for (std::uint32_t i = 1; i < count; ++i) {
    const Output& before = outputs[i - 1];
    if (outputs[i].begin == before.begin && outputs[i].size == before.size) {
      interleaved |= outputs[i].item != before.item + 1;
    } else if (outputs[i].begin - before.begin >= before.size) {
      starts.push_back(i);
    } else {
      return std::nullopt;
    }
  }
  const auto chain_count = static_cast<std::uint32_t>(starts.size());
  if (chain_count == count) return schedule_unordered(count);

  std::vector<std::uint32_t> order;
  if (interleaved) {
    order.resize(count);
    std::ranges::transform(outputs, order.begin(), &Output::item);
  } else {  // As in `arrange`, chains that come one after another keep the batch's order.
    for (std::uint32_t& start : starts) start = outputs[start].item;
    radix_sort(starts, [](std::uint64_t start) { return start; });
  }
  starts.push_back(count);
  return Schedule{.order = std::move(order), .chain_starts = std::move(starts), .level_starts = {0, chain_count}};
}

}  // namespace sheaf::detail
