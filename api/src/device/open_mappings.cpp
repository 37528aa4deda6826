#include "device/open_mappings.hpp"

#include <algorithm>
#include <bit>

namespace sheaf::detail {
namespace {

Interval host_addresses_of(const MappedRange& range) {
  const auto begin = reinterpret_cast<std::uint64_t>(range.host.data());
  return {begin, begin + range.host.size()};
}

}  // namespace

OpenMappings::Key OpenMappings::key_of(const MappedRange& range) {
  return {range.writable, static_cast<unsigned>(std::bit_width(range.host.size())), range.offset,
          reinterpret_cast<std::uintptr_t>(&range)};
}

void OpenMappings::add(const MappedRange& range) {
  const auto added = ranges_.emplace(key_of(range), &range).first;
  try {
    const Interval host = host_addresses_of(range);
    if (mirrored_ && !host.empty()) mirrors_.emplace(host.end, host.begin);
  } catch (...) {
    ranges_.erase(added);
    throw;
  }
}

void OpenMappings::remove(const MappedRange& range) noexcept {
  ranges_.erase(key_of(range));
  if (!range.host.empty()) mirrors_.erase(host_addresses_of(range).end);
}

void OpenMappings::for_each_part(const Interval& bytes, bool writable,
                                 const std::function<void(const MappedRange&)>& visit) const {
  auto group = ranges_.lower_bound({writable, 1, 0, 0});  // past those without bytes
  while (group != ranges_.end() && group->first.writable == writable) {
    const unsigned size_bits = group->first.size_bits;
    const std::uint64_t longest = (std::uint64_t{1} << size_bits) - 1;
    const auto last = ranges_.lower_bound({writable, size_bits, bytes.end, 0});
    const std::uint64_t earliest = bytes.begin - std::min(bytes.begin, longest - 1);
    for (auto next = ranges_.lower_bound({writable, size_bits, earliest, 0}); next != last; ++next) {
      const MappedRange& range = *next->second;
      const std::uint64_t begin = std::max(range.offset, bytes.begin);
      const std::uint64_t end = std::min(range.bytes().end, bytes.end);
      if (begin < end) visit({begin, range.host.subspan(begin - range.offset, end - begin), writable});
    }
    group = ranges_.lower_bound({writable, size_bits + 1, 0, 0});
  }
}

bool OpenMappings::mirrors_meet(const Interval& host) const {
  const auto first = mirrors_.upper_bound(host.begin);
  return first != mirrors_.end() && first->second < host.end;
}

}  // namespace sheaf::detail
