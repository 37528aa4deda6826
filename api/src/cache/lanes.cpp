#include "cache/lanes.hpp"

#include <bit>
#include <utility>

namespace sheaf::detail {

void CacheLanes::keep(std::size_t lane_number, const CacheKey& request, CacheEntry& entry,
                      const std::shared_ptr<void>& handle, std::size_t limit) {
  if (size_ >= limit) clear();
  Kept kept{.entry = &entry, .handle = handle, .request = {}};
  CacheKey key = entry.key();
  if (request.recipe != 0) {
    kept.request.assign(request.bytes.begin(), request.bytes.end());
    key = request;
    key.bytes = kept.request;
  }

  Lane& lane = lanes_[lane_number];
  const auto lock = lock_unless_lost(lane.lock);
  if (!lock) return;
  // In this order, an eviction either finds the bit or is seen here.
  entry.lanes |= std::uint64_t{1} << lane_number;
  if (!entry.cached) return;
  const auto [place, is_new] = lane.handles.try_emplace(key, std::move(kept));
  if (!is_new) return;
  try {
    lane.requests.emplace(&entry, key);
  } catch (...) {
    lane.handles.erase(place);
    throw;
  }
  ++size_;
}

void CacheLanes::drop(CacheEntry& entry) {
  for (std::uint64_t bits = entry.lanes.exchange(0); bits != 0; bits &= bits - 1) {
    Lane& lane = lanes_[std::countr_zero(bits)];
    const auto lock = lock_unless_lost(lane.lock);
    if (!lock) continue;
    const auto [first, last] = lane.requests.equal_range(&entry);
    for (auto request = first; request != last; ++request) size_ -= lane.handles.erase(request->second);
    lane.requests.erase(first, last);
  }
}

void CacheLanes::clear() {
  for (Lane& lane : lanes_) {
    Lane dropped;  // freed after the lock is released
    const auto lock = lock_unless_lost(lane.lock);
    if (!lock) continue;
    dropped.handles.swap(lane.handles);
    dropped.requests.swap(lane.requests);
    size_ -= dropped.handles.size();
  }
}

}  // namespace sheaf::detail
