#include "ops/schema_check.hpp"

#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "ops/op_table.hpp"

namespace sheaf::detail {
namespace {

/// "a, b and c".
std::string in_words(const std::vector<std::string>& parts, std::string_view conjunction) {
  if (parts.size() == 1) return parts.front();
  return fmt::format("{} {} {}", fmt::join(parts.begin(), parts.end() - 1, ", "), conjunction, parts.back());
}

/// The operand that gives the item its type.
std::string_view typing_operand(const Op& op, const plugin::Item& item) {
  std::string_view last = "the item";
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    if (item.has(i) && has_bit(op.typing, i)) last = op.operands[i];
  }
  return last;
}

[[noreturn]] void refuse_type(const Op& op, const plugin::Item& item, DataType item_type, std::size_t which,
                              TypeSet allowed) {
  const schema::TypeRule rule = op.signature->rule(which);
  const std::string_view type = name_of(static_cast<DataType>(item.operands()[which].type));
  std::vector<std::string> names;
  for (const DataType each : types_in(allowed)) names.emplace_back(name_of(each));
  const std::string remedy = rule == schema::t ? "they must have one type" : "it must be " + in_words(names, "or");
  if (rule.varying == schema::TypeRule::Varying::nothing) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "{} is {}; {}", op.operands[which], type, remedy);
  }
  op.refuse(item.index(), ErrorCode::invalid_argument, "{} is {} but {} is {}; {}", op.operands[which], type,
            typing_operand(op, item), name_of(item_type), remedy);
}

std::string size_of_operand(const Op& op, const plugin::Item& item, std::size_t which) {
  return fmt::format("{} is {} x {}", op.operands[which], item.operands()[which].rows, item.operands()[which].cols);
}

/// Names each operand whose dimensions the schema gives.
std::string all_sizes(const Op& op, const plugin::Item& item) {
  std::vector<std::string> given;
  std::vector<std::string> wanted;
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    const schema::OperandRule& rule = op.schema->operand_rules[i];
    if (!item.has(i) || rule.rows == 0 || rule.cols == 0) continue;
    given.push_back(size_of_operand(op, item, i));
    wanted.push_back(fmt::format("{} x {}", rule.rows, rule.cols));
  }
  return fmt::format("{}; they must be {}", in_words(given, "and"), in_words(wanted, "and"));
}

std::string problem_of_sizes(const Op& op, const plugin::Item& item, const SizeRule& broken) {
  const schema::OperandRule& one = op.schema->operand_rules[broken.one.operand];
  const schema::OperandRule& other = op.schema->operand_rules[broken.other.operand];
  const std::string size = size_of_operand(op, item, broken.one.operand);
  if (broken.is_unit)
    return size + "; it must be " + (one.rows == '1' ? "one element" : "a vector, which is one column");
  if (broken.one.operand == broken.other.operand) return size + "; it must be square";
  if (one.rows != other.rows || one.cols != other.cols) return all_sizes(op, item);
  return fmt::format("{} but {}; they must have one size", size, size_of_operand(op, item, broken.other.operand));
}

std::string allowed_values(const schema::IntegerRule& rule) {
  std::vector<std::string> choices;
  for (const std::string_view name : rule.choices) choices.push_back(fmt::format("{} ({})", choices.size(), name));
  if (!choices.empty()) return in_words(choices, "or");
  if (rule.least + 1 == rule.most) return fmt::format("{} or {}", rule.least, rule.most);
  return fmt::format("from {} to {}", rule.least, rule.most);
}

}  // namespace

void check_signature(const Op& op, const plugin::Item& item) {
  const auto operands = item.operands();
  const DataType type = op.signature->item_type(operands);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const TypeSet allowed = op.signature->rule(i).allowed(type, all_types);
    if (item.has(i) && !allowed.has(static_cast<DataType>(operands[i].type))) refuse_type(op, item, type, i, allowed);
  }
}

void refuse_sizes(const Op& op, const plugin::Item& item, const SizeRule& broken) {
  op.refuse(item.index(), ErrorCode::invalid_argument, "{}", problem_of_sizes(op, item, broken));
}

void refuse_integer(const Op& op, const plugin::Item& item, std::size_t which) {
  op.refuse(item.index(), ErrorCode::invalid_argument, "{} is {}; it must be {}", op.integers[which],
            item.integers()[which], allowed_values(op.schema->integer_rules[which]));
}

}  // namespace sheaf::detail
