// A storage's open mappings, and keeping their mirrors in step with the device.
#include <algorithm>

#include "fail.hpp"
#include "overlap.hpp"
#include "storage.hpp"

namespace sheaf::detail {
namespace {

std::atomic<std::int64_t> open_mappings = 0;
std::atomic<std::uint64_t> all_mappings = 0;

/// The part of a mapping that lies among the storage's `bytes` bytes from `offset`. It may be empty.
MappedRange part_of(const MappedRange& range, std::uint64_t offset, std::uint64_t bytes) {
  const std::uint64_t begin = std::max(range.offset, offset);
  const std::uint64_t end = std::min(range.offset + range.host.size(), offset + bytes);
  if (begin >= end) return {offset, {}, range.writable};
  return {begin, range.host.subspan(begin - range.offset, end - begin), range.writable};
}

}  // namespace

bool Storage::any_mapped() { return open_mappings != 0; }

std::uint64_t Storage::mappings_opened() { return all_mappings; }

void Storage::add_mapping(const MappedRange& range) {
  const std::scoped_lock lock(mutex_);
  if (range.writable) check_writable();
  for (const MappedRange* open : mappings_) {
    const MappedRange shared = part_of(*open, range.offset, range.host.size());
    if (shared.host.empty() || !(open->writable || range.writable)) continue;
    fail(ErrorCode::invalid_argument,
         "element {} of the root buffer is already mapped for {}; mappings may overlap only if both are for reading",
         shared.offset / element_size_, open->writable ? "writing" : "reading");
  }
  if (device().host_addressable()) {
    synchronize(static_cast<std::int64_t>(range.offset / element_size_));
  } else {
    allocation_.read(range.offset, range.host);
  }
  mappings_.push_back(&range);
  mapped_ = true;
  ++open_mappings;
  ++all_mappings;
}

void Storage::remove_mapping(const MappedRange& range) noexcept {
  const auto lock = lock_unless_lost(mutex_);
  if (!lock) return;
  std::erase(mappings_, &range);
  mapped_ = !mappings_.empty();
  --open_mappings;
}

bool Storage::mirrors_meet(const Interval& host) const {
  if (!mirrored()) return false;
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(mappings_, [&](const MappedRange* open) {
    const auto begin = reinterpret_cast<std::uint64_t>(open->host.data());
    return host.meets({begin, begin + open->host.size()});
  });
}

void Storage::write_back(const MappedRange& range) {
  const std::scoped_lock lock(mutex_);
  if (mirrored()) send_mirrors(range.offset, range.host.size());
}

void Storage::write_back_all() {
  const std::scoped_lock lock(mutex_);
  if (mirrored()) send_mirrors(0, bytes_of(length_));
}

void Storage::send_mirrors(std::uint64_t offset, std::uint64_t bytes) const {
  for (const MappedRange* open : mappings_) {
    const MappedRange part = part_of(*open, offset, bytes);
    if (part.writable) allocation_.write(part.offset, part.host);
  }
}

// The source of a write may lie in one of the mirrors, so they take the new bytes from the device.
void Storage::update_mirrors(std::uint64_t offset, std::uint64_t bytes) {
  for (const MappedRange* open : mappings_) {
    const MappedRange part = part_of(*open, offset, bytes);
    allocation_.read(part.offset, part.host);
  }
}

}  // namespace sheaf::detail
