// ND4J's word2vec aggregates, as plain loops over host memory.
#pragma once

#include <cstdint>
#include <vector>

#include "sheaf/plugin/batch.hpp"
#include "sheaf/plugin/helpers/nd4j/rules.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin::reference {

/// `gradient_of` takes the product of the input and the weights.
template <class T, class GradientOf>
void nd4j_step(const T* input, T* weights, T* error, std::int64_t width, bool infers, GradientOf gradient_of) {
  T dot = 0;
  for (std::int64_t j = 0; j < width; ++j) dot += input[j] * weights[j];
  const nd4j::Gradient<T> gradient = gradient_of(dot);
  for (std::int64_t j = 0; gradient.taken && j < width; ++j) {
    error[j] += gradient.g * weights[j];
    if (!infers) weights[j] += gradient.g * input[j];
  }
}

template <class T>
void compute(const Arguments<schema::AggregateHs>& op, const Item& /*item*/) {
  const nd4j::Step<T> step(op);
  nd4j_step(step.input, step.weights, step.error, step.width, step.infers,
            [&](T dot) { return step.sigmoid.softmax(dot, step.code, host_value<T>(step.alpha)); });
}

/// The sum of the errors of a sample's steps.
template <class T>
std::vector<T> nd4j_rounds(nd4j::Sample<T> sample, const std::int64_t* points, const std::vector<T>& input) {
  const T alpha = host_value<T>(sample.alpha);
  std::vector<T> error(input.size());
  const auto step = [&](T* table, std::int64_t row, auto gradient_of) {
    nd4j_step(input.data(), table + row * sample.width, error.data(), sample.width, sample.infers(), gradient_of);
  };
  for (int i = 0; i < sample.path_length; ++i) {
    step(sample.syn1, points[i], [&](T dot) { return sample.sigmoid.softmax(dot, sample.code(i), alpha); });
  }
  for (std::int64_t round = 0; sample.negative_rounds > 0 && round <= sample.negative_rounds; ++round) {
    const std::int64_t row = round == 0 ? sample.positive_row : sample.draws.next();
    if (round > 0 && row == sample.positive_row) continue;
    step(sample.syn1_neg, row, [&](T dot) { return sample.sigmoid.negative(dot, round == 0, alpha); });
  }
  return error;
}

/// Runs a skip-gram or a CBOW. It allocates.
template <class T>
void compute(const Arguments<schema::AggregateCbow>& op, const Item& /*item*/) {
  const nd4j::Sample<T> sample(op);
  if (!sample.has_effect()) return;
  const auto add = [&](const T* from, T* to) {
    for (std::int64_t j = 0; j < sample.width; ++j) to[j] += from[j];
  };

  std::vector<T> input(sample.width);
  for (const std::int64_t row : op.context) add(sample.syn0 + row * sample.width, input.data());
  if (sample.infers()) add(sample.inference, input.data());
  for (T& value : input) value /= static_cast<T>(sample.input_count());

  const std::vector<T> error = nd4j_rounds(sample, op.points.data(), input);
  if (sample.infers()) return add(error.data(), sample.inference);
  for (const std::int64_t row : op.context.subspan(sample.first_trained)) {
    add(error.data(), sample.syn0 + row * sample.width);
  }
}

}  // namespace sheaf::plugin::reference
