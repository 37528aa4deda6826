// The descriptors of Sheaf's ops, which are made from their schemas at compile time.
#include <array>
#include <cstdint>
#include <stdexcept>

#include "ops/extras.hpp"
#include "ops/op.hpp"
#include "sheaf/ops/all.hpp"

namespace sheaf::detail {
namespace {

using SizeRules = schema::BoundedList<SizeRule, 24>;

constexpr char letter_of(const schema::Schema& schema, SizeRule::Dimension dimension) {
  const schema::OperandRule& rule = schema.operand_rules[dimension.operand];
  return dimension.is_cols ? rule.cols : rule.rows;
}

/// Counts the rows and columns of all operands in turn.
constexpr SizeRule::Dimension dimension_at(std::size_t place) {
  return {static_cast<std::uint8_t>(place / 2), place % 2 == 1};
}

/// A dimension is compared with the earlier ones that have its letter, back to one whose operand cannot be absent.
/// Those that must be 1 come first, so that a matrix in the place of a vector is named as that.
constexpr SizeRules size_rules(const schema::Schema& schema) {
  SizeRules rules;
  const std::size_t dimensions = 2 * schema.operands.size();
  for (std::size_t i = 0; i < dimensions; ++i) {
    if (letter_of(schema, dimension_at(i)) == '1') rules.push_back({dimension_at(i), dimension_at(i), true});
  }
  for (std::size_t i = 0; i < dimensions; ++i) {
    const char letter = letter_of(schema, dimension_at(i));
    for (std::size_t j = i; letter != 0 && letter != '1' && j-- > 0;) {
      if (letter_of(schema, dimension_at(j)) != letter) continue;
      rules.push_back({dimension_at(j), dimension_at(i)});
      if (!schema.operand_rules[j / 2].optional) break;
    }
  }
  return rules;
}

template <template <class> class Stated>
constexpr SizeRules size_rules_of = size_rules(schema::schema_of<Stated>);

constexpr Op descriptor_of(const schema::Schema& schema, const schema::TypeSignature& signature,
                           const SizeRules& sizes) {
  const auto mask_of = [&](auto is_in) {
    std::uint64_t mask = 0;
    for (std::size_t i = 0; i < schema.operands.size(); ++i) mask |= std::uint64_t{is_in(i) ? 1U : 0U} << i;
    return mask;
  };
  const std::uint64_t typing = mask_of([&](std::size_t i) { return signature.rule(i) == schema::t; });
  return {.name = schema.name,
          .number = signature.number,
          .operands = schema.operands,
          .integers = schema.integers,
          .reals = schema.reals,
          .writes = mask_of([&](std::size_t i) { return schema.operand_rules[i].intent != schema::Intent::in; }),
          .optional = mask_of([&](std::size_t i) { return schema.operand_rules[i].optional; }),
          .listed = typing | mask_of([&](std::size_t i) { return signature.rule(i) == schema::any_listed; }),
          .typing = typing,
          .in_place = schema.in_place,
          .schema = &schema,
          .signature = &signature,
          .sizes = sizes,
          .extras = extras_of(schema.signatures.front().number)};
}

/// One of ND4J's aggregates that is a native op under another name.
constexpr Op renamed(Op native, std::string_view name, std::uint32_t number) {
  native.runs_as = native.number;
  native.name = name;
  native.number = number;
  return native;
}

}  // namespace

constinit const std::array<Op, 64> builtin_ops = [] {
  std::array<Op, 64> ops{};
  const auto add = [&](const Op& op) {
    if (!ops.at(op.number).name.empty()) throw std::logic_error("two ops have one number");  // fails the build
    ops.at(op.number) = op;
  };
  schema::AllOps::for_each([&]<template <class> class Stated>() {
    constexpr const schema::Schema& stated = schema::schema_of<Stated>;
    for (const auto& signature : stated.signatures) add(descriptor_of(stated, signature, size_rules_of<Stated>));
  });
  add(renamed(ops[SHEAF_OP_DOT], "aggregate_dot", SHEAF_OP_AGGREGATE_DOT));
  add(renamed(ops[SHEAF_OP_AXPY], "aggregate_axpy", SHEAF_OP_AGGREGATE_AXPY));
  add(renamed(ops[SHEAF_OP_GEMM], "aggregate_gemm", SHEAF_OP_AGGREGATE_GEMM));
  return ops;
}();

const Op* find_builtin_op(std::string_view name) {
  for (const Op& op : builtin_ops) {
    if (!name.empty() && op.name == name) return &op;
  }
  return nullptr;
}

}  // namespace sheaf::detail
