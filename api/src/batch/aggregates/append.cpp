#include "batch/aggregates/append.hpp"

#include <boost/container/small_vector.hpp>

#include "batch/aggregates/nd4j.hpp"
#include "batch/aggregates/reader.hpp"
#include "sheaf/plugin/helpers/nd4j/rules.hpp"

namespace sheaf::detail {
namespace {

template <class T>
using ShortList = boost::container::small_vector<T, 16>;

void append_nd4j(const Op& op, const Nd4jForm& form, const Aggregate& item, BatchBuilder& builder) {
  check_count("arguments", item.arguments.size(), 0, form.max_arguments);
  check_count("shapes", item.shapes.size(), 0, 0);
  check_count("index arguments", item.index_arguments.size(), form.indices.least, form.indices.most);
  check_count("integer arrays", item.int_arrays.size(), 0, form.max_arrays);
  check_count("real arguments", item.real_arguments.size(), form.reals.least, form.reals.most);
  for (const auto& array : item.int_arrays) {
    check_count("entries in an integer array", array.size(), 0, plugin::nd4j::max_array_length);
  }
  lower_nd4j(op, AggregateReader(item), builder);
}

/// Appends the lists as they are, with absent operands to make `operand_count`.
void append_unchanged(const Op& op, std::size_t operand_count, const Aggregate& item, BatchBuilder& builder) {
  const Matrix absent;
  ShortList<const Matrix*> operands(operand_count, &absent);
  for (std::size_t i = 0; i < item.arguments.size(); ++i) operands[i] = &item.arguments[i].operand();
  ShortList<const Scalar*> reals;
  for (const RealArgument& real : item.real_arguments) reals.push_back(&real.scalar());
  const ShortList<std::span<const std::int64_t>> arrays(item.int_arrays.begin(), item.int_arrays.end());
  builder.append(op, {operands.data(), operands.size()}, {reals.data(), reals.size()},
                 {.integers = item.index_arguments, .arrays = {arrays.data(), arrays.size()}, .shapes = item.shapes});
}

void append_native(const Op& op, const Aggregate& item, BatchBuilder& builder) {
  check_count("arguments", item.arguments.size(), 0, op.operands.size());
  check_count("shapes", item.shapes.size(), 0, 0);
  check_count("index arguments", item.index_arguments.size(), op.integers.size(), op.integers.size());
  check_count("integer arrays", item.int_arrays.size(), 0, 0);
  check_count("real arguments", item.real_arguments.size(), op.reals.size(), op.reals.size());
  append_unchanged(op, op.operands.size(), item, builder);
}

/// Checks only what an item can hold at all. The op's own limits are not known until the backend is.
void append_named(const Aggregate& item, BatchBuilder& builder) {
  const Op op = plugin_op(item.name, builder.number_for(item.name));
  check_count("arguments", item.arguments.size(), 0, op.operands.size());
  check_count("shapes", item.shapes.size(), 0, max_list_length);
  check_count("index arguments", item.index_arguments.size(), 0, max_list_length);
  check_count("integer arrays", item.int_arrays.size(), 0, max_list_length);
  check_count("real arguments", item.real_arguments.size(), 0, max_list_length);
  for (std::size_t i = 0; i < item.shapes.size(); ++i) {
    if (!item.shapes[i]) reject(ErrorCode::invalid_argument, "shape {} is an empty ShapeInfo", i);
  }
  append_unchanged(op, item.arguments.size(), item, builder);
}

}  // namespace

void append_aggregate(const Aggregate& item, BatchBuilder& builder) {
  try {
    const Op* op = find_builtin_op(item.name);
    if (op == nullptr) return append_named(item, builder);
    const Nd4jForm* form = nd4j_form_of(op->number);
    form != nullptr ? append_nd4j(*op, *form, item, builder) : append_native(*op, item, builder);
  } catch (const BadAggregate& fault) {
    builder.append_refused(item.name, fault);
  }
}

}  // namespace sheaf::detail
