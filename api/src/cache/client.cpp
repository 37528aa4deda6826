#include "cache/client.hpp"

#include <algorithm>

#include "plan/backend_state.hpp"

namespace sheaf {

std::shared_ptr<void> detail::CacheClient::get_from_index(const CacheKey& request, const CacheKey& contents) {
  const std::size_t lane = this_threads_lane();
  const auto [entry, hit] = cache_->intern(contents, *backend_);
  std::shared_ptr<void> handle = cache_->kind().make_handle(backend_, entry);
  cache_->count_lookup(lane, hit);
  if (!hit) return handle;
  // A client that serves one lookup, as in `backend.shapes().get(...)`, would set up lanes for nothing.
  if (has_hit_) {
    lanes().keep(lane, request, *entry, handle, std::min(cache_->entry_limit(), max_lane_handles));
  } else {
    has_hit_ = true;
  }
  return handle;
}

detail::CacheLanes& detail::CacheClient::lanes() {
  std::call_once(lanes_once_, [this] {
    lanes_owner_ = cache_->lanes();
    lanes_ = lanes_owner_.get();
  });
  return *lanes_owner_;
}

std::uint64_t Cache::cached_bytes() const { return detail::client_of(*this).cache().cached_bytes(); }

std::uint64_t Cache::budget() const { return detail::client_of(*this).cache().budget(); }

void Cache::set_budget(std::uint64_t bytes) const { detail::client_of(*this).cache().set_budget(bytes); }

void Cache::purge() const { detail::client_of(*this).cache().purge(); }

std::uint64_t Cache::hits() const { return detail::client_of(*this).cache().hits(); }

std::uint64_t Cache::misses() const { return detail::client_of(*this).cache().misses(); }

}  // namespace sheaf
