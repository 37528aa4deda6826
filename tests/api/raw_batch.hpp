// A batch that holds only what the scheduler looks at.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "raw_operands.hpp"
#include "schedule/schedule.hpp"
#include "sheaf/plugin/batch.hpp"

namespace sheaf::test {

using Operands = std::vector<sheaf_operand>;

class RawBatch {
 public:
  /// Each of `coefficients` is one element, which a real refers to.
  void add(const Operands& reads, const Operands& writes, const Operands& coefficients = {}) {
    sheaf_item& item = items_.emplace_back();
    item.first_operand = static_cast<std::uint32_t>(operands_.size());
    item.operand_count = static_cast<std::uint8_t>(reads.size() + writes.size());
    item.first_real = static_cast<std::uint32_t>(reals_.size());
    item.real_count = static_cast<std::uint8_t>(coefficients.size() + 1);
    writes_.push_back(writes.empty() ? 0 : ((std::uint64_t{1} << writes.size()) - 1) << reads.size());
    operands_.insert(operands_.end(), reads.begin(), reads.end());
    operands_.insert(operands_.end(), writes.begin(), writes.end());
    reals_.push_back({.value = 1, .address = 0, .type = SHEAF_F64, .buffer = 0});
    for (const sheaf_operand& element : coefficients)
      reals_.push_back({0, element.address, element.type, element.buffer});
  }

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(items_.size()); }

  [[nodiscard]] detail::Schedule schedule(bool one_at_a_time = false) const {
    sheaf_batch batch{};
    batch.item_count = size();
    batch.buffer_count = buffer_count;
    batch.items = items_.data();
    batch.operands = operands_.data();
    batch.reals = reals_.data();
    return detail::schedule_sequential(batch, writes_,
                                       one_at_a_time ? detail::Search::ascending : detail::Search::everywhere);
  }

  static constexpr std::uint32_t buffer_count = 4;

 private:
  std::vector<sheaf_item> items_;
  Operands operands_;
  std::vector<sheaf_real> reals_;
  std::vector<std::uint64_t> writes_;
};

inline sheaf_operand in_buffer(std::int64_t buffer, sheaf_operand operand) {
  operand.buffer = static_cast<std::uint32_t>(buffer);
  return operand;
}

using Chain = std::vector<std::uint32_t>;
using Level = std::vector<Chain>;
using Levels = std::vector<Level>;

/// The schedule as a plugin reads it.
inline Levels levels_of(const detail::Schedule& schedule) {
  sheaf_batch raw{};
  raw.schedule = schedule.view();
  const plugin::Batch batch(raw);
  Levels levels(batch.level_count());
  for (std::uint32_t level = 0; level < batch.level_count(); ++level) {
    for (std::uint32_t chain = batch.chains_of(level).begin; chain < batch.chains_of(level).end; ++chain) {
      Chain& items = levels[level].emplace_back();
      for (std::uint32_t at = batch.positions_of(chain).begin; at < batch.positions_of(chain).end; ++at) {
        items.push_back(schedule.order.empty() ? at : schedule.order.at(at));
      }
    }
  }
  return levels;
}

/// The sum over the levels of their longest chains.
inline std::size_t span_of(const Levels& levels) {
  std::size_t span = 0;
  for (const Level& level : levels) span += std::ranges::max(level, {}, &Chain::size).size();
  return span;
}

struct Place {
  std::size_t level = 0;
  const Chain* chain = nullptr;
  std::size_t position = 0;

  [[nodiscard]] bool precedes(const Place& other) const {
    return chain == other.chain ? position < other.position : level < other.level;
  }
};

/// Also checks that each item has one place, and that no level or chain is empty.
inline std::vector<Place> places_in(const Levels& levels, std::uint32_t item_count) {
  std::vector<Place> places(item_count);
  std::size_t position = 0;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    REQUIRE_FALSE(levels[level].empty());
    for (const Chain& chain : levels[level]) {
      REQUIRE_FALSE(chain.empty());
      for (const std::uint32_t item : chain) {
        REQUIRE(places.at(item).chain == nullptr);
        places[item] = {level, &chain, position++};
      }
    }
  }
  REQUIRE(position == item_count);
  return places;
}

}  // namespace sheaf::test
