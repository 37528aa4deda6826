// What a ShapeInfo handle points to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "device/cache_index.hpp"

namespace sheaf::detail {

inline std::span<const std::int64_t> words_of(const CacheKey& shape) {
  return {reinterpret_cast<const std::int64_t*>(shape.bytes.data()), shape.bytes.size() / sizeof(std::int64_t)};
}

struct ShapeState {
  std::shared_ptr<BackendState> backend;
  /// Owning it keeps the shape interned. It does not own the backend, so a plan may own it too.
  std::shared_ptr<CacheEntry> entry;
};

}  // namespace sheaf::detail
