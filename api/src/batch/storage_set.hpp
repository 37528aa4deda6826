// The distinct storages that a batch uses, each retained once.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "device/storage.hpp"

namespace sheaf::detail {

class StorageSet {
 public:
  /// The storage's number in the set. A new one is added, and retained.
  std::uint32_t index_of(Storage& storage) {
    if (!slots_.empty()) {
      const Slot& slot = slots_[find(&storage)];
      if (slot.storage == &storage) return slot.index;
    }
    return insert(storage);
  }

  [[nodiscard]] const std::vector<std::shared_ptr<Storage>>& list() const { return list_; }

  /// Keeps the first `size` storages. Its time is that of dropping the others, however many the set once had.
  void truncate(std::size_t size) noexcept;

 private:
  struct Slot {
    const Storage* storage = nullptr;
    std::uint32_t index = 0;
  };

  /// The storage's slot, or the free one where it belongs.
  [[nodiscard]] std::size_t find(const Storage* storage) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = (reinterpret_cast<std::uintptr_t>(storage) * 0x9E3779B97F4A7C15U >> 32U) & mask;
    while (slots_[at].storage != nullptr && slots_[at].storage != storage) at = (at + 1) & mask;
    return at;
  }

  std::uint32_t insert(Storage& storage);
  void reindex() noexcept;

  std::vector<std::shared_ptr<Storage>> list_;
  std::vector<Slot> slots_;  // open addressing, since a node per storage would be a heap object per item
};

}  // namespace sheaf::detail
