// What the caches of constants and of shapes have in common.
#pragma once

#include <cstdint>
#include <memory>

#include "sheaf/export.hpp"

namespace sheaf {

namespace detail {
class CacheClient;
}  // namespace detail

/// A reference-counted handle to one of a backend's caches, which keeps the backend alive. Any thread may use it.
///
/// A hit takes no global lock. Keep the handle for repeated lookups: threads then share nothing that a hit writes.
/// Whatever leaves the cache stays valid for as long as anyone holds it.
class SHEAF_API Cache {
 public:
  explicit operator bool() const noexcept { return state_ != nullptr; }

  /// What counts against the budget, and never more than it.
  [[nodiscard]] std::uint64_t cached_bytes() const;

  /// The most bytes that the cache keeps.
  [[nodiscard]] std::uint64_t budget() const;

  /// Evicts what no longer fits, beginning with what was not used lately. With 0, nothing is cached.
  void set_budget(std::uint64_t bytes) const;

  /// Evicts everything. The counts of hits and misses go on.
  void purge() const;

  /// The lookups, since the backend opened, that found their entry.
  [[nodiscard]] std::uint64_t hits() const;
  /// The lookups that had to place their result on the backend.
  [[nodiscard]] std::uint64_t misses() const;

 protected:
  Cache() = default;

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::CacheClient> state_;
};

}  // namespace sheaf
