#include "device/cache_index.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <utility>

#include "device/storage.hpp"

namespace sheaf::detail {

CacheKey CacheKey::of(DataType type, std::span<const std::byte> bytes, std::uint32_t recipe) {
  return {XXH3_64bits(bytes.data(), bytes.size()), type, recipe, bytes};
}

CacheEntry::CacheEntry(std::shared_ptr<CacheIndex> index, const CacheKey& key, std::shared_ptr<Storage> storage)
    : index_(std::move(index)), storage_(std::move(storage)), key_(key) {
  if (storage_->device().host_addressable()) {
    key_.bytes = {reinterpret_cast<const std::byte*>(storage_->address_of(0)), key.bytes.size()};
  } else {
    host_copy_.assign(key.bytes.begin(), key.bytes.end());
    key_.bytes = host_copy_;
  }
}

CacheEntry::~CacheEntry() { index_->erase_if_expired(key_); }

std::shared_ptr<CacheEntry> CacheIndex::find(const CacheKey& key) {
  Shard& shard = shard_of(key);
  const std::scoped_lock lock(shard.mutex);
  const auto found = shard.entries.find(key);
  return found == shard.entries.end() ? nullptr : found->second.lock();
}

std::shared_ptr<CacheEntry> CacheIndex::insert(const std::shared_ptr<CacheEntry>& entry) {
  Shard& shard = shard_of(entry->key());
  const std::scoped_lock lock(shard.mutex);
  if (const auto found = shard.entries.find(entry->key()); found != shard.entries.end()) {
    if (auto first = found->second.lock()) return first;
    // Its destructor is waiting for this lock, and will free the bytes that the old key borrows.
    shard.entries.erase(found);
  }
  shard.entries.emplace(entry->key(), entry);
  return entry;
}

void CacheIndex::erase_if_expired(const CacheKey& key) {
  Shard& shard = shard_of(key);
  const auto lock = lock_unless_lost(shard.mutex);
  if (!lock) return;
  const auto found = shard.entries.find(key);
  if (found != shard.entries.end() && found->second.expired()) shard.entries.erase(found);
}

}  // namespace sheaf::detail
