// SkipGram and Cbow, against the SDK's reference, which defines them.
#include <algorithm>
#include <array>

#include "model/word2vec_case.hpp"
#include "op_cases.hpp"

namespace sheaf::check {
namespace {

constexpr double word2vec_tolerance = 2e-5;

const Signature& word2vec_signature(bool is_cbow) { return signature_of(is_cbow ? "cbow" : "skip_gram"); }

/// Expects at first that nothing changes.
Trial untrained(Cases& cases, const Word2vecCase& given) {
  const Word2vecRecipe& recipe = given.recipe;
  Random& random = cases.random();
  const auto list = [&](DataType type, const auto& values, std::int64_t cols = 1) {
    const View layout = lay_out(std::ssize(values) / cols, cols, random.one_in(3) ? random.form() : Form{});
    return cases.input(layout, type, {values.begin(), values.end()});
  };
  const auto table = [&](std::int64_t rows, std::int64_t start) {
    const auto first = given.weights.begin() + start;
    const View layout = lay_out(rows, recipe.width, {.padding = random.one_of({0, 3})});
    return cases.output(layout, DataType::f32, {first, first + rows * recipe.width});
  };
  Item item{.operands = {list(DataType::i32, given.tokens), table(recipe.words, 0),
                         table(given.output_rows(), given.output_start()),
                         given.has_tree() ? absent : list(DataType::u64, given.noise),
                         given.has_tree() ? list(DataType::i32, given.paths.entries, given.paths.depth) : absent,
                         recipe.sample > 0 ? list(DataType::f32, given.keep) : absent,
                         recipe.position != 0 ? list(DataType::i64, std::array{recipe.position}) : absent},
            .reals = {cases.coefficient(recipe.rate), cases.coefficient(recipe.final_rate.value_or(recipe.rate))},
            .integers = {recipe.window, recipe.negatives, static_cast<std::int64_t>(recipe.seed), recipe.streams}};
  if (!given.is_cbow()) item.integers.push_back(given.is_per_pair() ? 1 : 0);
  cases.add(word2vec_signature(given.is_cbow()), item);
  return Trial(cases.program());
}

Trial trained(Cases& cases, const Word2vecRecipe& recipe) {
  const Word2vecCase given(recipe);
  Trial trial = untrained(cases, given);
  const std::vector<float> weights = given.trained();
  const std::vector<View>& views = trial.program.items.front().operands;
  trial.expect(views[1], {weights.begin(), weights.begin() + given.output_start()});
  trial.expect(views[2], {weights.begin() + given.output_start(), weights.end()});
  trial.allow(views[1], word2vec_tolerance);
  trial.allow(views[2], word2vec_tolerance);
  return trial;
}

Word2vecRecipe small_recipe(Random& random, bool is_cbow) {
  using enum Word2vecMode;
  const auto number = [&](int low, int high) { return static_cast<int>(random.between(low, high)); };
  return {.mode = is_cbow ? random.one_of({cbow, cbow_tree})
                          : random.one_of({shared, per_pair, skip_gram_tree, per_pair_tree}),
          .tokens = number(0, 8),
          .words = number(2, 12),
          .width = number(0, 20),
          .window = number(1, 3),
          .negatives = number(0, 3),
          .sample = random.one_of({0.0, 0.0, 0.1}),
          .final_rate = random.one_of({0.05, 0.01}),
          .seed = static_cast<std::uint64_t>(random.any(INT64_MIN, INT64_MAX)),
          .position = random.one_of<std::int64_t>({0, 5, std::int64_t{1} << 40U})};
}

/// One token names no row, or its path names no node.
Trial bad_word(Cases& cases, bool is_cbow) {
  Random& random = cases.random();
  Word2vecRecipe recipe = small_recipe(random, is_cbow);
  recipe.tokens = static_cast<int>(random.between(1, 40));
  recipe.streams = random.one_of({1, 1, 3});
  Word2vecCase given(recipe);
  const bool bad_path = given.has_tree() && random.one_in(2);
  const std::int64_t place = random.between(0, recipe.tokens - 1);
  if (bad_path) {
    std::ranges::replace(given.tokens, 0, 1);
    given.tokens[place] = 0;
    given.paths.entries[0] = random.one_of({2 * (recipe.words - 1), -2});
  } else {
    given.tokens[place] = given.tokens.back() = random.one_of({recipe.words, -2, INT32_MIN});
  }
  Trial trial = untrained(cases, given);
  trial.expect_failure(bad_path ? ErrorCode::invalid_argument : ErrorCode::out_of_range, place);
  return trial;
}

OpCases cases_of_word2vec(std::string_view name, bool is_cbow) {
  const auto varying = [=](int Word2vecRecipe::*field, std::initializer_list<int> values, int tokens) {
    Draws draws;
    for (const int value : values) {
      for (const Word2vecMode mode : word2vec_modes) {
        if ((mode >= Word2vecMode::cbow) != is_cbow) continue;
        draws.emplace_back([=](Cases& cases) {
          Word2vecRecipe recipe{.mode = mode, .sentence = 1000, .rate = 0.25 / tokens};
          recipe.seed = cases.random().any(0, INT64_MAX);
          recipe.tokens = static_cast<int>(cases.random().at_most(tokens));
          recipe.*field = static_cast<int>(cases.random().at_most(value, 1));
          return trained(cases, recipe);
        });
      }
    }
    return draws;
  };
  const auto in_streams = [=](Cases& cases, std::int64_t number, std::int64_t /*variant*/) {
    Word2vecRecipe recipe = small_recipe(cases.random(), is_cbow);
    recipe.tokens = static_cast<int>(cases.random().at_most(900));
    recipe.sentence = 3;
    recipe.words = 300;
    recipe.window = recipe.negatives = 1;
    recipe.streams = std::array{2, 3, 32}.at(number);
    return trained(cases, recipe);
  };
  return {.op = name,
          .sample = [=](Cases& cases) { return trained(cases, small_recipe(cases.random(), is_cbow)); },
          .failing = [=](Cases& cases) { return bad_word(cases, is_cbow); },
          .sweeps = {{"widths", varying(&Word2vecRecipe::width, {1, 7, 16, 33, 100, 128, 301}, 8)},
                     {"negatives", varying(&Word2vecRecipe::negatives, {0, 1, 2, 4, 5, 6, 7, 8, 20}, 8)},
                     {"windows", varying(&Word2vecRecipe::window, {8, 20, 1000}, 18)},
                     {"streams", over(0, 2, 1, in_streams)}}};
}

const Registration skip_gram_registration([] { return cases_of_word2vec("skip_gram", false); });
const Registration cbow_registration([] { return cases_of_word2vec("cbow", true); });

}  // namespace
}  // namespace sheaf::check
