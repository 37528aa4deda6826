// One training example for ND4J's skip-gram and CBOW.
#pragma once

#include <cstdint>
#include <vector>

#include "random.hpp"

namespace sheaf::check {

using Rows = std::vector<std::int64_t>;

struct Example {
  Rows context{};  ///< A skip-gram takes the first.
  Rows points{};
  Rows codes{};
  std::int64_t negative_rounds = 0;
  std::int64_t positive_row = 0;
  std::uint64_t seed = 2;
  double alpha = 0.025;
  std::int64_t labels = 0;
  bool train_words = true;
  bool infers = false;
};

/// Uses both kinds of step, repeated rows, labels and inference. No list or number of rounds is above `longest`.
inline Example random_example(Random& random, std::int64_t words, std::int64_t longest = 40) {
  const auto rows = [&](std::int64_t count, std::int64_t limit) {
    Rows drawn(count);
    for (std::int64_t& row : drawn) row = random.any(0, limit - 1);
    return drawn;
  };
  Example example{.context = rows(random.one_of<std::int64_t>({1, 2, 5, longest}), words),
                  .points = rows(random.one_of<std::int64_t>({0, 1, 4, longest}), words)};
  example.codes = rows(std::ssize(example.points), 2);
  example.negative_rounds = random.one_of<std::int64_t>({0, 1, 5, longest - 3});
  example.positive_row = random.between(0, words - 1);
  example.seed = static_cast<std::uint64_t>(random.any(INT64_MIN, INT64_MAX));
  example.alpha = 0.01;
  example.labels = random.between(0, std::ssize(example.context));
  example.train_words = !random.one_in(3);
  example.infers = random.one_in(4);
  return example;
}

}  // namespace sheaf::check
