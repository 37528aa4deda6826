// The rules of ND4J's word2vec aggregates, which every backend must follow alike. Device code may call all that is
// constexpr.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin::nd4j {

/// The most entries in a context or a path.
inline constexpr int max_array_length = 40;

/// A step on an input h, a weight row w and an error e is `e += g * w`, and then `w += g * h` unless it infers.
template <class T>
struct Gradient {
  T g = 0;
  bool taken = false;  ///< If not, the step does nothing.
};

/// Gives each step its gradient, from the product `h . w` and the caller's table of the sigmoid from -6 to 6.
template <class T>
class Sigmoid {
 public:
  Sigmoid() = default;
  explicit Sigmoid(const sheaf_operand& table)
      : values_(host_pointer<const T>(table.address)),
        length_(table.rows),
        scale_(static_cast<T>(table.rows) / bound / 2) {}

  [[nodiscard]] constexpr Gradient<T> softmax(T dot, bool code, T alpha) const {
    if (dot < -bound || dot >= bound) return {};
    return looked_up((dot + bound) * scale_, code ? 0 : 1, alpha);
  }

  [[nodiscard]] constexpr Gradient<T> negative(T dot, bool positive, T alpha) const {
    const T label = positive ? 1 : 0;
    if (dot > bound) return {(label - 1) * alpha, true};
    if (dot < -bound) return {label * alpha, true};
    return looked_up(static_cast<double>(dot + bound) * static_cast<double>(scale_), label, alpha);
  }

 private:
  static constexpr T bound = 6;

  /// A NaN is outside the table too.
  [[nodiscard]] constexpr Gradient<T> looked_up(double position, T label, T alpha) const {
    if (position < static_cast<double>(length_)) {
      return {(label - values_[static_cast<std::int64_t>(position)]) * alpha, true};
    }
    return {};
  }

  const T* values_ = nullptr;
  std::int64_t length_ = 0;
  T scale_ = 0;
};

/// The rows of one item's negative samples. Whatever the table holds, each is from 1 to `words - 1`.
template <class T>
class Draws {
 public:
  Draws() = default;
  Draws(const sheaf_operand& table, std::int64_t words, std::uint64_t seed)
      : table_(host_pointer<const void>(table.address)),
        length_(table.rows),
        words_(words),
        state_(seed),
        type_(table.type) {}

  constexpr std::int64_t next() {
    state_ = state_ * 25214903917U + 11;
    const std::uint64_t at = (state_ >> 16U) % length_;
    if (type_ == SHEAF_I32) return row_for(static_cast<const std::int32_t*>(table_)[at]);
    if (type_ == SHEAF_I64) return row_for(static_cast<const std::int64_t*>(table_)[at]);
    const T entry = static_cast<const T*>(table_)[at];
    return row_for(entry >= 1 && entry < static_cast<T>(INT64_MAX) ? static_cast<std::int64_t>(entry) : 0);
  }

 private:
  [[nodiscard]] constexpr std::int64_t row_for(std::int64_t entry) const {
    if (entry > 0 && entry < words_) return entry;
    return static_cast<std::int64_t>(state_ % static_cast<std::uint64_t>(words_ - 1)) + 1;
  }

  const void* table_ = nullptr;
  std::uint64_t length_ = 0;
  std::int64_t words_ = 0;
  std::uint64_t state_ = 0;
  std::uint32_t type_ = 0;
};

/// The arguments of a SHEAF_OP_AGGREGATE_HS item: one softmax step.
template <class T>
struct Step {
  Step() = default;
  explicit Step(const Arguments<schema::AggregateHs>& op)
      : input(op.input.as<T>().data),
        weights(op.weights.as<T>().data),
        error(op.error.as<T>().data),
        width(op.input.rows),
        sigmoid(op.exp_table),
        alpha(op.alpha),
        code(op.code),
        infers(op.is_inference) {}

  const T* input = nullptr;
  T* weights = nullptr;
  T* error = nullptr;
  std::int64_t width = 0;
  Sigmoid<T> sigmoid;
  sheaf_real alpha{};
  bool code = false;
  bool infers = false;
};

/// The arguments of a SHEAF_OP_AGGREGATE_SKIPGRAM or SHEAF_OP_AGGREGATE_CBOW item, but for the arrays `context` and
/// `points`.
///
/// The input is the mean of the context's rows of `syn0` and of `inference`. It takes a softmax step on each point's
/// row of `syn1`. Given any negative rounds, it takes a negative step on `positive_row` of `syn1_neg`, and on each draw
/// that is another row. The sum of the errors is added to `inference`, or else to the context's rows from
/// `first_trained` on.
template <class T>
struct Sample {
  Sample() = default;
  explicit Sample(const Arguments<schema::AggregateCbow>& op)
      : syn0(op.syn0.as<T>().data),
        syn1(op.syn1.as<T>().data),
        syn1_neg(op.syn1_neg.as<T>().data),
        inference(op.inference.as<T>().data),
        width(op.inference.present() ? op.inference.rows : op.syn0.cols),
        sigmoid(op.exp_table),
        draws(op.neg_table, op.syn1_neg.rows, static_cast<std::uint64_t>(op.seed)),
        alpha(op.alpha),
        positive_row(op.positive_row),
        negative_rounds(static_cast<std::int32_t>(op.negative_rounds)),
        first_trained(static_cast<std::uint8_t>(op.first_trained)),
        context_length(static_cast<std::uint8_t>(op.context.size())),
        path_length(static_cast<std::uint8_t>(op.points.size())) {
    for (std::size_t i = 0; i < path_length; ++i) codes |= static_cast<std::uint64_t>(op.codes[i]) << i;
  }

  [[nodiscard]] constexpr bool infers() const { return inference != nullptr; }
  [[nodiscard]] constexpr bool code(int point) const { return ((codes >> point) & 1U) != 0; }
  /// How many rows the input is the mean of.
  [[nodiscard]] constexpr int input_count() const { return context_length + (infers() ? 1 : 0); }
  [[nodiscard]] constexpr std::int64_t step_count() const {
    return std::int64_t{path_length} + negative_rounds + (negative_rounds > 0 ? 1 : 0);
  }
  /// False if running the item would change nothing.
  [[nodiscard]] constexpr bool has_effect() const { return width > 0 && input_count() > 0 && step_count() > 0; }

  T* syn0 = nullptr;
  T* syn1 = nullptr;
  T* syn1_neg = nullptr;
  T* inference = nullptr;
  std::int64_t width = 0;
  Sigmoid<T> sigmoid;
  Draws<T> draws;  ///< Each run draws from a copy.
  sheaf_real alpha{};
  std::uint64_t codes = 0;
  std::int64_t positive_row = 0;
  std::int32_t negative_rounds = 0;
  std::uint8_t first_trained = 0;
  std::uint8_t context_length = 0;
  std::uint8_t path_length = 0;
};

}  // namespace sheaf::plugin::nd4j
