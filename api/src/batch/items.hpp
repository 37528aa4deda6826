// A batch's items as the ABI's flat arrays. They hold no buffer, so plans on other buffers can share them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "ops/op.hpp"
#include "sets/members.hpp"
#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/helpers/flat_array.hpp"
#include "support/numbering.hpp"

namespace sheaf::detail {

struct Items {
  plugin::FlatArray<sheaf_item> items;  ///< A group is one of these.
  plugin::FlatArray<sheaf_operand> operands;
  plugin::FlatArray<sheaf_real> reals;
  plugin::FlatArray<std::int64_t> integers;
  plugin::FlatArray<sheaf_array> arrays;
  plugin::FlatArray<sheaf_shape> shapes;
  std::vector<sheaf_group> groups;  ///< Without their chains, which each plan finds.
  std::vector<sheaf_column> columns;
  std::vector<SetColumn> sets;  ///< What each column points into.
  Numbering numbering;
  std::size_t further_members = 0;  ///< Those of all groups, but for the first of each.

  /// In the program's count.
  [[nodiscard]] std::size_t size() const { return items.size() + further_members; }

  /// Borrows the arrays. The buffers and the schedule are left for the caller to fill.
  [[nodiscard]] sheaf_batch view() const;

  /// The memory of the arrays, and of the sets that they share.
  [[nodiscard]] std::uint64_t bytes() const;

  /// The first `count` of `items`, in which each group that is not `kept` has become its members.
  [[nodiscard]] Items expanded(const std::vector<bool>& kept, std::size_t count) const;
};

/// Where `count` more entries of one of the arrays will start. The ABI numbers them in 32 bits.
template <class Array>
std::uint32_t next_entry(const Array& array, std::size_t count, const char* kind) {
  constexpr std::size_t limit = std::numeric_limits<std::uint32_t>::max();
  if (array.size() + count > limit) fail(ErrorCode::out_of_range, "a batch holds at most {} {}", +limit, kind);
  return static_cast<std::uint32_t>(array.size());
}

/// The descriptor of the op's signature that these operands fit.
inline const Op& with_signature_for(const Op& op, std::span<const sheaf_operand> operands) {
  // NOLINTBEGIN(bugprone-return-const-ref-from-parameter): each op outlives the call that appends its item
  if (op.schema == nullptr || op.schema->signatures.size() == 1 || op.runs_as) return op;
  const std::uint32_t type = operands.front().type;
  const bool has_one_type = std::ranges::all_of(operands, [&](const sheaf_operand& x) { return x.type == type; });
  if (has_one_type && op.signature->types.has(static_cast<DataType>(type)) && !op.signature->vectors_only) return op;
  // NOLINTEND(bugprone-return-const-ref-from-parameter)
  return builtin_ops[op.schema->signature_for(operands).number];
}

}  // namespace sheaf::detail
