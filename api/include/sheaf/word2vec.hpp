// The tables that SkipGram and Cbow read. docs/reference/word2vec-ops.md has the maths.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sheaf/export.hpp"
#include "sheaf/ops/word2vec.hpp"

namespace sheaf {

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
