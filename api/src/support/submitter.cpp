#include "support/submitter.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "support/fork_aware_mutex.hpp"

namespace sheaf::detail {

Submitter Submitter::current() noexcept {
  static constinit std::atomic<std::uint64_t> last_number = 0;
  static constinit thread_local Submitter self;
  static constinit thread_local std::uint32_t generation = 0;
  if (generation != fork_generation) {  // a forked child goes on as the same thread, under another id
    generation = fork_generation;
    if (self.number == 0) self.number = ++last_number;
    self.system_id = static_cast<pid_t>(syscall(SYS_gettid));
  }
  return self;
}

bool Submitter::has_ended() const noexcept {
  constexpr int no_signal = 0;
  return syscall(SYS_tgkill, getpid(), system_id, no_signal) != 0 && errno == ESRCH;
}

}  // namespace sheaf::detail
