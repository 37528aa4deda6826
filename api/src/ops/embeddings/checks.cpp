// The descriptors of EmbeddingBag and ScatterAdd.
#include <array>

#include "ops/list.hpp"
#include "sheaf/plugin/bag_mode.hpp"

namespace sheaf::detail {
namespace {
namespace bag {

using plugin::Item;
using namespace std::string_view_literals;

enum Operand : unsigned { table, indices, offsets, pooled, weights };

constexpr std::uint64_t bit(Operand operand) { return std::uint64_t{1} << operand; }

void check_float_type(const Op& op, const Item& item, Operand which) {
  const auto type = static_cast<DataType>(item.operands()[which].type);
  if (!item.has(which) || type == item.type() || type == DataType::f32) return;
  op.refuse(item.index(), ErrorCode::invalid_argument,
            "{} is {} but table is {}; it must be f32 or of the table's type", op.operands[which], name_of(type),
            name_of(item.type()));
}

void check_sizes(const Op& op, const Item& item) {
  const auto given = item.operands();
  const std::int64_t bags = given[pooled].rows;
  const std::int64_t count = given[indices].rows;
  if (given[pooled].cols != given[table].cols) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "table has {} columns but {} has {}; they must have one width",
              given[table].cols, op.operands[pooled], given[pooled].cols);
  }
  if (item.has(weights) && given[weights].rows != count) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "there are {} weights for {} indices; each index needs one",
              given[weights].rows, count);
  }
  if (item.has(offsets) && given[offsets].rows != bags && given[offsets].rows - 1 != bags) {
    op.refuse(item.index(), ErrorCode::invalid_argument,
              "there are {} offsets but {} has {} rows; each row needs an offset, and one more may end the last bag",
              given[offsets].rows, op.operands[pooled], bags);
  }
  if (!item.has(offsets) && (bags == 0 ? count : count % bags) != 0) {
    op.refuse(item.index(), ErrorCode::invalid_argument,
              "{} indices do not make equal bags for the {} rows of {}; give offsets", count, bags,
              op.operands[pooled]);
  }
}

void check_integers(const Op& op, const Item& item) {
  const std::int64_t mode = item.integers()[0];
  const std::int64_t padded = item.integers()[1];
  constexpr auto max = static_cast<std::int64_t>(BagMode::max);
  if (mode < 0 || mode > max) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "mode is {}; it must be 0 (sum), 1 (mean) or 2 (max)", mode);
  }
  if (mode == max && op.number == SHEAF_OP_SCATTER_ADD) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "mode is max; only sum and mean can be reversed");
  }
  if (padded != 0 && padded != 1) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "padded is {}; it must be 0 or 1", padded);
  }
}

void check(const Op& op, const Item& item) {
  op.check_vectors(item, bit(indices) | bit(offsets) | bit(weights));
  check_float_type(op, item, pooled);
  check_float_type(op, item, weights);
  check_sizes(op, item);
  check_integers(op, item);
}

std::string explain(const plugin::Failure& failure) {
  if (failure.code == ErrorCode::out_of_range) return fmt::format("the table has no row {}", failure.detail);
  return fmt::format("offsets[{}] is out of place; offsets must not fall, and lie from 0 to the number of indices",
                     failure.detail);
}

constexpr std::array with_output{"table"sv, "indices"sv, "offsets"sv, "output"sv, "weights"sv};
constexpr std::array with_values{"table"sv, "indices"sv, "offsets"sv, "values"sv, "weights"sv};
constexpr std::array integer_names{"mode"sv, "padded"sv, "padding_index"sv};
constexpr std::array real_names{"alpha"sv};

constexpr Op describe(std::string_view name, std::uint32_t number, Op::Names operands, Op::Names reals,
                      Operand written) {
  return {.name = name,
          .number = number,
          .operands = operands,
          .integers = integer_names,
          .reals = reals,
          .writes = bit(written),
          .optional = bit(offsets) | bit(weights),
          .indices = bit(indices) | bit(offsets),
          .any_type = bit(pooled) | bit(weights),
          .check = check,
          .explain = explain};
}

}  // namespace bag
}  // namespace

constinit const Op embedding_bag_op =
    bag::describe("embedding_bag", SHEAF_OP_EMBEDDING_BAG, bag::with_output, {}, bag::pooled);
constinit const Op scatter_add_op =
    bag::describe("scatter_add", SHEAF_OP_SCATTER_ADD, bag::with_values, bag::real_names, bag::table);

}  // namespace sheaf::detail
