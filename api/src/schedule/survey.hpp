// A first look at a batch, which for sums into separate blocks is all that it takes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedule/footprints.hpp"
#include "schedule/schedule.hpp"
#include "schedule/table.hpp"

namespace sheaf::detail {

class Survey {
 public:
  explicit Survey(const Footprints& footprints);

  /// False if no item writes what is read through this buffer.
  [[nodiscard]] bool reads_matter(std::uint32_t buffer) const { return reads_matter_[buffer]; }

  /// One level with a chain for each output, if no reads matter, each item has one output, and any two outputs have
  /// the same bounds or lie apart. It is one sort, and can be called once.
  [[nodiscard]] std::optional<Schedule> schedule_sums();

 private:
  struct Output {
    std::uint64_t begin;
    std::uint32_t size;
    std::uint32_t item;
  };

  std::vector<bool> reads_matter_;
  Table<Output> outputs_;  // One for each item, or none if the batch is of another kind.
};

}  // namespace sheaf::detail
