#include "runtime/column_cache.hpp"

namespace sheaf::cuda {

ColumnCache::Copy ColumnCache::find(std::uint64_t id) {
  std::list<Copy> pushed_out;
  const std::scoped_lock lock(mutex_);
  const auto found = copies_.find(id);
  Copy copy = found != copies_.end() ? found->second.lock() : nullptr;
  if (copy != nullptr) pushed_out = note_use(copy);
  return copy;
}

void ColumnCache::insert(std::uint64_t id, const Copy& copy) {
  std::list<Copy> pushed_out;
  const std::scoped_lock lock(mutex_);
  if (copies_.size() > 2 * size_after_sweep_) {
    std::erase_if(copies_, [](const auto& entry) { return entry.second.expired(); });
    size_after_sweep_ = copies_.size();
  }
  copies_[id] = copy;
  pushed_out = note_use(copy);
}

std::list<ColumnCache::Copy> ColumnCache::note_use(const Copy& copy) {
  constexpr int most_copies = 16;
  recent_.remove(copy);
  recent_.push_front(copy);
  auto end = recent_.begin();
  std::uint64_t bytes = 0;
  for (int count = 0; count < most_copies && end != recent_.end(); ++count, ++end) {
    bytes += (*end)->size();
    if (bytes > most_bytes_) break;
  }
  std::list<Copy> pushed_out;
  pushed_out.splice(pushed_out.end(), recent_, end, recent_.end());
  return pushed_out;
}

void ColumnCache::trim() noexcept {
  if (!process_may_call_cuda()) return;
  std::list<Copy> pushed_out;
  const std::scoped_lock lock(mutex_);
  pushed_out.swap(recent_);
}

}  // namespace sheaf::cuda
