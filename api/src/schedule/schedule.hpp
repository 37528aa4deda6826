// Finds which items of a batch can run side by side, with the result of running them in order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sheaf/plugin/abi.h"

namespace sheaf::detail {

/// Owns the arrays of a sheaf_schedule.
struct Schedule {
  std::vector<std::uint32_t> order;         ///< Empty if each item is at its own index.
  std::vector<std::uint32_t> chain_starts;  ///< Empty if each position is a chain.
  std::vector<std::uint32_t> level_starts;

  [[nodiscard]] sheaf_schedule view() const {
    return {.order = order.empty() ? nullptr : order.data(),
            .chain_starts = chain_starts.empty() ? nullptr : chain_starts.data(),
            .level_starts = level_starts.data(),
            .chain_count = level_starts.back(),
            .level_count = static_cast<std::uint32_t>(level_starts.size() - 1)};
  }
};

/// One level in which each item is a chain.
Schedule schedule_unordered(std::uint32_t item_count);

/// How far to look for independent items. Where that is not far enough, the schedule is one chain.
enum class Search : std::uint8_t {
  ascending,  ///< Only where the outputs ascend, which takes a few nanoseconds for each item.
  sums,       ///< Also where they are equal or apart, and no item reads another's: some tens.
  everywhere  ///< Some hundreds.
};

/// Schedules a validated batch. `writes[i]` has bit j set if item i writes its operand j; every other operand, and
/// every real that is held in a buffer, is read. `may_change` is as Footprints takes it.
Schedule schedule_sequential(const sheaf_batch& batch, std::span<const std::uint64_t> writes, Search search,
                             std::span<const std::uint8_t> may_change = {});

}  // namespace sheaf::detail
