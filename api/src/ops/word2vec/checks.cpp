// What the schemas of SkipGram and Cbow cannot state.
#include <limits>

#include "ops/extras.hpp"
#include "sheaf/plugin/helpers/word2vec/rules.hpp"

namespace sheaf::detail {
namespace {

void check_word_table(const Op& op, const plugin::Item& item, std::string_view name, const sheaf_operand& table) {
  constexpr std::int64_t max_rows = std::numeric_limits<std::int32_t>::max();
  if (table.rows > max_rows) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "{} has {} rows; the limit is {}", name, table.rows,
              +max_rows);
  }
  if (table.address == 0 || table.cols == 1 || table.col_stride == 1) return;
  op.refuse(item.index(), ErrorCode::invalid_argument, "{} has the column stride {}; its rows must be packed", name,
            table.col_stride);
}

template <class Training>
void check_training(const Op& op, const plugin::Item& item, const Training& given) {
  constexpr ErrorCode invalid = ErrorCode::invalid_argument;
  using plugin::word2vec::max_depth;
  using plugin::word2vec::max_negatives;
  const auto check_row_per_word = [&](std::string_view name, const auto& operand) {
    if (!operand.present() || operand.rows == given.input.rows) return;
    op.refuse(item.index(), invalid, "input has {} rows but {} has {}; both must have one for each word",
              given.input.rows, name, operand.rows);
  };

  check_word_table(op, item, "input", given.input);
  check_word_table(op, item, "output", given.output);
  if (given.input.cols != given.output.cols) {
    op.refuse(item.index(), invalid, "input has {} columns but output has {}; they must have one width",
              given.input.cols, given.output.cols);
  }
  if (given.noise.present() == given.paths.present()) {
    op.refuse(item.index(), invalid, "give either noise, for negative sampling, or paths, for hierarchical softmax");
  }
  check_row_per_word("noise", given.noise);
  check_row_per_word("paths", given.paths);
  check_row_per_word("keep", given.keep);
  if (given.paths.cols > max_depth) {
    op.refuse(item.index(), invalid, "paths has {} columns; the limit is {}", given.paths.cols, max_depth);
  }
  if (!given.noise.present()) return;
  check_row_per_word("output", given.output);
  if (given.negatives < 0 || given.negatives > max_negatives) {
    op.refuse(item.index(), invalid, "negatives is {}; it must be from 0 to {}", given.negatives, max_negatives);
  }
}

}  // namespace

void check_skip_gram(const Op& op, const plugin::Item& item) {
  check_training(op, item, plugin::arguments<schema::SkipGram>(item));
}

void check_cbow(const Op& op, const plugin::Item& item) {
  check_training(op, item, plugin::arguments<schema::Cbow>(item));
}

std::string explain_bad_token(const plugin::Failure& failure) {
  if (failure.code == ErrorCode::out_of_range) {
    return fmt::format("tokens[{}] is neither a row of input nor -1, the end of a sentence", failure.detail);
  }
  return fmt::format("the path of tokens[{}] holds an entry that is neither 2 * (a row of output) + branch nor -1",
                     failure.detail);
}

}  // namespace sheaf::detail
