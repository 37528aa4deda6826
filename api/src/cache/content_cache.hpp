// The bounded, thread-safe cache behind both constants and shapes.
//
// A lookup tries the thread's lane, then a shard of the index. Only admitting and evicting take the cache's one lock.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "cache/lanes.hpp"
#include "device/cache_index.hpp"
#include "device/device.hpp"
#include "support/fork_aware_mutex.hpp"

namespace sheaf::detail {

/// Covers the host memory that an entry takes beside its contents, and its share of the lanes.
inline constexpr std::uint64_t entry_overhead = 1024;

/// How the two caches differ.
struct CacheKind {
  std::uint64_t default_budget;
  /// Counted against the budget for each entry, beside its contents.
  std::uint64_t counted_overhead;
  /// Copies contents to the backend.
  std::shared_ptr<Storage> (*place)(const std::shared_ptr<Device>& device, const CacheKey& key);
  /// The state of a user's handle to an entry.
  std::shared_ptr<void> (*make_handle)(const std::shared_ptr<BackendState>& backend,
                                       const std::shared_ptr<CacheEntry>& entry);
};

/// Evicts by second chance: entries leave in the order they came, but one that was used meanwhile goes round again.
class ContentCache {
 public:
  struct Found {
    std::shared_ptr<CacheEntry> entry;
    bool hit;
  };

  ContentCache(std::shared_ptr<Device> device, const CacheKind& kind);

  [[nodiscard]] const CacheKind& kind() const { return kind_; }

  /// Finds or makes the entry, and caches it unless it is larger than the budget. `backend` is the cache's own.
  [[nodiscard]] Found intern(const CacheKey& key, BackendState& backend);
  [[nodiscard]] bool contains(const CacheKey& key) { return index_->find(key) != nullptr; }

  /// The same for all callers who hold them at one time. Evictions reach them.
  [[nodiscard]] std::shared_ptr<CacheLanes> lanes();

  /// How many entries the budget allows, however small they are.
  [[nodiscard]] std::size_t entry_limit() const;
  [[nodiscard]] std::uint64_t cached_bytes() const;
  [[nodiscard]] std::uint64_t budget() const { return budget_; }
  void set_budget(std::uint64_t bytes);
  void purge();
  /// Evicts the entries whose memory that frees. False if there are none.
  bool evict_unheld();

  void count_lookup(std::size_t lane, bool hit) {
    (hit ? counts_[lane].index_hits : counts_[lane].misses).fetch_add(1, std::memory_order_relaxed);
  }
  [[nodiscard]] std::atomic<std::uint64_t>& lane_hits(std::size_t lane) { return counts_[lane].lane_hits; }
  [[nodiscard]] std::uint64_t hits() const { return total(&Counts::lane_hits) + total(&Counts::index_hits); }
  [[nodiscard]] std::uint64_t misses() const { return total(&Counts::misses); }

 private:
  struct alignas(thread_spacing) Counts {
    std::atomic<std::uint64_t> lane_hits = 0;
    std::atomic<std::uint64_t> index_hits = 0;
    std::atomic<std::uint64_t> misses = 0;
  };

  /// What an eviction lets go of. Declare it before the lock, so that the slow part of evicting happens outside it.
  struct Evicted {
    Evicted() = default;
    Evicted(const Evicted&) = delete;
    Evicted& operator=(const Evicted&) = delete;
    ~Evicted();

    std::vector<std::shared_ptr<CacheEntry>> entries;
    std::shared_ptr<CacheLanes> lanes;
  };

  [[nodiscard]] std::uint64_t cost_of(const CacheEntry& entry) const;
  [[nodiscard]] std::uint64_t total(std::atomic<std::uint64_t> Counts::*field) const;
  void admit(const std::shared_ptr<CacheEntry>& entry);
  /// Needs the lock.
  void evict_down_to(std::uint64_t bytes, std::size_t entries, Evicted& evicted);

  std::array<Counts, lane_count> counts_;
  std::shared_ptr<Device> device_;
  CacheKind kind_;
  std::shared_ptr<CacheIndex> index_ = std::make_shared<CacheIndex>();
  std::atomic<std::uint64_t> budget_;

  mutable ForkAwareMutex mutex_;  // guards what follows, and changes to the budget
  std::deque<std::shared_ptr<CacheEntry>> queue_;
  std::uint64_t cached_bytes_ = 0;
  std::weak_ptr<CacheLanes> lanes_;
};

}  // namespace sheaf::detail
