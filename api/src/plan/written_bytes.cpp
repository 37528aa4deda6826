#include "plan/written_bytes.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

namespace sheaf::detail {

// Outputs mostly follow one another in their buffer, and then make one interval.
WrittenBytes::WrittenBytes(const sheaf_batch& batch, std::span<const std::uint64_t> masks,
                           std::span<const std::uint64_t> shifts) {
  std::vector<Interval> latest(batch.buffer_count);
  for (std::size_t item = 0; item < masks.size(); ++item) {
    for (std::uint64_t rest = masks[item]; rest != 0; rest &= rest - 1) {
      sheaf_operand output = batch.operands[batch.items[item].first_operand + std::countr_zero(rest)];
      if (!shifts.empty() && output.address != 0) output.address += shifts[output.buffer];
      const Interval bytes = bounds_of(output);
      Interval& open = latest[output.buffer];
      const bool adjoins = bytes.adjoins(open);
      if (!adjoins && !open.empty()) intervals_.push_back(open);
      open = adjoins ? hull_of(open, bytes) : bytes;
    }
  }
  std::ranges::copy_if(latest, std::back_inserter(intervals_), [](const Interval& open) { return !open.empty(); });
}

bool WrittenBytes::meets(const Interval& bytes) noexcept {
  if (!sorted_) {
    std::ranges::sort(intervals_, {}, &Interval::begin);
    // An interval that lies within an earlier one takes that one's end, so that the ends are in order too.
    std::uint64_t end = 0;
    for (Interval& interval : intervals_) interval.end = end = std::max(end, interval.end);
    sorted_ = true;
  }
  const auto first = std::ranges::upper_bound(intervals_, bytes.begin, {}, &Interval::end);
  return first != intervals_.end() && first->begin < bytes.end;
}

}  // namespace sheaf::detail
