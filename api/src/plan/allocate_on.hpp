// Allocating for a user's call, which may wait for memory.
#pragma once

#include <cstdint>
#include <optional>

#include "device/allocation.hpp"
#include "plan/backend_state.hpp"
#include "sheaf/error.hpp"

namespace sheaf::detail {

/// Evicts the constants and shapes that nobody holds, unless the memory limit would have no room for `bytes` even then.
/// False if it evicted none.
bool evict_unheld_entries(BackendState& backend, std::uint64_t bytes);

/// What `make` returns, which needs at least `bytes`. Pending runs and the caches keep memory alive that the user has
/// dropped, so a lack of it is final only once they have let go.
template <class Make>
auto with_room_made(BackendState& backend, std::uint64_t bytes, Make make) {
  for (int attempt = 0;; ++attempt) {
    try {
      return make();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory || attempt == 2) throw;
      const bool runs_let_go = attempt == 0 && backend.queue.drain();
      if (!runs_let_go && !evict_unheld_entries(backend, bytes)) throw;
    }
  }
}

inline Allocation allocate_on(BackendState& backend, std::uint64_t bytes, bool zeroed,
                              std::optional<AllocationMode> mode = {}) {
  return with_room_made(backend, bytes, [&] { return Allocation::allocate(backend.device, bytes, zeroed, mode); });
}

}  // namespace sheaf::detail
