// What the process holds between laps, when no batch is alive.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sheaf/backend.hpp"

namespace sheaf::soak {

struct Gauge {
  std::string name;
  std::int64_t bytes = 0;
  std::int64_t allowed_growth = 0;  ///< For caches and spare room, which fill up over time but are bounded.
};

using MemoryUse = std::vector<Gauge>;

/// Waits for the backend, and empties the pools, first.
MemoryUse measure_memory(const Backend& backend);

/// Throws if a gauge has grown by more than it may.
void require_flat(const MemoryUse& before, const MemoryUse& now);

}  // namespace sheaf::soak
