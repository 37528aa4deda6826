// Holds an item of one of Sheaf's ops against its schema.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/op.hpp"

namespace sheaf::detail {

/// Refuses the item unless its operands' types follow the op's signature.
void check_signature(const Op& op, const plugin::Item& item);

[[noreturn]] void refuse_sizes(const Op& op, const plugin::Item& item, const SizeRule& broken);
[[noreturn]] void refuse_integer(const Op& op, const plugin::Item& item, std::size_t which);

/// Refuses an item whose types, sizes or integers the op does not take. An Aggregate can pass any matrix and any
/// integer, whatever the op's struct allows. The types that the backend must list have been checked.
inline void check_against_schema(const Op& op, const plugin::Item& item) {
  const auto operands = item.operands();
  bool has_one_type = op.signature->operands.empty();
  for (const sheaf_operand& operand : operands) has_one_type &= operand.type == static_cast<std::uint32_t>(item.type());
  if (!has_one_type) check_signature(op, item);

  const auto size = [&](SizeRule::Dimension at) {
    return at.is_cols ? operands[at.operand].cols : operands[at.operand].rows;
  };
  for (const SizeRule& rule : op.sizes) {
    if (size(rule.one) == (rule.is_unit ? 1 : size(rule.other))) continue;
    if (item.has(rule.one.operand) && item.has(rule.other.operand)) refuse_sizes(op, item, rule);
  }

  for (std::size_t i = 0; i < op.integers.size(); ++i) {
    const schema::IntegerRule& rule = op.schema->integer_rules[i];
    if (item.integers()[i] < rule.least || item.integers()[i] > rule.most) refuse_integer(op, item, i);
  }

  if (op.extras.check != nullptr) op.extras.check(op, item);
}

}  // namespace sheaf::detail
