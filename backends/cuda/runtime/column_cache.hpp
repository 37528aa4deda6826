// The card's copies of sets' columns, which plans share.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "runtime/memory.hpp"

namespace sheaf::cuda {

/// A copy lasts while a plan has it. The last few also outlast their plans, for a set that is used in one batch after
/// another. Thread-safe.
class ColumnCache {
 public:
  using Copy = std::shared_ptr<const Memory>;

  /// Those last few take at most this much.
  explicit ColumnCache(std::uint64_t most_bytes) : most_bytes_(most_bytes) {}

  /// Null if there is none. The ids are those of a sheaf_column.
  [[nodiscard]] Copy find(std::uint64_t id);
  /// Its upload must be in the stream already.
  void insert(std::uint64_t id, const Copy& copy);

  /// Lets go of those that no plan has.
  void trim() noexcept;

 private:
  /// Returns the copies that this pushes out, to be freed once the lock has been released.
  [[nodiscard]] std::list<Copy> note_use(const Copy& copy);

  std::uint64_t most_bytes_;
  std::mutex mutex_;  // guards what follows
  std::unordered_map<std::uint64_t, std::weak_ptr<const Memory>> copies_;
  std::size_t size_after_sweep_ = 0;
  std::list<Copy> recent_;  // the latest first
};

}  // namespace sheaf::cuda
