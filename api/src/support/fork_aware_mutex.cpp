#include "support/fork_aware_mutex.hpp"

#include <pthread.h>

#include <chrono>

#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

[[maybe_unused]] const int counting_forks = pthread_atfork(nullptr, nullptr, [] { ++fork_generation; });

}  // namespace

void ForkAwareMutex::lock() {
  if (lock_unless_lost()) return;
  fail(ErrorCode::unavailable,
       "another thread was using this backend when the process forked; in the child, load one with the option "
       "`separate`");
}

bool ForkAwareMutex::lock_unless_lost() noexcept {
  // A thread of this process that holds the mutex says so a moment after taking it, hence the patience.
  for (int tries = 0; last_generation_ != fork_generation; ++tries) {
    if (try_lock()) return true;
    if (tries == 200) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  mutex_.lock();
  return true;
}

bool ForkAwareMutex::try_lock() noexcept {
  if (!mutex_.try_lock()) return false;
  last_generation_.store(fork_generation, std::memory_order_relaxed);
  return true;
}

}  // namespace sheaf::detail
