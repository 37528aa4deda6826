// Word2vec items of an unordered batch, on a card whose blocks run side by side.
#include <cstdint>
#include <vector>

#include "emulated.hpp"
#include "model/word2vec_case.hpp"

namespace sheaf::test {
namespace {

struct Interleaved : Emulated {
  Interleaved() {
    emulation::Machine machine = emulation::default_machine();
    machine.resident_blocks = 32;
    reopen(machine);
  }

  /// At a small rate the order of the steps hardly matters, so only a lost update could set the result apart.
  void check_nothing_is_lost(Word2vecCase given, int items, int runs = 1) const {
    const LoadedWord2vec loaded(gpu, given);
    Batch batch(Ordering::unordered);
    for (int item = 0; item < items; ++item) loaded.add_to(batch);
    const Plan plan = gpu.executor().prepare(batch);
    for (int run = 0; run < runs; ++run) plan.run();

    const Floats before = given.weights;
    given.recipe.streams = 1;
    for (int item = 0; item < items * runs; ++item) given.weights = given.trained();
    CHECK(largest_difference(loaded.weights.to_vector<float>(), given.weights) <
          0.01 * largest_difference(before, given.weights));
  }
};

TEST_CASE_FIXTURE(Interleaved, "racing word2vec items lose no update") {
  for (const Word2vecMode mode : word2vec_modes) {
    for (const int width : {20, 131}) {
      CAPTURE(mode);
      CAPTURE(width);
      check_nothing_is_lost(Word2vecCase({.mode = mode, .tokens = 5, .width = width, .window = 2, .rate = 1e-4}), 6);
    }
  }
}

TEST_CASE_FIXTURE(Interleaved, "a replay of racing word2vec items finds no row still held") {
  check_nothing_is_lost(Word2vecCase({.mode = Word2vecMode::cbow_tree, .tokens = 5, .rate = 1e-4}), 6, 6);
}

TEST_CASE_FIXTURE(Interleaved, "racing word2vec items of several streams lose no update") {
  Word2vecCase given({.tokens = 800, .rate = 1e-4, .streams = 3});
  for (std::size_t i = 0; i < given.tokens.size(); ++i) {
    if (i % 128 >= 3) given.tokens[i] = sentence_end;
  }
  check_nothing_is_lost(given, 2);
}

TEST_CASE_FIXTURE(Interleaved, "unordered word2vec items with tables of their own keep their bits") {
  for (const int streams : {1, 2}) {
    const Word2vecCase given({.tokens = 300, .sentence = 2, .streams = streams});
    const LoadedWord2vec first(gpu, given);
    const LoadedWord2vec second(gpu, given);
    Batch batch(Ordering::unordered);
    first.add_to(batch);
    second.add_to(batch);
    gpu.executor().run(batch);
    const Floats alone = LoadedWord2vec(gpu, given).train();
    CHECK(first.weights.to_vector<float>() == alone);
    CHECK(second.weights.to_vector<float>() == alone);
  }
}

TEST_CASE_FIXTURE(Interleaved, "a crowd of warps at the root of a tree adds only a share of its changes") {
  // With one node, and vectors of 1 that stay so at this rate, each token would move the root by half the rate.
  constexpr double rate = 1e-6;
  constexpr int items = 128;
  const DataBuffer tokens = gpu.upload(std::vector<std::int32_t>{0, 1, 0, 1, 0, 1, 0, 1});
  const DataBuffer paths = gpu.upload(std::vector<std::int32_t>{0, 0});
  const DataBuffer input = gpu.upload(Floats{1, 1});
  const DataBuffer root = gpu.zeros(DataType::f32, 1);
  Batch batch(Ordering::unordered);
  for (int item = 0; item < items; ++item) {
    batch.add(Cbow{.tokens = tokens.vector(8),
                   .input = input.matrix(2, 1),
                   .output = root.matrix(1, 1),
                   .paths = paths.matrix(2, 1),
                   .rate = rate});
  }
  gpu.executor().run(batch);
  const double items_counted = root.to_vector<float>()[0] / (8 * rate / 2);
  CHECK(items_counted >= 16);
  CHECK(items_counted < 32);
}

}  // namespace
}  // namespace sheaf::test
