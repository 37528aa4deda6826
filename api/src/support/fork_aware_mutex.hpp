// Locks that a forked child does not wait on for ever.
//
// A lock is lost if another thread held it when the process forked. That thread does not exist in the child, and what
// the lock guards may be half changed.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>

namespace sheaf::detail {

/// Never 0, and one more in a child than in its parent.
inline constinit std::atomic<std::uint32_t> fork_generation = 1;

class ForkAwareMutex {
 public:
  /// Throws if the mutex is lost.
  void lock();
  [[nodiscard]] bool lock_unless_lost() noexcept;
  [[nodiscard]] bool try_lock() noexcept;
  void unlock() noexcept { mutex_.unlock(); }

 private:
  std::mutex mutex_;
  std::atomic<std::uint32_t> last_generation_ = fork_generation.load();  // of the last process that held it
};

/// Costs half of a mutex when nobody waits.
class ForkAwareSpinLock {
 public:
  [[nodiscard]] bool lock_unless_lost() noexcept {
    const std::uint32_t own = fork_generation.load(std::memory_order_relaxed);
    for (std::uint32_t holder = 0; !holder_.compare_exchange_strong(holder, own, std::memory_order_acquire);
         holder = 0) {
      if (holder != own) return false;
      std::this_thread::yield();
    }
    return true;
  }
  void unlock() noexcept { holder_.store(0, std::memory_order_release); }

 private:
  std::atomic<std::uint32_t> holder_ = 0;  // its generation
};

/// For destructors, and for work that can be left undone. The result is empty if the lock is lost.
template <class Lock>
[[nodiscard]] std::unique_lock<Lock> lock_unless_lost(Lock& lock) noexcept {
  return lock.lock_unless_lost() ? std::unique_lock(lock, std::adopt_lock) : std::unique_lock<Lock>();
}

}  // namespace sheaf::detail
