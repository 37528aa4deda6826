// What a ConstantHandler or a ShapeHelper points to.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include "cache/content_cache.hpp"
#include "sheaf/cache.hpp"
#include "support/access.hpp"

namespace sheaf::detail {

/// Thread-safe. The clients own the lanes between them, because the backend cannot.
class CacheClient {
 public:
  /// `cache` is one of the backend's.
  CacheClient(std::shared_ptr<BackendState> backend, ContentCache& cache)
      : backend_(std::move(backend)), cache_(&cache) {}

  [[nodiscard]] const std::shared_ptr<BackendState>& backend() const { return backend_; }
  [[nodiscard]] ContentCache& cache() const { return *cache_; }

  /// The state of a handle, from the cache's `make_handle`, to the elements of type `type` that `make()` returns in a
  /// contiguous range. `make` depends on nothing but `source` and `recipe`, which is not 0, and a hit may skip it.
  template <class Make>
  [[nodiscard]] std::shared_ptr<void> get(DataType type, std::span<const std::byte> source, std::uint32_t recipe,
                                          Make make) {
    if (source.size() > max_request_bytes) return get(type, bytes_of(make()));
    const CacheKey request = CacheKey::of(type, source, recipe);
    if (std::shared_ptr<void> handle = get_from_lane(request)) return handle;
    return get_from_index(request, CacheKey::of(type, bytes_of(make())));
  }

  /// The same, for elements that are at hand.
  [[nodiscard]] std::shared_ptr<void> get(DataType type, std::span<const std::byte> bytes) {
    const CacheKey contents = CacheKey::of(type, bytes);
    if (std::shared_ptr<void> handle = get_from_lane(contents)) return handle;
    return get_from_index(contents, contents);
  }

 private:
  template <class Range>
  static std::span<const std::byte> bytes_of(const Range& range) {
    return std::as_bytes(std::span(range.data(), range.size()));
  }

  std::shared_ptr<void> get_from_lane(const CacheKey& request) {
    CacheLanes* lanes = lanes_.load(std::memory_order_acquire);
    if (lanes == nullptr) return nullptr;
    const std::size_t lane = this_threads_lane();
    return lanes->find(lane, request, cache_->lane_hits(lane));
  }

  std::shared_ptr<void> get_from_index(const CacheKey& request, const CacheKey& contents);
  CacheLanes& lanes();

  std::shared_ptr<BackendState> backend_;
  ContentCache* cache_;
  std::atomic<bool> has_hit_ = false;
  std::atomic<CacheLanes*> lanes_ = nullptr;
  std::shared_ptr<CacheLanes> lanes_owner_;
  std::once_flag lanes_once_;
};

inline CacheClient& client_of(const Cache& cache) {
  return held(Access::state(cache), "ConstantHandler or ShapeHelper");
}

}  // namespace sheaf::detail
