// Just which addresses a batch writes, so that its failures do not reach a thread that reads the gaps between them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sheaf/plugin/abi.h"
#include "support/overlap.hpp"

namespace sheaf::detail {

/// A strided output counts from its lowest byte to its highest. Not thread-safe.
class WrittenBytes {
 public:
  /// `masks` has, for each item, the operands that it writes. `shifts` are as in a Placement.
  WrittenBytes(const sheaf_batch& batch, std::span<const std::uint64_t> masks, std::span<const std::uint64_t> shifts);

  [[nodiscard]] std::size_t interval_count() const { return intervals_.size(); }
  /// The first call sorts the intervals, which a batch that never fails thus does not pay for.
  [[nodiscard]] bool meets(const Interval& bytes) noexcept;

 private:
  std::vector<Interval> intervals_;
  bool sorted_ = false;
};

}  // namespace sheaf::detail
