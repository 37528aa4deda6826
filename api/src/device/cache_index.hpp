// Finds immutable contents that are alive on a backend, whether a cache or anyone else keeps them so.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "sheaf/export.hpp"
#include "sheaf/plugin/data_type.hpp"
#include "support/fork_aware_mutex.hpp"

namespace sheaf::detail {

/// Processors fetch cache lines in pairs, so what different threads write lies this far apart.
inline constexpr std::size_t thread_spacing = 128;

/// Borrowed bytes, and their hash. With the `recipe` 0 they are contents: elements of the type. With any other they are
/// a request: what a caller passed, of which that recipe always makes the same contents.
struct CacheKey {
  static CacheKey of(DataType type, std::span<const std::byte> bytes, std::uint32_t recipe = 0);

  bool operator==(const CacheKey& other) const {
    return hash == other.hash && type == other.type && recipe == other.recipe && bytes.size() == other.bytes.size() &&
           (bytes.empty() || std::memcmp(bytes.data(), other.bytes.data(), bytes.size()) == 0);
  }

  struct Hash {
    std::size_t operator()(const CacheKey& key) const noexcept { return key.hash; }
  };

  std::uint64_t hash;
  DataType type;
  std::uint32_t recipe;
  std::span<const std::byte> bytes;
};

class CacheIndex;

/// Contents on a backend. It leaves its index when its last owner goes.
class CacheEntry {
 public:
  /// `storage` holds the bytes of `key`, and is never written.
  CacheEntry(std::shared_ptr<CacheIndex> index, const CacheKey& key, std::shared_ptr<Storage> storage);
  CacheEntry(const CacheEntry&) = delete;
  CacheEntry& operator=(const CacheEntry&) = delete;
  ~CacheEntry();

  /// Its bytes are in host memory, and live as long as the entry.
  [[nodiscard]] const CacheKey& key() const { return key_; }
  [[nodiscard]] const std::shared_ptr<Storage>& storage() const { return storage_; }

  /// Writes only on a change, so that threads can share a popular entry's cache line.
  void mark_used() {
    if (!used.load(std::memory_order_relaxed)) used.store(true, std::memory_order_relaxed);
  }

  std::atomic<std::uint64_t> lanes = 0;  ///< Bit i is set if lane i may have a handle to it.
  std::atomic<bool> cached = false;      ///< The cache owns it, and counts it against the budget.
  std::atomic<bool> used = false;        ///< Since eviction last passed it.

 private:
  std::shared_ptr<CacheIndex> index_;
  std::shared_ptr<Storage> storage_;
  std::vector<std::byte> host_copy_;  // unless the host can address the storage
  CacheKey key_;
};

/// Thread-safe, with a lock for each of many shards. It owns no entry.
class CacheIndex {
 public:
  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<CacheEntry> find(const CacheKey& key);

  /// `entry`, or an equal one that came first.
  [[nodiscard]] std::shared_ptr<CacheEntry> insert(const std::shared_ptr<CacheEntry>& entry);

  void erase_if_expired(const CacheKey& key);

 private:
  struct alignas(thread_spacing) Shard {
    // Each step along a chain is a cache miss.
    Shard() { entries.max_load_factor(0.25F); }

    ForkAwareMutex mutex;
    std::unordered_map<CacheKey, std::weak_ptr<CacheEntry>, CacheKey::Hash> entries;
  };

  Shard& shard_of(const CacheKey& key) { return shards_[key.hash % shards_.size()]; }

  std::array<Shard, 64> shards_;
};

}  // namespace sheaf::detail
