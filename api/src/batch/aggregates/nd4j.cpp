#include "batch/aggregates/nd4j.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "sheaf/plugin/helpers/nd4j/rules.hpp"
#include "support/access.hpp"

namespace sheaf::detail {
namespace {

using plugin::nd4j::max_array_length;

void lower_hs(const Op& op, const AggregateReader& item, BatchBuilder& builder) {
  const std::int64_t width = item.index(0, "vector_length", 0);
  const Matrix input = item.vector(0, "input", width);
  const Matrix weights = item.vector(1, "weights", width);
  const Matrix exp_table = item.vector(2, "exp_table", item.index(1, "exp_length", 1));
  const Matrix error = item.vector(3, "error", width);
  const std::array integers{item.index(2, "code", 0, 1), item.index(3, "is_inference", 0, 1)};
  builder.append(op, std::array{&input, &weights, &exp_table, &error}, std::array{&item.real(0)},
                 {.integers = integers});
}

void lower_dot(const Op& op, const AggregateReader& item, BatchBuilder& builder) {
  const std::int64_t length = item.index(0, "length", 0);
  const Matrix x = item.vector(0, "x", length);
  const Matrix y = item.vector(1, "y", length);
  const Matrix z = item.vector(2, "z", 1);
  builder.append(op, std::array{&x, &y, &z}, {});
}

void lower_axpy(const Op& op, const AggregateReader& item, BatchBuilder& builder) {
  const std::int64_t length = item.index(0, "length", 0);
  const Matrix x = item.vector(0, "x", length);
  const Matrix y = item.vector(1, "y", length);
  builder.append(op, std::array{&x, &y}, std::array{&item.real(0)});
}

/// Whether a flag of a gemm is this letter, in either case.
bool is_letter(std::int64_t code, char lower) { return code == lower || code == lower - 'a' + 'A'; }

void lower_gemm(const Op& op, const AggregateReader& item, BatchBuilder& builder) {
  constexpr std::array leading_names{"lda", "ldb", "ldc"};
  const bool row_major = is_letter(item.index(8), 'c');
  const auto matrix = [&](std::size_t which, std::int64_t rows, std::int64_t cols) {
    const bool transposed =
        which < 2 && (is_letter(item.index(6 + which), 't') || is_letter(item.index(6 + which), 'c'));
    const Region elements = item.elements(which, op.operands[which]);
    const bool packed_rows = row_major != transposed;
    const std::int64_t leading = item.index(3 + which, leading_names[which], packed_rows ? cols : rows);
    return packed_rows ? Access::matrix(elements, rows, cols, leading, 1)
                       : Access::matrix(elements, rows, cols, 1, leading);
  };
  const std::int64_t m = item.index(0, "m", 0);
  const std::int64_t n = item.index(1, "n", 0);
  const std::int64_t k = item.index(2, "k", 0);
  const Matrix a = matrix(0, m, k);
  const Matrix b = matrix(1, k, n);
  const Matrix c = matrix(2, m, n);
  builder.append(op, std::array{&a, &b, &c}, std::array{&item.real(0), &item.real(1)});
}

/// What a skip-gram and a CBOW have in common, which is all but their context.
class SampleLowering {
 public:
  struct Places {
    std::size_t first_index;  ///< Of the seven index arguments that they share.
    std::size_t points;       ///< Among the integer arrays. The codes come next.
  };

  SampleLowering(const AggregateReader& item, Places places, bool infers)
      : item_(item),
        first_(places.first_index),
        width_(item.index(first_, "vector_length", 0)),
        words_(item.index(first_ + 4, "vocab_size", 0)) {
    if (infers) inference_ = item.vector(5, "inference", width_);
    read_path(places.points);
    read_negatives();
    if (!points_.empty() || negative_rounds_ > 0) {
      exp_table_ = item.vector(2, "exp_table", item.index(first_ + 3, "exp_length", 1));
    }
  }

  /// Makes syn0 an operand, and returns its number of rows.
  std::int64_t use_syn0(bool names_rows) {
    syn0_ = table(0, "syn0", names_rows);
    return syn0_.rows();
  }

  void append(const Op& op, std::span<const std::int64_t> context, std::int64_t first_trained,
              BatchBuilder& builder) const {
    const std::array operands{&syn0_, &syn1_, &exp_table_, &syn1_neg_, &neg_table_, &inference_};
    const std::array integers{negative_rounds_, positive_row_, seed_, first_trained};
    const std::array arrays{context, points_, codes_};
    builder.append(op, operands, std::array{&item_.real(0)}, {.integers = integers, .arrays = arrays});
  }

 private:
  /// A table whose rows the item names. It may have fewer than the vocabulary, as a tree's inner nodes do.
  [[nodiscard]] Matrix table(std::size_t which, std::string_view name, bool names_rows) const {
    const Region elements = item_.elements(which, name);
    const std::int64_t rows = width_ == 0 ? words_ : std::min(words_, elements.length / width_);
    if (rows == 0 && names_rows) {
      reject(ErrorCode::out_of_range, "{} has no rows: its length is {}, vector_length is {} and vocab_size is {}",
             name, elements.length, width_, words_);
    }
    return Access::matrix(elements, rows, width_, width_, 1);
  }

  void read_path(std::size_t points) {
    const std::int64_t length = item_.index(first_ + 1, "hs_rounds", 0, max_array_length);
    if (length == 0) return;
    syn1_ = table(1, "syn1", true);
    points_ = item_.array(points, "points", length, syn1_.rows());
    codes_ = item_.array(points + 1, "codes", length, 2);
  }

  void read_negatives() {
    negative_rounds_ = item_.index(first_ + 2, "negative_rounds", 0, INT32_MAX);
    if (negative_rounds_ == 0) return;
    if (words_ < 2) reject(ErrorCode::out_of_range, "vocab_size is {}; negative sampling needs at least 2", words_);
    syn1_neg_ = Access::matrix(item_.elements(3, "syn1_neg"), words_, width_, width_, 1);
    positive_row_ = item_.index(first_ + 5, "positive_row", 0, words_ - 1);
    neg_table_ = item_.vector(4, "neg_table", item_.index(first_ + 6, "neg_table_length", 1));
    seed_ = item_.seed(1);
  }

  const AggregateReader& item_;
  std::size_t first_;
  std::int64_t width_;
  std::int64_t words_;
  Matrix syn0_, syn1_, exp_table_, syn1_neg_, neg_table_, inference_;
  std::span<const std::int64_t> points_, codes_;
  std::int64_t negative_rounds_ = 0;
  std::int64_t positive_row_ = 0;
  std::int64_t seed_ = 0;
};

void lower_skipgram(const Op& op, const AggregateReader& item, BatchBuilder& builder) {
  const bool infers = item.flag(8, "is_inference");
  SampleLowering sample(item, {.first_index = 1, .points = 0}, infers);
  if (infers) return sample.append(op, {}, 0, builder);
  const std::int64_t row = item.index(0, "syn0_row", 0, sample.use_syn0(true) - 1);
  sample.append(op, {&row, 1}, 0, builder);
}

void lower_cbow(const Op& op, const AggregateReader& item, BatchBuilder& builder) {
  const bool infers = item.flag(11, "is_inference");
  SampleLowering sample(item, {.first_index = 0, .points = 1}, infers);
  const std::int64_t length = item.index(7, "context_length", 0, max_array_length);
  const std::int64_t labels = item.index(9, "label_count", 0, length);
  const std::int64_t first_trained = item.flag(10, "train_words") ? 0 : length - labels;
  if (infers && length == 0) return sample.append(op, {}, 0, builder);
  sample.append(op, item.array(0, "context", length, sample.use_syn0(length > 0)), first_trained, builder);
}

}  // namespace

void lower_nd4j(const Op& op, const AggregateReader& item, BatchBuilder& builder) {
  constexpr std::array by_number{lower_hs, lower_dot, lower_axpy, lower_skipgram, lower_cbow, lower_gemm};
  by_number.at(op.number)(op, item, builder);
}

}  // namespace sheaf::detail
