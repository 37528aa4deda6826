// ND4J's word2vec aggregates, as a backend meets them. A program gives an Aggregate with ND4J's own lists, and the host
// checks every size and row number as it puts them into these forms.
//
// All operands are packed, and those that an item has no use for are absent.
#pragma once

#include "sheaf/ops/fields.hpp"

namespace sheaf::schema {

/// ND4J keeps the table of negative samples in the model's type.
inline constexpr BoundedList<TypeRule> nd4j_sample_types{t, t, t, t, t_or(DataType::i32, DataType::i64), t};

/// One step of hierarchical softmax.
template <class Form>
struct AggregateHs {
  In<Form, Vector> input;
  InOut<Form, Vector> weights;  ///< Only read if it infers.
  In<Form, Vector> exp_table;
  InOut<Form, Vector> error;
  bool code = false;
  bool is_inference = false;
  Coefficient<Form> alpha = 0;

  static constexpr std::string_view name = "aggregate_hs";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_AGGREGATE_HS, f32_f64}};
  SHEAF_ARGUMENTS(input, weights, exp_table, error, code, is_inference, alpha)
};

/// One sample of CBOW. If it has `inference`, it writes nothing else.
template <class Form>
struct AggregateCbow {
  OptionalInOut<Form, Matrix> syn0{};
  OptionalInOut<Form, Matrix> syn1{};
  OptionalIn<Form, Vector> exp_table{};
  OptionalInOut<Form, Matrix> syn1_neg{};
  OptionalIn<Form, Vector> neg_table{};
  OptionalInOut<Form, Vector> inference{};
  std::int64_t negative_rounds = 0;
  std::int64_t positive_row = 0;
  std::int64_t seed = 0;
  std::int64_t first_trained = 0;  ///< The rows of the context before this one are only read.
  IntegerArray context{};
  IntegerArray points{};
  IntegerArray codes{};
  Coefficient<Form> alpha = 0;

  static constexpr std::string_view name = "aggregate_cbow";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_AGGREGATE_CBOW, f32_f64, nd4j_sample_types}};
  SHEAF_ARGUMENTS(syn0, syn1, exp_table, syn1_neg, neg_table, inference, negative_rounds, positive_row, seed,
                  first_trained, context, points, codes, alpha)
};

/// A skip-gram is a CBOW whose context is one row, or none when it infers.
template <class Form>
struct AggregateSkipgram : AggregateCbow<Form> {
  static constexpr std::string_view name = "aggregate_skipgram";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_AGGREGATE_SKIPGRAM, f32_f64, nd4j_sample_types}};
};

/// The ops of this family.
using Nd4jOps = OpList<AggregateHs, AggregateSkipgram, AggregateCbow>;

}  // namespace sheaf::schema
