// A file of trace events, which is a whole JSON array after every addition.
//
// Each addition is one write over the closing bracket, so a program need not end well for its trace to open. Writers
// agree through locks on the file itself, and so may be backends of one process or of several.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <mutex>
#include <string>
#include <utility>

#include "support/descriptor.hpp"
#include "support/fork_aware_mutex.hpp"

namespace sheaf::detail {

/// Thread-safe.
class TraceFile {
 public:
  using Identity = std::pair<dev_t, ino_t>;

  /// Replaces what the file holds, unless this process began it, or another has it open. Throws if it cannot be
  /// written, with a message in which `source` says where the path came from.
  TraceFile(const std::string& path, const char* source);

  [[nodiscard]] Identity identity() const { return identity_; }

  /// Each of `events` has a comma before it. They are dropped if the file takes no more, and in a forked child, whose
  /// locks would be its parent's.
  void append(std::string events);

 private:
  void join();
  void begin_afresh() const;

  Descriptor file_;
  Identity identity_;
  std::uint32_t generation_ = fork_generation;
  std::mutex mutex_;
};

}  // namespace sheaf::detail
