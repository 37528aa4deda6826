// ND4J's aggregate_hs, aggregate_skipgram and aggregate_cbow, against their maths in double.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "model/nd4j_example.hpp"
#include "op_cases.hpp"

namespace sheaf::check {
namespace {

constexpr std::int64_t vocabulary = 9;
constexpr std::int64_t sigmoid_entries = 50;
constexpr std::int64_t negative_entries = 31;

View packed(std::int64_t length) { return lay_out(length, 1, {}); }

/// Rows whose products spread past the ends of the sigmoid's table.
View weight_rows(Cases& cases, std::int64_t rows, std::int64_t width) {
  std::vector<double> values(rows * width);
  for (double& value : values) value = cases.random().value(Values::reals) * 4 / std::pow(width, 0.25);
  return cases.output(packed(rows * width), cases.type(), values);
}

View sigmoid_table(Cases& cases) {
  std::vector<double> values(sigmoid_entries);
  for (int i = 0; i < sigmoid_entries; ++i) values[i] = 1 / (1 + std::exp(6 - 12.0 * i / sigmoid_entries));
  return cases.input(packed(sigmoid_entries), cases.type(), values);
}

/// Some of its entries are no rows.
View negative_table(Cases& cases) {
  std::vector<double> values(negative_entries);
  for (double& value : values) value = static_cast<double>(cases.random().any(-1, vocabulary + 1));
  const DataType type = cases.random().one_of({cases.type(), DataType::i32, DataType::i64});
  return cases.input(packed(negative_entries), type, values);
}

/// Takes steps on the values that a trial expects. Its item has the sigmoid's table as its third operand.
class Nd4jSteps {
 public:
  Nd4jSteps(const Cases& cases, std::int64_t width, double alpha, bool infers)
      : trial_(cases.program()),
        in_f32_(cases.type() == DataType::f32),
        width_(width),
        alpha_(alpha),
        infers_(infers) {}

  double entry(std::size_t operand, std::int64_t index) { return trial_.at(view(operand), index); }

  std::span<double> row(std::size_t operand, std::int64_t number = 0) {
    return std::span(trial_.expected.arrays[view(operand).array].values)
        .subspan(view(operand).offset + number * width_, width_);
  }

  static void add(double factor, std::span<const double> from, std::span<double> to) {
    for (std::size_t j = 0; j < to.size(); ++j) to[j] += factor * from[j];
  }

  void step(std::span<const double> input, std::span<double> weights, std::span<double> error, bool label,
            bool is_softmax) {
    const double dot = std::inner_product(input.begin(), input.end(), weights.begin(), 0.0);
    const double place = (dot + 6) / 12 * sigmoid_entries;
    in_doubt_ = in_doubt_ || (std::abs(dot) < 7 && std::abs(place - std::round(place)) < (in_f32_ ? 1e-3 : 1e-9));
    if (is_softmax && std::abs(dot) >= 6) return;
    const double saturated = dot > 0 ? 1 : 0;
    const double guess = std::abs(dot) < 6 ? entry(2, static_cast<std::int64_t>(place)) : saturated;
    const double g = ((label ? 1 : 0) - guess) * alpha_;
    add(g, weights, error);
    if (!infers_) add(g, input, weights);
  }

  /// What has changed may be off by rounding. If a product lay at the border of two entries, it may be anything.
  Trial finish() && {
    const double rounding = in_f32_ ? 3e-5 : 1e-12;
    for (const View& operand : trial_.program.items.front().operands) {
      if (operand == absent || !trial_.program.arrays[operand.array].written) continue;
      trial_.allow(operand, in_doubt_ ? INFINITY : rounding);
    }
    return std::move(trial_);
  }

 private:
  [[nodiscard]] const View& view(std::size_t operand) const { return trial_.program.items.front().operands[operand]; }

  Trial trial_;
  bool in_f32_;
  std::int64_t width_;
  double alpha_;
  bool infers_;
  bool in_doubt_ = false;
};

Trial softmax_step(Cases& cases, std::int64_t width) {
  static const Signature signature{.op = "aggregate_hs",
                                   .operands = {"input", "weights", "exp_table", "error"},
                                   .reals = {"alpha"},
                                   .integers = {"vector_length", "exp_length", "code", "is_inference"}};
  const std::int64_t code = cases.random().between(0, 1);
  const std::int64_t infers = cases.random().between(0, 1);
  const double alpha = 0.125;
  cases.add(signature, {.operands = {weight_rows(cases, 1, width), weight_rows(cases, 1, width), sigmoid_table(cases),
                                     weight_rows(cases, 1, width)},
                        .reals = {cases.coefficient(alpha)},
                        .integers = {width, sigmoid_entries, code, infers}});
  Nd4jSteps steps(cases, width, alpha, infers != 0);
  steps.step(steps.row(0), steps.row(1), steps.row(3), code == 0, true);
  return std::move(steps).finish();
}

enum Nd4jOperand : std::uint8_t { syn0, syn1, exp_table, syn1_neg, neg_table, inference };

/// The rounds of hierarchical softmax and of negative sampling.
void take_rounds(Nd4jSteps& steps, const Example& example, std::span<const double> input, std::span<double> error) {
  for (std::size_t i = 0; i < example.points.size(); ++i) {
    steps.step(input, steps.row(syn1, example.points[i]), error, example.codes[i] == 0, true);
  }
  if (example.negative_rounds > 0) steps.step(input, steps.row(syn1_neg, example.positive_row), error, true, false);
  std::uint64_t state = example.seed;
  for (std::int64_t round = 0; round < example.negative_rounds; ++round) {
    state = state * 25214903917U + 11;
    auto word = static_cast<std::int64_t>(steps.entry(neg_table, (state >> 16U) % negative_entries));
    if (word <= 0 || word >= vocabulary) word = static_cast<std::int64_t>(state % (vocabulary - 1)) + 1;
    if (word != example.positive_row) steps.step(input, steps.row(syn1_neg, word), error, false, false);
  }
}

Trial as_cbow(const Cases& cases, const Example& example, std::int64_t width) {
  Nd4jSteps steps(cases, width, example.alpha, example.infers);
  std::vector<std::span<double>> inputs;
  for (const std::int64_t word : example.context) inputs.push_back(steps.row(syn0, word));
  if (example.infers) inputs.push_back(steps.row(inference));
  std::vector<double> mean(width);
  for (const std::span<double> input : inputs) Nd4jSteps::add(1 / static_cast<double>(inputs.size()), input, mean);

  std::vector<double> error(width);
  take_rounds(steps, example, mean, error);
  const std::int64_t learners = example.train_words ? std::ssize(inputs) : example.labels;
  for (const std::span<double> input : std::span(inputs).last(example.infers ? 1 : learners)) {
    Nd4jSteps::add(1, error, input);
  }
  return std::move(steps).finish();
}

/// The operands and reals that both ops have. Those that the example has no use for are absent.
Item model_item(Cases& cases, Example& example, std::int64_t width) {
  example.seed >>= 11U;  // so that a double holds it
  const bool samples = example.negative_rounds > 0;
  return {
      .operands = {weight_rows(cases, vocabulary, width),
                   example.points.empty() ? absent : weight_rows(cases, vocabulary, width), sigmoid_table(cases),
                   samples ? weight_rows(cases, vocabulary, width) : absent, samples ? negative_table(cases) : absent,
                   example.infers ? weight_rows(cases, 1, width) : absent},
      .reals = {cases.coefficient(example.alpha), {static_cast<double>(example.seed)}}};
}

Trial skipgram_sample(Cases& cases, Example example, std::int64_t width) {
  static const Signature signature{
      .op = "aggregate_skipgram",
      .operands = {"syn0", "syn1", "exp_table", "syn1_neg", "neg_table", "inference"},
      .reals = {"alpha", "seed"},
      .integers = {"syn0_row", "vector_length", "hs_rounds", "negative_rounds", "exp_length", "vocab_size",
                   "positive_row", "neg_table_length", "is_inference"},
      .lists = {"points", "codes"}};
  Item item = model_item(cases, example, width);
  item.integers = {example.context[0],    width,      std::ssize(example.points), example.negative_rounds,
                   sigmoid_entries,       vocabulary, example.positive_row,       negative_entries,
                   example.infers ? 1 : 0};
  item.lists = {example.points, example.codes};
  cases.add(signature, item);
  example.context.resize(example.infers ? 0 : 1);
  example.train_words = true;
  return as_cbow(cases, example, width);
}

Trial cbow_sample(Cases& cases, Example example, std::int64_t width) {
  static const Signature signature{
      .op = "aggregate_cbow",
      .operands = {"syn0", "syn1", "exp_table", "syn1_neg", "neg_table", "inference"},
      .reals = {"alpha", "seed"},
      .integers = {"vector_length", "hs_rounds", "negative_rounds", "exp_length", "vocab_size", "positive_row",
                   "neg_table_length", "context_length", "ignored", "label_count", "train_words", "is_inference"},
      .lists = {"context", "points", "codes"}};
  Item item = model_item(cases, example, width);
  item.integers = {width,
                   std::ssize(example.points),
                   example.negative_rounds,
                   sigmoid_entries,
                   vocabulary,
                   example.positive_row,
                   negative_entries,
                   std::ssize(example.context),
                   0,
                   example.labels,
                   example.train_words ? 1 : 0,
                   example.infers ? 1 : 0};
  item.lists = {example.context, example.points, example.codes};
  cases.add(signature, item);
  return as_cbow(cases, example, width);
}

OpCases cases_of_nd4j(std::string_view name, const std::function<Trial(Cases&, Example, std::int64_t width)>& draw) {
  const auto sized = [=](std::int64_t width, std::int64_t longest) -> Draw {
    return [=](Cases& cases) {
      const std::int64_t shrunk = cases.random().at_most(width, 1);
      return draw(cases, random_example(cases.random(), vocabulary, longest), shrunk);
    };
  };
  Draws widths;
  for (const std::int64_t width : {1, 3, 8, 17, 32, 47, 100, 129, 700, 3001}) {
    widths.insert(widths.end(), width > 200 ? 2 : 4, sized(width, 40));
  }
  return {.op = name,
          .types = {DataType::f32, DataType::f64},
          .sample = [=](Cases& cases) { return sized(cases.random().any(1, 20), 6)(cases); },
          .sweeps = {{"widths", widths}},
          .takes_strides = false};
}

const Registration hs_registration([] {
  return cases_of_nd4j("aggregate_hs",
                       [](Cases& cases, const Example&, std::int64_t width) { return softmax_step(cases, width); });
});
const Registration nd4j_skipgram_registration([] { return cases_of_nd4j("aggregate_skipgram", skipgram_sample); });
const Registration nd4j_cbow_registration([] { return cases_of_nd4j("aggregate_cbow", cbow_sample); });

}  // namespace
}  // namespace sheaf::check
