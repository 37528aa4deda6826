// Each thread's own handles to the cached entries that it has hit, by the request that led to them.
//
// A new handle counts itself in its entry and its backend, and threads that do so side by side fight over those cache
// lines. A copy of a handle that the thread made earlier writes only to memory of that thread's own.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "device/cache_index.hpp"
#include "support/fork_aware_mutex.hpp"

namespace sheaf::detail {

inline constexpr std::size_t lane_count = 64;

/// In all lanes together.
inline constexpr std::size_t max_lane_handles = 16384;

/// A lane copies a request, so a longer one is looked up by the contents that it makes.
inline constexpr std::size_t max_request_bytes = 128;

/// Threads take lanes in turn. Two that share one are slower, and still right.
inline std::size_t this_threads_lane() {
  static std::atomic<std::size_t> next = 0;
  thread_local std::size_t lane = lane_count;
  if (lane == lane_count) lane = next++ % lane_count;
  return lane;
}

/// Thread-safe. The handles own their backend, so nothing that a backend owns may own this.
class CacheLanes {
 public:
  /// Null if the lane has none. The lane's lock guards the adding of 1 to `hits`, which saves an atomic addition.
  [[nodiscard]] std::shared_ptr<void> find(std::size_t lane_number, const CacheKey& request,
                                           std::atomic<std::uint64_t>& hits) {
    Lane& lane = lanes_[lane_number];
    const auto lock = lock_unless_lost(lane.lock);
    if (!lock) return nullptr;
    const auto found = lane.handles.find(request);
    if (found == lane.handles.end()) return nullptr;
    hits.store(hits.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    found->second.entry->mark_used();
    return found->second.handle;
  }

  /// Does nothing unless the entry is cached. Empties all lanes first if together they have `limit` handles.
  void keep(std::size_t lane_number, const CacheKey& request, CacheEntry& entry, const std::shared_ptr<void>& handle,
            std::size_t limit);

  /// Call it after clearing the entry's `cached`.
  void drop(CacheEntry& entry);

  void clear();

 private:
  struct Kept {
    CacheEntry* entry;  ///< Its cache owns it until `drop` has returned.
    std::shared_ptr<void> handle;
    std::vector<std::byte> request;  ///< What the key borrows, unless it is the entry's.
  };

  struct alignas(thread_spacing) Lane {
    ForkAwareSpinLock lock;  // a lane that a fork has lost counts as empty
    std::unordered_map<CacheKey, Kept, CacheKey::Hash> handles;
    std::unordered_multimap<const CacheEntry*, CacheKey> requests;
  };

  std::array<Lane, lane_count> lanes_;
  std::atomic<std::size_t> size_ = 0;
};

}  // namespace sheaf::detail
