// How many launches and blocks a batch takes.
#include "measured.hpp"
#include "model/cases.hpp"

namespace sheaf::test {
namespace {

TEST_CASE_FIXTURE(Measured, "independent items of all ops and sizes take one launch, if they do not fill the card") {
  reopen({.multiprocessors = 1000});
  for (const DataType type : real_types) {
    Random random(1);
    Cases cases(type, random);
    for (const std::int64_t side : {1, 3, 9, 20, 32, 50, 150}) {
      cases.gemm(side, side + 1, side, side % 8);
      cases.other_ops(side, side, {.column_major = true}, {});
    }
    cases.gemm(5, 6, 3000, 0);
    cases.other_ops(20'000, 1, {}, {});
    CHECK(cost_of_run(cases.program()).launches == 1);
  }
}

TEST_CASE_FIXTURE(Emulated, "both real types and a cast share a launch") {
  const DataBuffer narrow = gpu.upload(ramp(4));
  const DataBuffer wide = gpu.upload(Doubles{1, 2, 3, 4});
  const DataBuffer results = gpu.zeros(DataType::f32, 4);
  const DataBuffer wide_results = gpu.zeros(DataType::f64, 8);
  const Batch batch = batch_of(Gemm{narrow.matrix(2, 2), narrow.matrix(2, 2), results.matrix(2, 2)},
                               Gemm{wide.matrix(2, 2), wide.matrix(2, 2), wide_results.matrix(2, 2)},
                               Copy{narrow.vector(4), wide_results.vector(4, 4)});
  CHECK(cost_of([&] { gpu.executor().run(batch); }).launches == 1);
  CHECK(results.to_vector<float>() == Floats{2, 3, 6, 11});
  CHECK(wide_results.to_vector<double>() == Doubles{7, 10, 15, 22, 0, 1, 2, 3});
}

TEST_CASE_FIXTURE(Emulated, "chains are cut around a family that runs apart, and all of them share its launch") {
  constexpr int count = 50;
  const Matrices a = gpu.matrices(DataType::f64, {.rows = 3, .cols = 3, .count = count});
  const Matrices s = gpu.matrices(DataType::f64, {.rows = 3, .count = count});
  const Batch batch = batch_of(each::Fill{a, 2}, each::Svd{a, s}, each::Scale{s, 10});
  CHECK(cost_of([&] { gpu.executor().run(batch); }).launches == 3);
  const Doubles values = s.buffer().to_vector<double>();
  for (int i = 0; i < count; ++i) CHECK(values[3 * i] == doctest::Approx(60));
}

/// In each level, `width` items each copy the halves of two outputs of the level before, so no two form a chain.
Program lattice(int levels, std::int64_t width) {
  Script script;
  std::int64_t before = script.matrix(2 * width + 1).offset;
  for (int level = 0; level < levels; ++level) {
    const std::int64_t after = script.matrix(2 * width + 1).offset;
    for (std::int64_t i = 0; i < width; ++i) {
      const std::int64_t from = 2 * i + (i + 1 < width ? 1 : -1);
      script.copy({0, 2, 1, before + from, 1}, {0, 2, 1, after + 2 * i, 1});
    }
    before = after;
  }
  return script.program();
}

TEST_CASE_FIXTURE(Measured, "each wide level takes one launch") {
  CHECK(cost_of_run(lattice(1, 600)).launches == 1);
  CHECK(cost_of_run(lattice(4, 600)).launches == 4);
}

TEST_CASE_FIXTURE(Measured, "narrow levels in a row share a launch" * doctest::test_suite("threads")) {
  for (const std::int64_t width : {3, 40}) {
    const emulation::Counters cost = cost_of_run(lattice(400 / width, width));
    CHECK(cost.launches == 1);
    CHECK(cost.blocks == 1);
  }
}

TEST_CASE_FIXTURE(Measured, "a long chain of tiny items of several ops takes one launch") {
  Script script;
  const View x = script.matrix(2, 2);
  const View y = script.matrix(2, 2);
  for (int i = 0; i < 500; ++i) {
    script.gemm(x, 1);
    script.copy(x, y);
    script.scale(y, {-1});
    script.copy(y, x);
  }
  CHECK(cost_of_run(script.program()).launches == 1);
}

TEST_CASE_FIXTURE(Measured, "a tiny item takes a warp or less, a medium one a block, and a large one many") {
  const auto blocks_for = [&](int items, std::int64_t side) {
    Script script;
    for (int i = 0; i < items; ++i) script.gemm(script.matrix(side, side), side);
    return cost_of_run(script.program()).blocks;
  };
  CHECK(blocks_for(64, 4) == 2);
  CHECK(blocks_for(64, 16) == 4);
  CHECK(blocks_for(16, 32) == 4);
  CHECK(blocks_for(3, 60) == 3);
  CHECK(blocks_for(1, 192) == 9);
}

TEST_CASE_FIXTURE(Measured, "a long sum is shared among blocks, and still takes one launch") {
  Script dot;
  dot.dot(dot.matrix(40'000), dot.matrix(1));
  Script gemm;
  gemm.gemm(gemm.matrix(40, 40), 2048);
  for (const Program& program : {dot.program(), gemm.program()}) {
    const emulation::Counters cost = cost_of_run(program);
    CHECK(cost.launches == 1);
    CHECK(cost.blocks >= 4);
  }
}

TEST_CASE_FIXTURE(Measured, "items of unlike sizes are sorted, so that each warp is full") {
  Script script;
  for (int i = 0; i < 256; ++i) {
    script.gemm(script.matrix(2, 2), 2);
    script.scale(script.matrix(128), {2});
  }
  CHECK(cost_of_run(script.program()).blocks == 256 / 32 + 256 / 8);
}

TEST_CASE_FIXTURE(Measured, "a chain that adds into one large block takes one launch, with an owner for each part") {
  Script gemms;
  const View c = gemms.matrix(128, 128);
  for (int i = 0; i < 12; ++i) gemms.gemm(c, 1 + i);
  Script axpys;
  const View y = axpys.matrix(8192);
  for (int i = 0; i < 12; ++i) axpys.axpy(axpys.matrix(8192), y);
  for (const Program& program : {gemms.program(), axpys.program()}) {
    const emulation::Counters cost = cost_of_run(program);
    CHECK(cost.launches == 1);
    CHECK(cost.blocks == 4);
  }
}

/// Chains of a tiny item, a scale of `length` elements by its result, a dot of those, and another tiny item.
Program chains_round_a_scale(int chains, std::int64_t length) {
  Script script;
  for (int i = 0; i < chains; ++i) {
    const View factor = script.matrix(1);
    const View x = script.matrix(length);
    script.scale(factor, {2});
    script.scale(x, {.element = factor});
    script.dot(x, factor);
    script.scale(factor, {-1});
  }
  return script.program();
}

TEST_CASE_FIXTURE(Measured, "a chain is cut only for an item that gains more than a launch costs") {
  CHECK(cost_of_run(chains_round_a_scale(1, 5000)).launches == 1);

  const emulation::Counters cut = cost_of_run(chains_round_a_scale(1, 40'000));
  CHECK(cut.launches == 4);
  CHECK(cut.blocks >= 40);

  reopen({.multiprocessors = 1});  // which these chains fill without a cut
  const emulation::Counters whole = cost_of_run(chains_round_a_scale(5, 20'000));
  CHECK(whole.launches == 1);
  CHECK(whole.blocks == 5);
}

TEST_CASE_FIXTURE(Emulated, "a grid that is smaller than the work takes turns at it") {
  reopen({.multiprocessors = 1});
  constexpr std::int64_t items = 40'000;
  const DataBuffer x = gpu.upload(ramp(items));
  Batch batch;
  for (std::int64_t i = 0; i < items; ++i) batch.add(Scale{x.element(i), -1});
  const emulation::Counters cost = cost_of([&] { gpu.executor().run(batch); });
  CHECK(cost.launches == 1);
  CHECK(cost.blocks == 1024);  // of 1250
  Floats expected = ramp(items);
  for (float& value : expected) value = -value;
  CHECK((x.to_vector<float>() == expected));
}

TEST_CASE_FIXTURE(Emulated, "items with no elements take no launch and no memory") {
  const DataBuffer x = gpu.upload(ramp(2));
  const Batch batch = batch_of(Fill{x.vector(0)}, Gemm{x.matrix(0, 1), x.matrix(1, 2), x.matrix(0, 2)});
  const emulation::Counters cost = cost_of([&] { gpu.executor().run(batch); });
  CHECK(cost.launches == 0);
  CHECK(cost.pooled_allocations == 0);
}

}  // namespace
}  // namespace sheaf::test
