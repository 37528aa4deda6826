// Copies between any host memory and the device. CUDA's are asynchronous only from and to pinned memory.
#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/memory.hpp"
#include "runtime/stream.hpp"

namespace sheaf::cuda {

/// Thread-safe, and needs no Gpu::Scope of the caller. All pinned memory is taken at the start, so that no copy can
/// run out of it half way.
class PinnedStaging {
 public:
  explicit PinnedStaging(const Stream& stream);

  /// Queues the copy, and is done with `from` when it returns. Blocks only while 4 MiB are waiting to be sent.
  void upload(void* to, std::span<const std::byte> from);

  /// Blocks until `to` holds what earlier work leaves at `from`.
  void download(std::span<std::byte> to, const void* from);

 private:
  struct Slot {
    std::byte* data;
    Event done;  ///< With the copies that last used the slot.
  };

  [[nodiscard]] std::vector<Slot> slots(std::size_t first, std::size_t count) const;
  void take_next_upload_slot();

  const Stream& stream_;
  Memory pinned_;

  std::mutex upload_mutex_;  // guards the next three
  std::vector<Slot> upload_slots_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;  // of the current slot, which small uploads share

  std::mutex download_mutex_;
  std::vector<Slot> download_slots_;
};

}  // namespace sheaf::cuda
