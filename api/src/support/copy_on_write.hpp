// A value that others may go on reading after its owner has changed it.
#pragma once

#include <atomic>
#include <memory>

namespace sheaf::detail {

/// It belongs to one thread at a time, though several may call the const methods at once. What `share` returns may go
/// to any thread.
template <class T>
class CopyOnWrite {
 public:
  CopyOnWrite() = default;
  CopyOnWrite(const CopyOnWrite& other) : value_(std::make_shared<T>(*other.value_)) {}
  CopyOnWrite& operator=(const CopyOnWrite&) = delete;

  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }

  [[nodiscard]] std::shared_ptr<const T> share() const {
    was_shared_.store(true, std::memory_order_relaxed);
    return value_;
  }

  /// If not, `edit` does not copy, and comes after the reads of those who did share the value.
  [[nodiscard]] bool is_shared() const { return value_.use_count() > 1; }

  /// Copies the value first if it is shared.
  T& edit() {
    if (was_shared_.load(std::memory_order_relaxed)) [[unlikely]]
      take_back();
    return *value_;
  }

 private:
  [[gnu::noinline]] void take_back() {
    // Reading the count orders nothing. Dropping a copy does, and so comes after the reads of the last other holder.
    value_ = is_shared() ? std::make_shared<T>(*value_) : std::shared_ptr<T>(value_);
    was_shared_.store(false, std::memory_order_relaxed);
  }

  std::shared_ptr<T> value_ = std::make_shared<T>();
  mutable std::atomic<bool> was_shared_ = false;
};

}  // namespace sheaf::detail
