// The chains that a plan's span is made of, and what holds their items in order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sheaf/plugin/abi.h"

namespace sheaf::detail {

/// The longest chain of each level.
class CriticalPath {
 public:
  /// The steps of the path at which an item waits for another because both use one buffer.
  struct Limit {
    std::uint32_t buffer = 0;
    std::size_t steps = 0;
    std::uint32_t earlier = 0;  ///< With `later`, the first such pair, by the plugin's numbers.
    std::uint32_t later = 0;
    std::uint32_t earlier_index = 0;  ///< The indices of those items, or of their groups.
    std::uint32_t later_index = 0;
  };

  /// Borrows a scheduled batch, and the operands that each item writes.
  CriticalPath(const sheaf_batch& batch, std::span<const std::uint64_t> writes);

  [[nodiscard]] std::size_t span() const { return span_; }
  /// Of all levels, with those of groups, and without the empty ones.
  [[nodiscard]] std::size_t chain_count() const { return chain_count_; }

  /// That of the buffer with the most steps. Nothing if no item of the path waits for another.
  [[nodiscard]] std::optional<Limit> worst_limit() const;

 private:
  struct Longest {
    std::uint32_t chain = 0;
    std::uint32_t key = 0;  ///< The chain of its groups, if it has any.
    std::size_t length = 0;
  };
  struct Step {
    std::uint32_t index;
    std::uint32_t number;
  };

  void measure(std::uint32_t chain, Longest& longest);
  [[nodiscard]] std::vector<Step> steps_of(const Longest& longest) const;
  [[nodiscard]] std::optional<std::uint32_t> shared_buffer(std::uint32_t earlier, std::uint32_t later) const;

  const sheaf_batch& arrays_;
  std::span<const std::uint64_t> writes_;
  std::vector<Longest> longest_;  // by level
  std::size_t span_ = 0;
  std::size_t chain_count_ = 0;
};

}  // namespace sheaf::detail
