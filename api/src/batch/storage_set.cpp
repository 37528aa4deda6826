#include "batch/storage_set.hpp"

#include <algorithm>

namespace sheaf::detail {

std::uint32_t StorageSet::insert(Storage& storage) {
  if (2 * list_.size() >= slots_.size()) {
    slots_.resize(std::max<std::size_t>(32, 2 * slots_.size()));
    reindex();
  }
  const auto index = static_cast<std::uint32_t>(list_.size());
  list_.push_back(storage.shared_from_this());
  slots_[find(&storage)] = {&storage, index};
  return index;
}

// The last storage to come lies on no other's way to its slot, so freeing its slot undoes just its insertion.
void StorageSet::truncate(std::size_t size) noexcept {
  while (list_.size() > size) {
    slots_[find(list_.back().get())] = {};
    list_.pop_back();
  }
}

void StorageSet::reindex() noexcept {
  std::ranges::fill(slots_, Slot{});
  for (std::uint32_t index = 0; index < list_.size(); ++index) {
    slots_[find(list_[index].get())] = {list_[index].get(), index};
  }
}

}  // namespace sheaf::detail
