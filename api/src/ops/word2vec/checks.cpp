// The descriptors of skip_gram and cbow.
#include "sheaf/plugin/helpers/word2vec/rules.hpp"

#include <limits>

#include "ops/list.hpp"

namespace sheaf::detail {
namespace {

class Word2vecCheck {
 public:
  static void run(const Op& op, const plugin::Item& item) {
    const Word2vecCheck check(op, item);
    check.types();
    check.tables();
    check.word_tables();
    check.integers();
  }

 private:
  using Operand = plugin::word2vec::Operand;
  using Integer = plugin::word2vec::Integer;

  Word2vecCheck(const Op& op, const plugin::Item& item) : op_(op), item_(item), given_(item.operands()) {}

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<const Args&...> format, const Args&... args) const {
    op_.refuse(item_.index(), ErrorCode::invalid_argument, format, args...);
  }

  void types() const {
    op_.check_one_type(item_);
    type_is(Operand::tokens, DataType::i32);
    type_is(Operand::noise, DataType::u64);
    type_is(Operand::paths, DataType::i32);
    type_is(Operand::keep, DataType::f32);
    type_is(Operand::position, DataType::i64);
    op_.check_vectors(item_, 1U << Operand::tokens | 1U << Operand::noise | 1U << Operand::keep);
    const sheaf_operand& position = given_[Operand::position];
    if (item_.has(Operand::position) && (position.rows != 1 || position.cols != 1)) {
      refuse("position is {} x {}; it must be one element", position.rows, position.cols);
    }
  }

  void type_is(int which, DataType wanted) const {
    const auto type = static_cast<DataType>(given_[which].type);
    if (!item_.has(which) || type == wanted) return;
    refuse("{} is {}; it must be {}", op_.operands[which], name_of(type), name_of(wanted));
  }

  void tables() const {
    constexpr std::int64_t max_rows = std::numeric_limits<std::int32_t>::max();
    for (const int which : {Operand::input, Operand::output}) {
      const sheaf_operand& table = given_[which];
      if (table.rows > max_rows) refuse("{} has {} rows; the limit is {}", op_.operands[which], table.rows, +max_rows);
      if (table.address == 0 || table.cols == 1 || table.col_stride == 1) continue;
      refuse("{} has the column stride {}; its rows must be packed", op_.operands[which], table.col_stride);
    }
    if (given_[Operand::input].cols == given_[Operand::output].cols) return;
    refuse("input has {} columns but output has {}; they must have one width", given_[Operand::input].cols,
           given_[Operand::output].cols);
  }

  void word_tables() const {
    if (item_.has(Operand::noise) == item_.has(Operand::paths)) {
      refuse("give either noise, for negative sampling, or paths, for hierarchical softmax");
    }
    for (const int which : {Operand::noise, Operand::paths, Operand::keep}) one_row_per_word(which);
    if (item_.has(Operand::noise)) one_row_per_word(Operand::output);
    if (given_[Operand::paths].cols <= plugin::word2vec::max_depth) return;
    refuse("paths has {} columns; the limit is {}", given_[Operand::paths].cols, +plugin::word2vec::max_depth);
  }

  void one_row_per_word(int which) const {
    const std::int64_t words = given_[Operand::input].rows;
    if (!item_.has(which) || given_[which].rows == words) return;
    refuse("input has {} rows but {} has {}; both must have one for each word", words, op_.operands[which],
           given_[which].rows);
  }

  void integers() const {
    within(Integer::window, 1, plugin::word2vec::max_window);
    if (item_.has(Operand::noise)) within(Integer::negatives, 0, plugin::word2vec::max_negatives);
    within(Integer::streams, 1, plugin::word2vec::max_streams);
    if (item_.op() == SHEAF_OP_SKIP_GRAM) within(Integer::per_pair, 0, 1);
  }

  void within(int which, int least, int most) const {
    const std::int64_t value = item_.integers()[which];
    if (value < least || value > most)
      refuse("{} is {}; it must be from {} to {}", op_.integers[which], value, least, most);
  }

  const Op& op_;
  const plugin::Item& item_;
  std::span<const sheaf_operand> given_;
};

std::string explain_bad_token(const plugin::Failure& failure) {
  if (failure.code == ErrorCode::out_of_range) {
    return fmt::format("tokens[{}] is neither a row of input nor -1, the end of a sentence", failure.detail);
  }
  return fmt::format("the path of tokens[{}] holds an entry that is neither 2 * (a row of output) + branch nor -1",
                     failure.detail);
}

constexpr std::string_view word2vec_operands[]{"tokens", "input", "output", "noise", "paths", "keep", "position"};
constexpr std::string_view word2vec_integers[]{"window", "negatives", "seed", "streams", "per_pair"};
constexpr std::string_view word2vec_reals[]{"rate", "final_rate"};

constexpr Op word2vec_op(std::string_view name, std::uint32_t number, Op::Names integers) {
  return {.name = name,
          .number = number,
          .operands = word2vec_operands,
          .integers = integers,
          .reals = word2vec_reals,
          .writes = 0b000'0110,
          .optional = 0b111'1000,
          .any_type = 0b111'1001,
          .check = Word2vecCheck::run,
          .explain = explain_bad_token};
}

}  // namespace

constinit const Op skip_gram_op = word2vec_op("skip_gram", SHEAF_OP_SKIP_GRAM, word2vec_integers);
constinit const Op cbow_op = word2vec_op("cbow", SHEAF_OP_CBOW, std::span(word2vec_integers).first<4>());

}  // namespace sheaf::detail
