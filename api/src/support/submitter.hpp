// Which thread submitted a run.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace sheaf::detail {

/// Names a thread, also after its end. A std::thread::id would not do, since a new thread inherits an ended one's.
struct Submitter {
  std::uint64_t number = 0;  ///< Never the same for two threads.
  pid_t system_id = 0;

  /// The calling thread. It allocates nothing.
  [[nodiscard]] static Submitter current() noexcept;

  /// A system call. It may miss an end, if a later thread has got the same `system_id`.
  [[nodiscard]] bool has_ended() const noexcept;
};

}  // namespace sheaf::detail
