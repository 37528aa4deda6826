#include "schedule/schedule_ascending.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "support/overlap.hpp"
#include "support/radix_sort.hpp"

namespace sheaf::detail {
namespace {

/// Meets no interval, and is the identity of `widen`.
constexpr Interval nowhere{std::numeric_limits<std::uint64_t>::max(), 0};

void widen(Interval& hull, Interval bytes) {
  if (bytes.begin < hull.begin) hull.begin = bytes.begin;
  if (bytes.end > hull.end) hull.end = bytes.end;
}

/// What has happened to one buffer so far. Writes only move up, so none can meet a read that they have passed.
class Frontier {
 public:
  [[nodiscard]] bool written() const { return last_write_.end != 0; }
  [[nodiscard]] Interval touched() const {
    Interval hull = last_write_;
    for (const Interval& part : {earlier_writes_, reads_behind_, reads_ahead_}) widen(hull, part);
    return hull;
  }

  /// If the item before `item` wrote just these bytes, takes them over.
  bool repeat(Interval bytes, std::uint32_t item) {
    if (bytes != last_write_ || last_writer_ + 1 != item) return false;
    last_writer_ = item;
    return true;
  }

  /// False if the bytes may have been touched before.
  bool write(Interval bytes, std::uint32_t item) {
    const bool fresh = bytes.begin >= last_write_.end && !bytes.meets(reads_ahead_);
    if (reads_ahead_.end != 0 && bytes.begin >= reads_ahead_.end)
      widen(reads_behind_, std::exchange(reads_ahead_, nowhere));
    widen(earlier_writes_, last_write_);
    last_write_ = bytes;
    last_writer_ = item;
    return fresh;
  }

  /// False if the bytes may have been written.
  bool read(Interval bytes) {
    if (bytes.begin >= last_write_.end) {
      widen(reads_ahead_, bytes);
      return true;
    }
    widen(reads_behind_, bytes);
    return !bytes.meets(last_write_) && !bytes.meets(earlier_writes_);
  }

 private:
  Interval earlier_writes_ = nowhere;  // Kept apart from the last, as an item's inputs often lie between the two.
  Interval last_write_ = nowhere;
  Interval reads_ahead_ = nowhere;
  Interval reads_behind_ = nowhere;
  std::uint32_t last_writer_ = 0;
};

/// Two buffers can wrap the same memory.
bool written_buffer_meets_another(std::vector<Frontier>& buffers) {
  radix_sort(buffers, [](const Frontier& buffer) { return buffer.touched().begin; });
  std::uint64_t touched_end = 0;
  std::uint64_t written_end = 0;
  for (const Frontier& buffer : buffers) {
    if (buffer.touched().begin < (buffer.written() ? touched_end : written_end)) return true;
    touched_end = std::max(touched_end, buffer.touched().end);
    if (buffer.written()) written_end = touched_end;
  }
  return false;
}

}  // namespace

std::optional<Schedule> schedule_ascending(const Footprints& footprints) {
  const std::uint32_t count = footprints.item_count();
  std::vector<Frontier> buffers(footprints.buffer_count());
  std::vector<std::uint32_t> starts;  // Stays empty until some item joins a chain.
  for (std::uint32_t item = 0; item < count; ++item) {
    bool independent = true;
    bool joins = false;
    footprints.for_each_write(item, [&](const sheaf_operand& operand) {
      Frontier& buffer = buffers[operand.buffer];
      const Interval bytes = bounds_of(operand);
      if (buffer.repeat(bytes, item)) {
        joins = true;
      } else {
        independent &= buffer.write(bytes, item);
      }
    });
    footprints.for_each_read(
        item, [&](const sheaf_operand& operand) { independent &= buffers[operand.buffer].read(bounds_of(operand)); });
    if (!independent) return std::nullopt;

    if (joins && starts.empty()) {
      starts.reserve(count);
      starts.resize(item);
      std::iota(starts.begin(), starts.end(), 0U);
    } else if (!joins && !starts.empty()) {
      starts.push_back(item);
    }
  }
  if (written_buffer_meets_another(buffers)) return std::nullopt;
  if (starts.empty()) return schedule_unordered(count);
  const auto chain_count = static_cast<std::uint32_t>(starts.size());
  starts.push_back(count);
  return Schedule{.order = {}, .chain_starts = std::move(starts), .level_starts = {0, chain_count}};
}

}  // namespace sheaf::detail
