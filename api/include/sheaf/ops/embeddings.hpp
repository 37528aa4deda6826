// Reading and updating rows of a table by number. docs/reference/embeddings.md has the rules in full.
//
// The table is f32, f16 or bf16. The other numbers have its type, or are f32. Arithmetic is in f32. Indices and offsets
// are i32 or i64, and are checked when the item runs: a bad one fails the item before it writes.
#pragma once

#include <cstdint>
#include <optional>

#include "sheaf/operands.hpp"
#include "sheaf/plugin/bag_mode.hpp"

namespace sheaf {

/// Row b of `output` = the sum, mean or maximum of `weights[i] * table[indices[i]]` over the i of bag b. An empty bag
/// gives zeros.
struct EmbeddingBag {
  Matrix table;
  Vector indices;
  /// Where each bag starts in `indices`. One more entry may say where the last ends, which is otherwise at their end.
  /// Without offsets all bags have one size, so an output with a row for each index is a plain look-up.
  Vector offsets{};
  Matrix output;  ///< One row for each bag.
  BagMode mode = BagMode::sum;
  Vector weights{};  ///< One for each index. All are 1 by default.
  /// Indices with this value are left out of their bags. It need not be a row of the table: -1 is just -1.
  std::optional<std::int64_t> padding_index{};
};

/// `table[indices[i]] += alpha * weights[i] * values[b]` for each i in order, where b is the bag that i is in. This is
/// the reverse of EmbeddingBag, whose fields it shares. A row's updates add in f32, and the sum is rounded to the
/// table's type once for the item. `alpha == 0` never reads the values.
struct ScatterAdd {
  Matrix table;
  Vector indices;
  Vector offsets{};
  Matrix values;                ///< One row for each bag.
  BagMode mode = BagMode::sum;  ///< `mean` divides by the size of the bag. `max` is refused.
  Vector weights{};
  std::optional<std::int64_t> padding_index{};
  Scalar alpha = 1;
};

}  // namespace sheaf
