#include "memory_use.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <stdexcept>

#ifdef SHEAF_SOAK_EMULATION
#include "emulation/controls.hpp"
#endif

namespace sheaf::soak {
namespace {

constexpr std::int64_t kib = 1 << 10;
constexpr std::int64_t mib = 1 << 20;

/// A sanitizer has a heap of its own, keeps freed memory, and finds leaks itself.
void add_host_gauges([[maybe_unused]] MemoryUse& use) {
#ifndef SHEAF_SOAK_SANITIZED
  malloc_trim(0);
  const struct mallinfo2 heap = mallinfo2();
  use.push_back({"heap", static_cast<std::int64_t>(heap.uordblks + heap.hblkhd), 256 * kib});

  std::int64_t mapped_pages = 0;
  std::int64_t resident_pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages)) {
    throw std::runtime_error("cannot read /proc/self/statm");
  }
  use.push_back({"resident", resident_pages * getpagesize(), 16 * mib});
#endif
}

void add_emulated_gauges([[maybe_unused]] MemoryUse& use) {
#ifdef SHEAF_SOAK_EMULATION
  const emulation::Counters counters = emulation::counters();
  if (counters.calls == 0) return;
  use.push_back({"device", counters.live_device_bytes, 64 * kib});
  use.push_back({"pinned", counters.live_pinned_bytes, 1 * mib});
#endif
}

}  // namespace

MemoryUse measure_memory(const Backend& backend) {
  backend.executor().wait();
  backend.trim();
  MemoryUse use{{"buffers", static_cast<std::int64_t>(backend.live_bytes()), 0}};
  add_host_gauges(use);
  add_emulated_gauges(use);
  return use;
}

void require_flat(const MemoryUse& before, const MemoryUse& now) {
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (now[i].bytes - before.at(i).bytes <= now[i].allowed_growth) continue;
    throw std::runtime_error(fmt::format("memory is not flat: {} grew from {} to {} bytes, which is more than {}",
                                         now[i].name, before[i].bytes, now[i].bytes, now[i].allowed_growth));
  }
}

}  // namespace sheaf::soak
