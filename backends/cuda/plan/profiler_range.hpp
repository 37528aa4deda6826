// A named stretch of the calling thread's time, for NVIDIA's profilers.
#pragma once

#include <nvtx3/nvToolsExt.h>
#include <sys/auxv.h>

namespace sheaf::cuda {

/// It lasts as long as the object, and does nothing unless a profiler is attached.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name) {
    if (is_allowed) nvtxRangePushA(name);
  }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange() {
    if (is_allowed) nvtxRangePop();
  }

 private:
  /// NVTX loads the library that a variable names, which a program with raised privileges must not do.
  static inline const bool is_allowed = getauxval(AT_SECURE) == 0;
};

}  // namespace sheaf::cuda
