// A small random word2vec problem, on the host and on a backend.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sheaf/sheaf.hpp"

namespace sheaf::check {

enum class Word2vecMode : std::uint8_t { shared, per_pair, skip_gram_tree, per_pair_tree, cbow, cbow_tree };

inline constexpr Word2vecMode word2vec_modes[]{Word2vecMode::shared,         Word2vecMode::per_pair,
                                               Word2vecMode::skip_gram_tree, Word2vecMode::per_pair_tree,
                                               Word2vecMode::cbow,           Word2vecMode::cbow_tree};

struct Word2vecRecipe {
  Word2vecMode mode = Word2vecMode::shared;
  int tokens = 24;
  int sentence = 12;  ///< The mean length.
  int words = 20;     ///< Each is rarer than the one before, so rows repeat within a window and paths differ in length.
  int width = 20;
  int padding = 0;  ///< Elements after each row.
  int window = 3;
  int negatives = 3;
  double sample = 0;
  double rate = 0.05;
  std::optional<double> final_rate{};
  std::uint64_t seed = 1;
  std::int64_t position = 0;
  int streams = 1;
};

struct Word2vecCase {
  explicit Word2vecCase(const Word2vecRecipe& given);

  [[nodiscard]] bool is_cbow() const { return recipe.mode >= Word2vecMode::cbow; }
  [[nodiscard]] bool has_tree() const {
    using enum Word2vecMode;
    return recipe.mode == skip_gram_tree || recipe.mode == per_pair_tree || recipe.mode == cbow_tree;
  }
  [[nodiscard]] bool is_per_pair() const {
    return recipe.mode == Word2vecMode::per_pair || recipe.mode == Word2vecMode::per_pair_tree;
  }
  [[nodiscard]] std::int64_t stride() const { return recipe.width + recipe.padding; }
  [[nodiscard]] std::int64_t output_start() const { return recipe.words * stride(); }
  [[nodiscard]] std::int64_t output_rows() const { return recipe.words - (has_tree() ? 1 : 0); }

  /// `weights` after the plain reference has trained them.
  [[nodiscard]] std::vector<float> trained() const;

  /// For each of `weights`, the slope of the loss by central differences. In CBOW an input has the slope with respect
  /// to the mean that it is part of.
  [[nodiscard]] std::vector<double> slopes() const;

  Word2vecRecipe recipe;
  std::vector<std::int32_t> tokens;
  std::vector<float> weights;  ///< The input table and then the output table, with their padding.
  std::vector<std::uint64_t> noise;
  std::vector<float> keep;
  WordPaths paths;
};

/// The buffers of a case, and an item that trains them.
struct LoadedWord2vec {
  LoadedWord2vec(const Backend& on, const Word2vecCase& from);

  /// Adds `op`, or the Cbow with its fields.
  void add_to(Batch& batch) const;
  /// Runs that alone, and returns the weights.
  [[nodiscard]] std::vector<float> train() const;

  bool is_cbow;
  DataBuffer tokens, weights, noise, keep, paths, position;
  SkipGram op;
};

/// Infinite if either holds a NaN.
double largest_difference(const std::vector<float>& x, const std::vector<float>& y);

}  // namespace sheaf::check
