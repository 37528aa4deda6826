// Runs calls with memory running out under them.
#pragma once

#include <cstdint>
#include <functional>

#include "model/random.hpp"
#include "sheaf/backend.hpp"

namespace sheaf::soak {

/// Belongs to one thread. What it does to the device, other threads meet too.
class Faults {
 public:
  Faults(Backend backend, std::uint64_t seed);

  /// Now and then makes host or device allocations fail during the call. Repeats a call that runs out of memory, which
  /// must have changed nothing, until it returns.
  void under_faults(const std::function<void()>& call);

  /// The same, but for the faults that other threads inject.
  void despite_faults(const std::function<void()>& call);

  /// How many calls threw std::bad_alloc, and how many an Error with the code `out_of_memory`.
  [[nodiscard]] std::int64_t bad_allocs() const { return bad_allocs_; }
  [[nodiscard]] std::int64_t refusals() const { return refusals_; }

  /// Ends the faults of the device.
  void lift() const;

 private:
  void inject();
  bool succeeds(const std::function<void()>& call);

  Backend backend_;
  check::Random random_;
  std::int64_t bad_allocs_ = 0;
  std::int64_t refusals_ = 0;
};

}  // namespace sheaf::soak
