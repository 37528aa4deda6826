#include "nd4j_model.hpp"

#include <cmath>

namespace sheaf::test {

Nd4jModel::Nd4jModel(DataType type, const Backend& on) {
  const auto filled = [&](std::size_t length, double value) { return on.upload(Doubles(length, value)).cast(type); };
  syn0 = filled(100, 0.01);
  syn1 = filled(100, 0.02);
  syn1_neg = filled(100, 0.03);
  inference = filled(10, 0.04);
  exp_table = filled(100, 0.5);
  neg_table = filled(100, 0);
}

Nd4jModel::Nd4jModel(DataType type, std::int64_t rows, std::int64_t cols, std::uint64_t seed, const Backend& on)
    : words(rows), width(cols) {
  Random random(seed);
  const auto made = [&](std::int64_t length, const std::function<double(double)>& value_at) {
    Doubles values(length);
    for (std::int64_t i = 0; i < length; ++i) values[i] = value_at(static_cast<double>(i));
    return on.upload(values).cast(type);
  };
  // Products of rows then spread past the ends of the sigmoid's table.
  const auto weight = [&](double) { return random.value(Values::reals) * 4 / std::pow(width, 0.25); };
  syn0 = made(words * width, weight);
  syn1 = made(words * width, weight);
  syn1_neg = made(words * width, weight);
  inference = made(width, weight);
  exp_table = made(50, [](double i) { return 1 / (1 + std::exp((1 - i / 25) * 6)); });
  neg_table = made(31, [&](double) { return static_cast<double>(random.between(-1, words + 1)); });
}

Aggregate Nd4jModel::skipgram(const Example& example) const {
  return {.name = "aggregate_skipgram",
          .arguments = {syn0, syn1, exp_table, syn1_neg, neg_table, inference},
          .index_arguments = {example.context.empty() ? 0 : example.context[0], width, std::ssize(example.points),
                              example.negative_rounds, exp_table.length(), words, example.positive_row,
                              neg_table.length(), example.infers ? 1 : 0},
          .int_arrays = {example.points, example.codes},
          .real_arguments = {example.alpha, example.seed}};
}

Aggregate Nd4jModel::cbow(const Example& example) const {
  return {.name = "aggregate_cbow",
          .arguments = {syn0, syn1, exp_table, syn1_neg, neg_table, inference},
          .index_arguments = {width, std::ssize(example.points), example.negative_rounds, exp_table.length(), words,
                              example.positive_row, neg_table.length(), std::ssize(example.context), 0, example.labels,
                              example.train_words ? 1 : 0, example.infers ? 1 : 0},
          .int_arrays = {example.context, example.points, example.codes},
          .real_arguments = {example.alpha, example.seed}};
}

Doubles Nd4jModel::contents() const {
  Doubles all;
  for (const DataBuffer& buffer : {syn0, syn1, syn1_neg, inference}) {
    const Doubles values = buffer.to_vector<double>();
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

}  // namespace sheaf::test
