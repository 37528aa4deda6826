// Finds the word2vec items that train a table at the same time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "kernels/core/program.hpp"
#include "sheaf/plugin/batch.hpp"
#include "sheaf/plugin/helpers/word2vec/rules.hpp"

namespace sheaf::cuda {

/// A plugin is not told a batch's ordering. But an unordered batch is one level of single items, and in no other such
/// batch do two items write the same element. A table is known by the address of its first row.
class TableRaces {
 public:
  explicit TableRaces(const plugin::Batch& batch) : batch_(batch) {}

  /// Whether another item may write one of this item's tables while it runs.
  [[nodiscard]] bool involve(const plugin::Item& item) {
    if (batch_.level_count() != 1 || batch_.chains_of(0).size() != batch_.size()) return false;
    if (writers_.empty()) count_writers();
    return std::ranges::any_of(tables_of(item),
                               [&](const float* table) { return table != nullptr && writers_[table] > 1; });
  }

  /// For RowHolders. The first item that races makes them for the whole batch.
  std::optional<Counters> holders;

 private:
  static std::array<const float*, 2> tables_of(const plugin::Item& item) {
    const auto job = plugin::word2vec::Job::of(item);
    return {job.input.data, job.output.data};
  }

  void count_writers() {
    for (std::uint32_t index = 0; index < batch_.size(); ++index) {
      const plugin::Item item = batch_.item(index);
      if (item.op() != SHEAF_OP_SKIP_GRAM && item.op() != SHEAF_OP_CBOW) continue;
      for (const float* table : tables_of(item)) ++writers_[table];
    }
  }

  plugin::Batch batch_;
  std::unordered_map<const float*, std::uint32_t> writers_;
};

}  // namespace sheaf::cuda
