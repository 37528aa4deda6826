#include "batch/aggregates/nd4j.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "sheaf/ops/all.hpp"
#include "sheaf/ops/packed.hpp"
#include "sheaf/plugin/helpers/nd4j/rules.hpp"
#include "support/access.hpp"

namespace sheaf::detail {
namespace {

using plugin::nd4j::max_array_length;

using schema::Single;

template <template <class> class Stated>
void append_lowered(const Op& op, const Stated<Single>& lowered, BatchBuilder& builder) {
  const schema::Packed<Stated> item(lowered);
  builder.append(op, item.operands, item.reals, {.integers = item.integers, .arrays = item.arrays});
}

void lower_hs(const Op& op, const AggregateReader& item, BatchBuilder& builder) {
  const std::int64_t width = item.index(0, "vector_length", 0);
  const schema::AggregateHs<Single> step{.input = item.vector(0, "input", width),
                                         .weights = item.vector(1, "weights", width),
                                         .exp_table = item.vector(2, "exp_table", item.index(1, "exp_length", 1)),
                                         .error = item.vector(3, "error", width),
                                         .code = item.flag(2, "code"),
                                         .is_inference = item.flag(3, "is_inference"),
                                         .alpha = item.real(0)};
  append_lowered(op, step, builder);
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
  append_lowered(op, Axpy{item.vector(0, "x", length), item.vector(1, "y", length), item.real(0)}, builder);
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
  append_lowered(op, Gemm{matrix(0, m, k), matrix(1, k, n), matrix(2, m, n), item.real(0), item.real(1)}, builder);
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
    if (infers) sample_.inference = item.vector(5, "inference", width_);
    read_path(places.points);
    read_negatives();
    if (!sample_.points.empty() || sample_.negative_rounds > 0) {
      sample_.exp_table = item.vector(2, "exp_table", item.index(first_ + 3, "exp_length", 1));
    }
  }

  /// Makes syn0 an operand, and returns its number of rows.
  std::int64_t use_syn0(bool names_rows) {
    sample_.syn0 = table(0, "syn0", names_rows);
    return sample_.syn0.rows();
  }

  void append(const Op& op, std::span<const std::int64_t> context, std::int64_t first_trained, BatchBuilder& builder) {
    sample_.context = context;
    sample_.first_trained = first_trained;
    sample_.alpha = item_.real(0);
    append_lowered(op, sample_, builder);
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
    sample_.syn1 = table(1, "syn1", true);
    sample_.points = item_.array(points, "points", length, sample_.syn1.rows());
    sample_.codes = item_.array(points + 1, "codes", length, 2);
  }

  void read_negatives() {
    sample_.negative_rounds = item_.index(first_ + 2, "negative_rounds", 0, INT32_MAX);
    if (sample_.negative_rounds == 0) return;
    if (words_ < 2) reject(ErrorCode::out_of_range, "vocab_size is {}; negative sampling needs at least 2", words_);
    sample_.syn1_neg = Access::matrix(item_.elements(3, "syn1_neg"), words_, width_, width_, 1);
    sample_.positive_row = item_.index(first_ + 5, "positive_row", 0, words_ - 1);
    sample_.neg_table = item_.vector(4, "neg_table", item_.index(first_ + 6, "neg_table_length", 1));
    sample_.seed = item_.seed(1);
  }

  const AggregateReader& item_;
  std::size_t first_;
  std::int64_t width_;
  std::int64_t words_;
  schema::AggregateCbow<Single> sample_;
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
