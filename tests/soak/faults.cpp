#include "faults.hpp"

#include <new>
#include <stdexcept>
#include <utility>

#include "host_allocation.hpp"
#include "sheaf/error.hpp"

#ifdef SHEAF_SOAK_EMULATION
#include "emulation/controls.hpp"
#endif

namespace sheaf::soak {
namespace {

constexpr int most_attempts = 1000;

/// It reaches what no limit does: plans, and pinned memory.
void fail_emulated_allocation([[maybe_unused]] std::int64_t nth, [[maybe_unused]] std::int64_t count) {
#ifdef SHEAF_SOAK_EMULATION
  emulation::fail_allocation(static_cast<int>(nth), static_cast<int>(count));
#endif
}

struct HostFaultsEnd {
  HostFaultsEnd() = default;
  HostFaultsEnd(const HostFaultsEnd&) = delete;
  HostFaultsEnd& operator=(const HostFaultsEnd&) = delete;
  ~HostFaultsEnd() { fail_host_allocation(0, 0); }
};

}  // namespace

Faults::Faults(Backend backend, std::uint64_t seed) : backend_(std::move(backend)), random_(seed) {}

void Faults::under_faults(const std::function<void()>& call) {
  inject();
  despite_faults(call);
}

void Faults::despite_faults(const std::function<void()>& call) {
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    if (succeeds(call)) return;
    lift();
  }
  throw std::runtime_error("a call still runs out of memory after the injected failures have ended");
}

void Faults::lift() const {
  backend_.set_memory_limit({});
  fail_emulated_allocation(1, 0);
}

void Faults::inject() {
  if (!random_.one_in(16)) return;
  const std::int64_t count = random_.one_of({1, 1, 2, 1'000'000});
  if (!random_.one_in(4)) return fail_host_allocation(random_.any(1, std::int64_t{1} << random_.any(0, 7)), count);
  if (random_.one_in(2)) return fail_emulated_allocation(random_.any(1, 4), count);
  backend_.set_memory_limit(backend_.live_bytes() + random_.any(0, 4096));
}

bool Faults::succeeds(const std::function<void()>& call) try {
  const HostFaultsEnd end;
  call();
  return true;
} catch (const std::bad_alloc&) {
  ++bad_allocs_;
  return false;
} catch (const Error& error) {
  if (error.code() != ErrorCode::out_of_memory) throw;
  ++refusals_;
  return false;
}

}  // namespace sheaf::soak
