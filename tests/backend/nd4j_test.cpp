// ND4J's six aggregates give ND4J's results.
#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "model/guarded_memory.hpp"
#include "nd4j_model.hpp"

namespace sheaf::test {
namespace {

double farthest_apart(const Doubles& x, const Doubles& y) {
  REQUIRE(x.size() == y.size());
  double farthest = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double apart = std::abs(x[i] - y[i]);
    farthest = std::isnan(apart) ? infinity : std::max(farthest, apart);
  }
  return farthest;
}

/// Checks a table of 10 columns: the listed rows hold their values, and all others `rest`.
void check_table(const DataBuffer& table, double rest, const std::vector<std::pair<int, double>>& changed = {}) {
  Doubles expected(table.length(), rest);
  for (const auto& [row, value] : changed) std::fill_n(expected.begin() + 10 * row, 10, value);
  CHECK(farthest_apart(table.to_vector<double>(), expected) < 1e-8);
}

Aggregate hs_step(const Argument& input, const Argument& weights, const DataBuffer& exp_table, const DataBuffer& error,
                  std::int64_t code, double alpha, std::int64_t infers = 0) {
  return {.name = "aggregate_hs",
          .arguments = {input, weights, exp_table, error},
          .index_arguments = {error.length(), exp_table.length(), code, infers},
          .real_arguments = {alpha}};
}

TEST_CASE("aggregate_hs adds to the error, and trains the weights unless it infers") {
  for (const DataType type : real_types) {
    const Nd4jModel model(type);
    const Vector input = model.syn0.vector(10, 10);
    run(hs_step(input, model.syn1.view({10, 10}), model.exp_table, model.inference, 0, 0.001));
    check_table(model.inference, 0.04001);
    run(hs_step(input, model.syn1.vector(10, 20), model.exp_table, model.inference, 1, 0.002, 1));
    check_table(model.inference, 0.03999);
    check_table(model.syn1, 0.02, {{1, 0.020005}});
    check_table(model.syn0, 0.01);
  }
}

TEST_CASE("aggregate_skipgram and aggregate_cbow give the values of ND4J's tests") {
  for (const DataType type : real_types) {
    const Nd4jModel tree(type);
    run(tree.skipgram({.context = {0}, .points = {1}, .codes = {0}, .alpha = 0.001}),
        tree.cbow({.context = {3, 4, 5}, .points = {4, 5}, .codes = {1, 1}}));
    check_table(tree.syn0, 0.01, {{0, 0.01001}, {3, 0.0095}, {4, 0.0095}, {5, 0.0095}});
    check_table(tree.syn1, 0.02, {{1, 0.020005}, {4, 0.019875}, {5, 0.019875}});
    check_table(tree.syn1_neg, 0.03);

    const Nd4jModel negatives(type);  // row 8 is drawn twice
    run(negatives.cbow({.context = {0, 1, 2}, .negative_rounds = 2, .positive_row = 6}));
    check_table(negatives.syn0, 0.01, {{0, 0.0096265625}, {1, 0.0096265625}, {2, 0.0096265625}});
    check_table(negatives.syn1_neg, 0.03, {{6, 0.030125}, {8, 0.02975}});
  }
}

TEST_CASE("inference changes only its vector, so the model may be constant") {
  const Nd4jModel model(DataType::f32);
  for (const DataBuffer& table : {model.syn0, model.syn1, model.syn1_neg}) table.set_constant();
  run(model.skipgram({.points = {1, 2}, .codes = {1, 1}, .infers = true}));
  check_table(model.inference, 0.0395);
  run(model.cbow({.context = {0, 1}, .points = {4, 5}, .codes = {1, 1}, .infers = true}));
  check_table(model.inference, 0.039);
  check_table(model.syn0, 0.01);
  check_table(model.syn1, 0.02);
  check_error(ErrorCode::invalid_argument, {"aggregate_cbow", "syn0", "read-only"},
              [&] { run(model.cbow({.context = {0}, .points = {4}, .codes = {1}})); });
}

TEST_CASE("without train_words, only the labels at the end of the context learn") {
  const Nd4jModel model(DataType::f64);
  run(model.cbow({.context = {0, 1, 7, 7}, .points = {4, 5}, .codes = {1, 1}, .labels = 2, .train_words = false}));
  check_table(model.syn0, 0.01, {{7, 0.009}});
}

TEST_CASE("a sample with no rounds, no context or no width changes nothing") {
  Nd4jModel model(DataType::f32);
  const Doubles before = model.contents();
  run(model.skipgram({.context = {3}}), model.cbow({}),
      model.cbow({.points = {1}, .codes = {0}, .negative_rounds = 3}));
  model.width = 0;
  run(model.cbow({.context = {1}, .points = {1}, .codes = {0}, .negative_rounds = 3}));
  CHECK(model.contents() == before);
}

TEST_CASE("steps at and past the ends of the sigmoid's table follow ND4J") {
  struct Case {
    double dot, softmax, negative;  // the weight, and how each step with the label 1 changes it
  };
  for (const DataType type : real_types) {
    for (const Case& is : {Case{-7, 0, 1}, Case{-6, 0.875, 0.875}, Case{-0.5, 0.75, 0.75}, Case{0, 0.5, 0.5},
                           Case{5.5, 0.25, 0.25}, Case{6, 0, 0}, Case{7, 0, 0}}) {
      CAPTURE(is.dot);
      Nd4jModel model(type, 2, 1, 1);
      model.exp_table = buffer_of(type, {0.125, 0.25, 0.5, 0.75});
      for (const DataBuffer& table : {model.syn1, model.syn1_neg}) table.fill(is.dot);
      model.syn0.fill(1);
      // With two words, every draw is the positive row, and is skipped.
      run(model.skipgram(
          {.context = {0}, .points = {1}, .codes = {0}, .negative_rounds = 3, .positive_row = 1, .alpha = 1}));
      CHECK(model.syn1.get<double>(1) == is.dot + is.softmax);
      CHECK(model.syn1_neg.get<double>(1) == is.dot + is.negative);
    }
  }
}

TEST_CASE("a NaN product skips its step, and any entry in the table of negatives gives a row") {
  for (const DataType type : real_types) {
    const Nd4jModel model(type);
    model.syn1.put(10, std::nan(""));
    run(model.skipgram({.context = {0}, .points = {1}, .codes = {0}}));
    check_table(model.syn0, 0.01);

    for (const double entry : {std::nan(""), infinity, -1e30, 1e30, 0.5, 10.0}) {
      const Nd4jModel odd(type);
      odd.neg_table.fill(entry);
      run(odd.skipgram({.context = {1}, .negative_rounds = 1, .positive_row = 3, .alpha = 0.001}));
      check_table(odd.syn1_neg, 0.03, {{3, 0.030005}, {8, 0.029995}});
    }
  }
}

TEST_CASE("the table of negatives may hold integers") {
  for (const DataType type : {DataType::f32, DataType::i32, DataType::i64}) {
    Nd4jModel model(DataType::f32);
    model.neg_table = backend().upload(Doubles(7, 5.75)).cast(type);
    run(model.skipgram({.context = {1}, .negative_rounds = 1, .positive_row = 3, .alpha = 0.001}));
    check_table(model.syn1_neg, 0.03, {{3, 0.030005}, {5, 0.029995}});
  }
}

TEST_CASE("a drawn row may lie past 2^24, and its elements past 2^31") {
  if (!can_wrap()) return;
  constexpr std::int64_t far_row = (1 << 24) + 1;
  Nd4jModel model(DataType::f32, 1, 128, 1);
  model.words = far_row + 1;
  const GuardedMemory memory(model.words * model.width * sizeof(float));
  model.syn1_neg = backend().wrap(memory.elements<float>());
  model.neg_table = backend().upload(Rows{far_row});
  model.syn0.fill(1);
  model.exp_table.fill(0.5);
  run(model.skipgram({.negative_rounds = 1, .positive_row = far_row - 2, .alpha = 1}));
  CHECK(model.syn1_neg.read<float>({(far_row - 2) * model.width, 3, model.width}) == Floats{0.5, 0, -0.5});
}

TEST_CASE("a seed keeps all its bits in f32") {
  const auto drawn_with = [](const RealArgument& seed) {
    const Nd4jModel model(DataType::f32);
    Aggregate item = model.skipgram({.context = {1}, .negative_rounds = 1});
    item.real_arguments[1] = seed;
    run(item);
    const Floats weights = model.syn1_neg.to_vector<float>();
    return static_cast<std::uint64_t>(std::ranges::min_element(weights) - weights.begin()) / 10;
  };
  const auto expected = [](std::uint64_t seed) { return (seed * 25214903917U + 11) % 9 + 1; };
  for (const std::uint64_t seed : {(1ULL << 24U) + 1, (1ULL << 53U) + 1, ~0ULL - 1})
    CHECK(drawn_with(seed) == expected(seed));
  CHECK(drawn_with(0x1p52 + 1) == expected((1ULL << 52U) + 1));
  CHECK(drawn_with(-3) == expected(~0ULL - 2));
  CHECK(drawn_with(-3.0) == expected(~0ULL - 2));
}

TEST_CASE("samples that run side by side give the bits of running each alone") {
  const auto train = [](const Backend& on, bool together) {
    Random random(7);
    std::vector<Nd4jModel> models;
    for (const int width : {20, 70, 33, 200}) models.emplace_back(real_types[models.size() % 2], 9, width, width, on);
    Batch batch;
    for (int i = 0; i < 40; ++i) {
      const Nd4jModel& model = models[i % models.size()];
      batch.add(model.cbow(random_example(random, model.words)));
      batch.add(Scale{model.syn0.vector(model.width), 0.5});
      if (!together) on.executor().run(std::exchange(batch, {}));
    }
    on.executor().run(batch);
    std::vector<Doubles> contents(models.size());
    std::ranges::transform(models, contents.begin(), &Nd4jModel::contents);
    return contents;
  };
  const bool same = train(load_backend({}, {.threads = 2}), true) == train(backend(), false);
  CHECK(same);
}

TEST_CASE("many documents are inferred at once from one model, in either ordering") {
  constexpr std::int64_t documents = 150;
  const Nd4jModel model(DataType::f64, 9, 24, 1);
  const auto inferred = [&](Ordering ordering, bool together) {
    Random random(8);
    const DataBuffer vectors = backend().zeros(DataType::f64, documents * model.width);
    Batch batch(ordering);
    for (std::int64_t i = 0; i < documents; ++i) {
      Example example = random_example(random, model.words);
      example.infers = true;
      Aggregate item = model.cbow(example);
      item.arguments[5] = vectors.vector(model.width, i * model.width);
      together ? batch.add(item) : run(item);
    }
    backend().executor().run(batch);
    return vectors.to_vector<double>();
  };
  const Doubles alone = inferred(Ordering::sequential, false);
  REQUIRE(alone != Doubles(alone.size()));
  CHECK(inferred(Ordering::sequential, true) == alone);
  CHECK(inferred(Ordering::unordered, true) == alone);
}

TEST_CASE("aggregate_dot and aggregate_axpy take the first elements of their arguments") {
  for (const DataType type : real_types) {
    const DataBuffer x = counting(type, 4);
    const DataBuffer y = counting(type, 5);
    const DataBuffer z = counting(type, 2);
    run(Aggregate{.name = "aggregate_axpy", .arguments = {x, y}, .index_arguments = {3}, .real_arguments = {2}},
        Scale{x.element(0), 10},
        Aggregate{.name = "aggregate_dot", .arguments = {x, y.view({1, 4}), z}, .index_arguments = {2}});
    CHECK(y.to_vector<double>() == Doubles{3, 6, 9, 4, 5});
    CHECK(z.to_vector<double>() == Doubles{78, 2});
  }
}

TEST_CASE("a batch runs every aggregate as its own op and type, past ND4J's limit of 8192") {
  constexpr std::int64_t pairs = 4097;
  const DataBuffer floats = counting(DataType::f32, pairs);
  const DataBuffer doubles = counting(DataType::f64, pairs);
  const DataBuffer three = buffer_of(DataType::f64, {3});
  const DataBuffer products = backend().zeros(DataType::f64, pairs);
  Batch batch(Ordering::unordered);
  Doubles tripled;
  for (std::int64_t i = 0; i < pairs; ++i) {
    batch.add(Aggregate{.name = "aggregate_axpy",
                        .arguments = {floats.element(i), floats.element(i)},
                        .index_arguments = {1},
                        .real_arguments = {2}});
    batch.add(Aggregate{.name = "aggregate_dot",
                        .arguments = {doubles.element(i), three, products.element(i)},
                        .index_arguments = {1}});
    tripled.push_back(3 * static_cast<double>(i + 1));
  }
  backend().executor().run(batch);
  CHECK(farthest_apart(floats.to_vector<double>(), tripled) == 0);
  CHECK(farthest_apart(products.to_vector<double>(), tripled) == 0);
}

/// Where BLAS keeps element (i, j) of op(x), when the leading dimension is 5.
std::size_t blas_place(char order, char transpose, std::size_t i, std::size_t j) {
  if (std::string_view("tTcC").find(transpose) != std::string_view::npos) std::swap(i, j);
  return order == 'c' || order == 'C' ? 5 * i + j : i + 5 * j;
}

TEST_CASE("aggregate_gemm follows its order, transposes and leading dimensions") {
  for (const std::string_view flags : {"nnf", "tnf", "ntF", "TT?", "nnc", "Cnc", "?cC", "ttc"}) {
    CAPTURE(flags);
    const DataType type = flags[0] == 'n' ? DataType::f32 : DataType::f64;
    const DataBuffer a = counting(type, 20);
    const DataBuffer c = counting(type, 20);
    Doubles expected = c.to_vector<double>();
    const auto entry = [&](char transpose, int i, int j) {
      return static_cast<double>(blas_place(flags[2], transpose, i, j) + 1);
    };
    for (int at = 0; at < 6; ++at) {
      double& element = expected[blas_place(flags[2], 'n', at / 3, at % 3)];
      element *= -1;
      for (int p = 0; p < 4; ++p) element += 2 * entry(flags[0], at / 3, p) * entry(flags[1], p, at % 3);
    }
    run(Aggregate{.name = "aggregate_gemm",
                  .arguments = {a, a, c},
                  .index_arguments = {2, 3, 4, 5, 5, 5, flags[0], flags[1], flags[2]},
                  .real_arguments = {2, -1}});
    CHECK(c.to_vector<double>() == expected);
  }
}

}  // namespace
}  // namespace sheaf::test
