#include "word2vec_case.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "random.hpp"
#include "sheaf/plugin/helpers/word2vec/reference.hpp"

namespace sheaf::check {
namespace {

namespace w2v = plugin::word2vec;

w2v::Job job_of(const Word2vecCase& from, float* weights) {
  const Word2vecRecipe& recipe = from.recipe;
  const w2v::Method skip_gram = from.is_per_pair() ? w2v::Method::by_pair : w2v::Method::by_window;
  return {.tokens = {from.tokens.data(), 1},
          .token_count = std::ssize(from.tokens),
          .input = {weights, from.stride(), recipe.words},
          .output = {weights + from.output_start(), from.stride(), static_cast<std::int32_t>(from.output_rows())},
          .width = recipe.width,
          .noise = {from.has_tree() ? nullptr : from.noise.data(), 1},
          .paths = {from.paths.entries.data(), from.paths.depth},
          .path_stride = 1,
          .keep = {from.keep.data(), 1},
          .position = &recipe.position,
          .rate = {recipe.rate, 0, 0, 0},
          .final_rate = {recipe.final_rate.value_or(recipe.rate), 0, 0, 0},
          .random = plugin::RandomSequence::of_seed(recipe.seed),
          .window = recipe.window,
          .slots = from.has_tree() ? static_cast<std::int32_t>(from.paths.depth) : recipe.negatives + 1,
          .streams = recipe.streams,
          .method = from.is_cbow() ? w2v::Method::mean_of_window : skip_gram};
}

/// One logistic term of the loss: the mean of some input rows against a target.
struct LossTerm {
  std::vector<std::int32_t> inputs;
  w2v::Target target;
};

std::vector<LossTerm> loss_terms(const w2v::Job& job) {
  const w2v::Course course(job);
  std::vector<LossTerm> terms;
  for (std::int64_t i = 0; i < job.token_count; ++i) {
    const std::int32_t word = job.word_at(i);
    if (word == sentence_end || !job.keeps(word, course.draws_at(i))) continue;
    const auto add = [&](const std::vector<std::int32_t>& inputs, int pair) {
      for (const auto& step : w2v::reference::targets_of(job, word, course.draws_at(i), pair)) {
        for (const w2v::Target& target : step) terms.push_back({inputs, target});
      }
    };
    const std::vector<std::int32_t> context = w2v::reference::context_of(job, course, i);
    if (job.method == w2v::Method::mean_of_window) {
      if (!context.empty()) add(context, 0);
      continue;
    }
    for (int k = 0; k < std::ssize(context); ++k) add({context[k]}, job.method == w2v::Method::by_pair ? k : 0);
  }
  return terms;
}

double loss_of(const LossTerm& term, const Word2vecCase& from, const std::vector<double>& weights) {
  const double* target = &weights[from.output_start() + term.target.row * from.stride()];
  double product = 0;
  for (const std::int32_t word : term.inputs) {
    product = std::inner_product(target, target + from.recipe.width, &weights[word * from.stride()], product);
  }
  product /= static_cast<double>(term.inputs.size());
  return std::log1p(std::exp(term.target.positive ? -product : product));
}

}  // namespace

Word2vecCase::Word2vecCase(const Word2vecRecipe& given) : recipe(given) {
  Random random(recipe.seed + recipe.width);
  for (int i = 0; i < recipe.tokens; ++i) {
    const auto word = static_cast<std::int32_t>(random.between(0, random.between(0, recipe.words - 1)));
    tokens.push_back(random.one_in(recipe.sentence) ? sentence_end : word);
  }
  weights.resize((recipe.words + output_rows()) * stride());
  for (float& weight : weights) weight = static_cast<float>(random.value(Values::reals) / std::pow(recipe.width, 0.25));

  std::vector<std::int64_t> counts(recipe.words);
  for (int word = 0; word < recipe.words; ++word) counts[word] = 1 + 1'000'000 / std::lround(std::pow(word + 1, 4));
  noise = noise_table(counts, 0.25);
  for (std::uint64_t& entry : noise) entry &= ~std::uint64_t{0x7ff};  // so that a double holds it
  keep = keep_chances(counts, recipe.sample);
  paths = huffman_paths(counts);
}

std::vector<float> Word2vecCase::trained() const {
  std::vector<float> result = weights;
  if (w2v::reference::train(job_of(*this, result.data()))) result.assign(result.size(), std::nanf(""));
  return result;
}

std::vector<double> Word2vecCase::slopes() const {
  constexpr double nudge = 1e-5;
  std::vector<float> unused = weights;
  const std::vector<LossTerm> terms = loss_terms(job_of(*this, unused.data()));
  std::vector<double> moved(weights.begin(), weights.end());
  std::vector<double> result(weights.size());
  for (std::int64_t i = 0; i < std::ssize(weights); ++i) {
    for (const int sign : {1, -1}) {
      moved[i] = weights[i] + sign * nudge;
      for (const LossTerm& term : terms) {
        const double share = i < output_start() ? static_cast<double>(term.inputs.size()) : 1;
        result[i] += sign * share * loss_of(term, *this, moved) / (2 * nudge);
      }
    }
    moved[i] = weights[i];
  }
  return result;
}

LoadedWord2vec::LoadedWord2vec(const Backend& on, const Word2vecCase& from)
    : is_cbow(from.is_cbow()),
      tokens(on.upload(from.tokens)),
      weights(on.upload(from.weights)),
      noise(on.upload(from.noise)),
      keep(on.upload(from.keep)),
      paths(on.upload(from.paths.entries)),
      position(on.upload({from.recipe.position})) {
  const Word2vecRecipe& recipe = from.recipe;
  op = {.tokens = tokens.vector(tokens.length()),
        .input = weights.matrix(recipe.words, recipe.width, 0, from.stride(), 1),
        .output = weights.matrix(from.output_rows(), recipe.width, from.output_start(), from.stride(), 1),
        .noise = from.has_tree() ? Vector() : noise.vector(recipe.words),
        .paths = from.has_tree() ? paths.matrix(recipe.words, from.paths.depth) : Matrix(),
        .keep = recipe.sample > 0 ? keep.vector(recipe.words) : Vector(),
        .window = recipe.window,
        .negatives = recipe.negatives,
        .per_pair = from.is_per_pair(),
        .rate = recipe.rate,
        .final_rate = recipe.final_rate,
        .seed = recipe.seed,
        .position = recipe.position != 0 ? position.element(0) : Element(),
        .streams = recipe.streams};
}

void LoadedWord2vec::add_to(Batch& batch) const {
  if (!is_cbow) return batch.add(op);
  batch.add(Cbow{op.tokens, op.input, op.output, op.noise, op.paths, op.keep, op.window, op.negatives, op.rate,
                 op.final_rate, op.seed, op.position, op.streams});
}

std::vector<float> LoadedWord2vec::train() const {
  Batch batch;
  add_to(batch);
  weights.backend().executor().run(batch);
  return weights.to_vector<float>();
}

double largest_difference(const std::vector<float>& x, const std::vector<float>& y) {
  double largest = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double difference = std::abs(x[i] - y.at(i));
    largest = std::isnan(difference) ? std::numeric_limits<double>::infinity() : std::max(largest, difference);
  }
  return largest;
}

}  // namespace sheaf::check
