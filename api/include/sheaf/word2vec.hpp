// Word2vec training over whole sequences of tokens, and the tables that it reads. docs/reference/word2vec-ops.md has
// the maths.
//
// Both ops take f32 tables whose rows are packed, and have any width. They are fastest when each row starts on a
// multiple of 64 bytes. Give `noise` for negative sampling or `paths` for hierarchical softmax, not both. A token or a
// path that names no row fails the item before it writes.
//
// Items that share tables depend on each other. To train in parallel, put many in an unordered batch (Hogwild), or give
// one item several `streams`, which is reproducible.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sheaf/export.hpp"
#include "sheaf/operands.hpp"

namespace sheaf {

/// The token that no window reaches across. A run of them pads a buffer that is only partly filled.
inline constexpr std::int32_t sentence_end = -1;

/// Trains the input row of each word near a token to predict that token.
struct SkipGram {
  Vector tokens;  ///< i32: rows of `input`, or sentence_end.
  Matrix input;   ///< The word vectors, one row for each word.
  Matrix output;  ///< As wide as `input`: one row for each word or, with `paths`, for each inner node of the tree.

  Vector noise{};  ///< u64, from noise_table: one entry for each word.
  Matrix paths{};  ///< i32, as in WordPaths: one row for each word.
  Vector keep{};   ///< f32: for each word, the chance that a token of it is used. All are, by default.

  int window = 5;     ///< 1 to 1000. Each token draws its reach, from 1 to this many words on either side.
  int negatives = 5;  ///< 0 to 1000. Ignored with `paths`.
  /// Each pair of words takes a step of its own, and draws its own negatives, as in the original. By default the pairs
  /// of a window step together and share one draw, which is faster.
  bool per_pair = false;

  Scalar rate = 0.025;
  std::optional<Scalar> final_rate{};  ///< The rate moves in a line from `rate`, and would reach this after the end.

  /// The draws for `tokens[i]` depend only on the seed and `position + i`, and are the same on every backend.
  std::uint64_t seed = 0;
  Element position{};  ///< i64, read when the item runs, so that a replay can draw anew. 0 by default.

  /// 1 to 32. The tokens are dealt to this many streams, which train side by side and merge their changes at fixed
  /// points. The result depends on this number, but not on the number of threads.
  int streams = 1;
};

/// Trains the mean of the input rows near a token to predict that token. The fields are those of SkipGram.
struct Cbow {
  Vector tokens;
  Matrix input;
  Matrix output;

  Vector noise{};
  Matrix paths{};
  Vector keep{};

  int window = 5;
  int negatives = 5;

  Scalar rate = 0.05;
  std::optional<Scalar> final_rate{};

  std::uint64_t seed = 0;
  Element position{};

  int streams = 1;
};

// These three take how often each word occurs, in any order. They throw if there is no word, or a count is below 1.

/// Draws each word in proportion to `count ^ exponent`, in constant time. The entries are opaque.
[[nodiscard]] SHEAF_API std::vector<std::uint64_t> noise_table(std::span<const std::int64_t> counts,
                                                               double exponent = 0.75);

/// Word2vec's subsampling: `min(1, sqrt(sample / f) + sample / f)`, where f is the word's share of all tokens. A
/// `sample` of 0 keeps every token.
[[nodiscard]] SHEAF_API std::vector<float> keep_chances(std::span<const std::int64_t> counts, double sample = 1e-3);

/// The way from the root of a binary tree to each word.
struct WordPaths {
  std::int64_t depth = 0;
  /// A row-major matrix of words x depth. An entry is `2 * node + branch`, where `node` is a row of `output` and
  /// `branch` is 0 or 1. A path that is shorter than `depth` ends with -1.
  std::vector<std::int32_t> entries;
};

/// A Huffman tree, which has one inner node fewer than there are words. Node 0 is the root.
[[nodiscard]] SHEAF_API WordPaths huffman_paths(std::span<const std::int64_t> counts);

}  // namespace sheaf
