// Word2vec training over whole sequences of tokens. fields.hpp explains how an op is stated, and sheaf/word2vec.hpp
// makes the tables that these read.
//
// Both ops take f32 tables whose rows are packed, and have any width. They are fastest when each row starts on a
// multiple of 64 bytes. Give `noise` for negative sampling or `paths` for hierarchical softmax, not both. A token or a
// path that names no row fails the item before it writes.
//
// Items that share tables depend on each other. To train in parallel, put many in an unordered batch (Hogwild), or give
// one item several `streams`, which is reproducible.
#pragma once

#include "sheaf/ops/fields.hpp"

namespace sheaf {

/// The token that no window reaches across. A run of them pads a buffer that is only partly filled.
inline constexpr std::int32_t sentence_end = -1;

namespace schema {

inline constexpr int max_window = 1000;
inline constexpr int max_streams = 32;

/// Of the tokens, the two tables, the noise, the paths, the chances to keep, and the position.
inline constexpr BoundedList<TypeRule> word2vec_types{
    one_of(DataType::i32), t, t, one_of(DataType::u64), one_of(DataType::i32), one_of(DataType::f32),
    one_of(DataType::i64)};

/// Trains the input row of each word near a token to predict that token.
template <class Form>
struct SkipGram {
  In<Form, Vector> tokens;     ///< i32: rows of `input`, or sentence_end.
  InOut<Form, Matrix> input;   ///< The word vectors, one row for each word.
  InOut<Form, Matrix> output;  ///< As wide as `input`: one row for each word or, with `paths`, for each inner node.

  OptionalIn<Form, Vector> noise{};  ///< u64, from noise_table: one entry for each word.
  OptionalIn<Form, Matrix> paths{};  ///< i32, as in WordPaths: one row for each word.
  OptionalIn<Form, Vector> keep{};   ///< f32: for each word, the chance that a token of it is used; 1 by default.

  Within<Form, 1, max_window> window = 5;  ///< Each token draws its reach, from 1 to this many words on either side.
  int negatives = 5;                       ///< 0 to 1000. Ignored with `paths`.
  /// Each pair of words takes a step of its own, and draws its own negatives, as in the original. By default the pairs
  /// of a window step together and share one draw, which is faster.
  bool per_pair = false;

  Coefficient<Form> rate = 0.025;
  OptionalCoefficient<Form> final_rate{};  ///< The rate moves in a line from `rate`, and would reach this at the end.

  /// The draws for `tokens[i]` depend only on the seed and `position + i`, and are the same on every backend.
  std::uint64_t seed = 0;
  OptionalIn<Form, Element> position{};  ///< i64, read when the item runs, so that a replay can draw anew; else 0.

  /// The tokens are dealt to this many streams, which train in parallel and merge their changes at fixed points. The
  /// result depends on this number, but not on the number of threads.
  Within<Form, 1, max_streams> streams = 1;

  static constexpr std::string_view name = "skip_gram";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_SKIP_GRAM, type_set(DataType::f32), word2vec_types}};
  SHEAF_ARGUMENTS(tokens, input, output, noise, paths, keep, position, window, negatives, seed, streams, per_pair, rate,
                  final_rate)
};

/// Trains the mean of the input rows near a token to predict that token. The fields are those of SkipGram.
template <class Form>
struct Cbow {
  In<Form, Vector> tokens;
  InOut<Form, Matrix> input;
  InOut<Form, Matrix> output;

  OptionalIn<Form, Vector> noise{};
  OptionalIn<Form, Matrix> paths{};
  OptionalIn<Form, Vector> keep{};

  Within<Form, 1, max_window> window = 5;
  int negatives = 5;

  Coefficient<Form> rate = 0.05;
  OptionalCoefficient<Form> final_rate{};

  std::uint64_t seed = 0;
  OptionalIn<Form, Element> position{};

  Within<Form, 1, max_streams> streams = 1;

  static constexpr std::string_view name = "cbow";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_CBOW, type_set(DataType::f32), word2vec_types}};
  SHEAF_ARGUMENTS(tokens, input, output, noise, paths, keep, position, window, negatives, seed, streams, rate,
                  final_rate)
};

/// The ops of this family.
using Word2vecOps = OpList<SkipGram, Cbow>;

}  // namespace schema

using SkipGram = schema::SkipGram<schema::Single>;
using Cbow = schema::Cbow<schema::Single>;

namespace each {
using SkipGram = schema::SkipGram<schema::Each>;
using Cbow = schema::Cbow<schema::Each>;
}  // namespace each

}  // namespace sheaf
