// What the schemas of EmbeddingBag and ScatterAdd cannot state.
#include "ops/extras.hpp"
#include "sheaf/plugin/helpers/embeddings/rules.hpp"

namespace sheaf::detail {

void check_bags(const Op& op, const plugin::Item& item) {
  constexpr ErrorCode invalid = ErrorCode::invalid_argument;
  const plugin::Bags bags = plugin::bags_of(item);
  const bool scatters = schema::is_number_of<schema::ScatterAdd>(item.op());
  const std::string_view pooled = scatters ? "values" : "output";
  const std::int64_t indices = bags.indices.rows;
  const bool has_offsets = bags.offsets.type != 0;

  if (bags.width() != bags.table.cols) {
    op.refuse(item.index(), invalid, "table has {} columns but {} has {}; they must have one width", bags.table.cols,
              pooled, bags.width());
  }
  if (bags.weights.type != 0 && bags.weights.rows != indices) {
    op.refuse(item.index(), invalid, "there are {} weights for {} indices; each index needs one", bags.weights.rows,
              indices);
  }
  if (has_offsets && bags.offsets.rows != bags.count() && bags.offsets.rows - 1 != bags.count()) {
    op.refuse(item.index(), invalid,
              "there are {} offsets but {} has {} rows; each row needs an offset, and one more may end the last bag",
              bags.offsets.rows, pooled, bags.count());
  }
  if (!has_offsets && bags.fixed_size * bags.count() != indices) {
    op.refuse(item.index(), invalid, "{} indices do not make equal bags for the {} rows of {}; give offsets", indices,
              bags.count(), pooled);
  }
  if (scatters && bags.mode == BagMode::max) {
    op.refuse(item.index(), invalid, "mode is max; only sum and mean can be reversed");
  }
}

std::string explain_bad_bag(const plugin::Failure& failure) {
  if (failure.code == ErrorCode::out_of_range) return fmt::format("the table has no row {}", failure.detail);
  return fmt::format("offsets[{}] is out of place; offsets must not fall, and lie from 0 to the number of indices",
                     failure.detail);
}

}  // namespace sheaf::detail
