// Saved vectors on a backend, searched by cosine.
#pragma once

#include <cstdint>
#include <optional>
#include <sheaf/backend.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "word2vec/files/vector_file.hpp"

namespace word2vec {

/// The direction of the unit vectors of `plus`, less those of `minus`.
struct Query {
  std::vector<std::int32_t> plus;
  std::vector<std::int32_t> minus;
  bool ignores_case = false;  ///< Words that differ from these only in letter case are no answers either.
};

/// "a is to b as c is to what?"
inline Query analogy(std::int32_t a, std::int32_t b, std::int32_t c) { return {{b, c}, {a}}; }

struct Neighbour {
  std::int32_t word = 0;
  float cosine = 0;
};

class WordSpace {
 public:
  WordSpace(const sheaf::Backend& backend, WordVectors vectors);

  [[nodiscard]] const WordTable& words() const noexcept { return words_; }

  /// The first word that differs from `word` at most in the case of A to Z.
  [[nodiscard]] std::optional<std::int32_t> find_in_any_case(std::string_view word) const;

  /// The word as it is spelt, or else in any case. Throws if there is none.
  [[nodiscard]] std::int32_t require(std::string_view word) const;

  [[nodiscard]] bool same_but_for_case(std::int32_t a, std::int32_t b) const { return spelling_[a] == spelling_[b]; }

  /// For each query the `count` nearest words, the nearest first. The query's own words are left out.
  [[nodiscard]] std::vector<std::vector<Neighbour>> nearest(std::span<const Query> queries, std::int64_t count) const;

 private:
  [[nodiscard]] std::vector<float> directions(std::span<const Query> queries) const;
  [[nodiscard]] std::vector<Neighbour> best(const Query& query, std::span<const float> cosines,
                                            std::int64_t count) const;

  WordTable words_;
  std::int64_t dim_;
  sheaf::DataBuffer units_;
  WordTable spellings_;                   // in lower case
  std::vector<std::int32_t> spelling_;    // of each word
  std::vector<std::int32_t> first_word_;  // of each spelling
};

}  // namespace word2vec
