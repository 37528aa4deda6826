#include "cache/content_cache.hpp"

#include <algorithm>
#include <utility>

#include "plan/allocate_on.hpp"

namespace sheaf::detail {
namespace {

/// Lets a small budget be filled with small contents.
constexpr std::uint64_t least_entry_limit = 4096;

}  // namespace

ContentCache::Evicted::~Evicted() {
  if (!lanes) return;
  for (const std::shared_ptr<CacheEntry>& entry : entries) lanes->drop(*entry);
}

ContentCache::ContentCache(std::shared_ptr<Device> device, const CacheKind& kind)
    : device_(std::move(device)), kind_(kind), budget_(kind.default_budget) {}

ContentCache::Found ContentCache::intern(const CacheKey& key, BackendState& backend) {
  Found found{.entry = index_->find(key), .hit = true};
  if (!found.entry) {
    const auto place = [&] { return kind_.place(device_, key); };
    const auto made = std::make_shared<CacheEntry>(index_, key, with_room_made(backend, key.bytes.size(), place));
    found.entry = index_->insert(made);
    found.hit = found.entry != made;
  }
  if (found.hit) found.entry->mark_used();
  if (!found.entry->cached && cost_of(*found.entry) <= budget_) admit(found.entry);
  return found;
}

void ContentCache::admit(const std::shared_ptr<CacheEntry>& entry) {
  const std::uint64_t cost = cost_of(*entry);
  Evicted evicted;
  const std::scoped_lock lock(mutex_);
  if (entry->cached || cost > budget_ || budget_ == 0) return;
  evict_down_to(budget_ - cost, entry_limit() - 1, evicted);
  queue_.push_back(entry);
  cached_bytes_ += cost;
  entry->cached = true;
}

void ContentCache::evict_down_to(std::uint64_t bytes, std::size_t entries, Evicted& evicted) {
  // Other threads go on marking entries as used, so the second chances must end.
  std::size_t chances = queue_.size();
  while (cached_bytes_ > bytes || queue_.size() > entries) {
    CacheEntry& oldest = *queue_.front();
    if (chances > 0 && oldest.used.exchange(false, std::memory_order_relaxed)) {
      --chances;
      queue_.push_back(std::move(queue_.front()));
    } else {
      evicted.entries.push_back(std::move(queue_.front()));
      cached_bytes_ -= cost_of(oldest);
      oldest.cached = false;
      if (!evicted.lanes) evicted.lanes = lanes_.lock();
    }
    queue_.pop_front();
  }
}

void ContentCache::set_budget(std::uint64_t bytes) {
  Evicted evicted;
  const std::scoped_lock lock(mutex_);
  budget_ = bytes;
  evict_down_to(bytes, entry_limit(), evicted);
}

void ContentCache::purge() {
  Evicted evicted;
  const std::scoped_lock lock(mutex_);
  evict_down_to(0, 0, evicted);
}

bool ContentCache::evict_unheld() {
  Evicted evicted;
  const std::scoped_lock lock(mutex_);
  evicted.entries.reserve(queue_.size());
  evicted.lanes = lanes_.lock();
  if (evicted.lanes) evicted.lanes->clear();  // their handles would count as holders
  std::erase_if(queue_, [&](const std::shared_ptr<CacheEntry>& entry) {
    if (entry.use_count() > 1 || entry->storage().use_count() > 1) return false;
    evicted.entries.push_back(entry);
    cached_bytes_ -= cost_of(*entry);
    entry->cached = false;
    return true;
  });
  return !evicted.entries.empty();
}

bool evict_unheld_entries(BackendState& backend, std::uint64_t bytes) {
  const std::uint64_t lacking = bytes - std::min(bytes, backend.device->account().room_without_overhead());
  if (lacking > backend.constants->cached_bytes()) return false;
  const bool any_constant = backend.constants->evict_unheld();
  return backend.shapes->evict_unheld() || any_constant;
}

std::shared_ptr<CacheLanes> ContentCache::lanes() {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<CacheLanes> lanes = lanes_.lock();
  if (!lanes) lanes_ = lanes = std::make_shared<CacheLanes>();
  return lanes;
}

std::size_t ContentCache::entry_limit() const {
  const std::uint64_t budget = budget_;
  return budget == 0 ? 0 : std::max(least_entry_limit, budget / entry_overhead);
}

std::uint64_t ContentCache::cached_bytes() const {
  const std::scoped_lock lock(mutex_);
  return cached_bytes_;
}

std::uint64_t ContentCache::cost_of(const CacheEntry& entry) const {
  return entry.key().bytes.size() + kind_.counted_overhead;
}

std::uint64_t ContentCache::total(std::atomic<std::uint64_t> Counts::*field) const {
  std::uint64_t sum = 0;
  for (const Counts& counts : counts_) sum += (counts.*field).load(std::memory_order_relaxed);
  return sum;
}

}  // namespace sheaf::detail
