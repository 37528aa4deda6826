// A small word2vec model for ND4J's aggregates, and the items that train it.
#pragma once

#include <cstdint>
#include <vector>

#include "checks.hpp"
#include "model/nd4j_example.hpp"

namespace sheaf::test {

struct Nd4jModel {
  /// The constant tables of ND4J's own tests: 10 words of width 10.
  explicit Nd4jModel(DataType type, const Backend& on = backend());
  /// Random tables, a true sigmoid, and a table of negatives with some entries that are no rows.
  Nd4jModel(DataType type, std::int64_t rows, std::int64_t cols, std::uint64_t seed, const Backend& on = backend());

  [[nodiscard]] Aggregate skipgram(const Example& example) const;
  [[nodiscard]] Aggregate cbow(const Example& example) const;

  /// syn0, syn1, syn1_neg and inference, one after another.
  [[nodiscard]] Doubles contents() const;

  std::int64_t words = 10;
  std::int64_t width = 10;
  DataBuffer syn0, syn1, exp_table, syn1_neg, neg_table, inference;
};

}  // namespace sheaf::test
