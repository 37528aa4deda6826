// Common batches get the parallelism that they hold.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "raw_batch.hpp"

namespace sheaf::test {
namespace {

// Three regions, of which C is the middle one.
constexpr std::uint64_t a = std::uint64_t{1} << 40U;
constexpr std::uint64_t c = 2 * a;
constexpr std::uint64_t b = 3 * a;

/// Dense 4 x 4 blocks, one after another.
sheaf_operand block(std::uint64_t region, std::int64_t index) { return matrix(region + 128 * index, 4, 4, 4, 1); }

/// The 4 x 4 tiles of a matrix with a padded pitch.
constexpr std::int64_t tiles = 6;
constexpr std::int64_t pitch = 4 * tiles + 3;
sheaf_operand tile(std::uint64_t region, std::int64_t row, std::int64_t col) {
  return matrix(region + 32 * (row * pitch + col), 4, 4, pitch, 1);
}

using Widths = std::vector<std::size_t>;

/// The number of chains in each level.
Widths widths_of(const RawBatch& batch) {
  Widths widths;
  for (const Level& level : levels_of(batch.schedule())) widths.push_back(level.size());
  return widths;
}

void check_independent_in_one_pass(const RawBatch& batch) {
  const detail::Schedule schedule = batch.schedule(true);
  CHECK(schedule.order.empty());
  CHECK(schedule.chain_starts.empty());
  CHECK(schedule.level_starts == Chain{0, batch.size()});
}

TEST_CASE("an empty batch has no levels") {
  CHECK(levels_of(RawBatch().schedule()).empty());
  CHECK(levels_of(detail::schedule_unordered(0)).empty());
}

TEST_CASE("an unordered batch is one level of single items") {
  CHECK(levels_of(detail::schedule_unordered(3)) == Levels{{{0}, {1}, {2}}});
}

TEST_CASE("ascending outputs take one pass") {
  RawBatch batch;
  for (std::int64_t i = 0; i < 100; ++i) batch.add({block(a, 99 - i), block(b, i % 7)}, {block(c, i)});
  check_independent_in_one_pass(batch);
}

TEST_CASE("inputs between the outputs take one pass") {
  for (std::int64_t place = 0; place < 3; ++place) {
    RawBatch batch;
    for (std::int64_t i = 0; i < 300; i += 3) {
      batch.add({block(c, i + (place + 1) % 3), block(c, i + (place + 2) % 3)}, {block(c, i + place)});
    }
    check_independent_in_one_pass(batch);
  }
}

TEST_CASE("outputs in several buffers take one pass") {
  RawBatch batch;
  for (std::int64_t i = 0; i < 100; ++i) batch.add({}, {in_buffer(i % 3, block(b - a * (i % 3), i))});
  check_independent_in_one_pass(batch);
}

TEST_CASE("interleaved chains follow their outputs' addresses, and consecutive ones the batch") {
  const auto levels_for = [](std::initializer_list<std::int64_t> outputs) {
    RawBatch batch;
    for (const std::int64_t output : outputs) batch.add({block(a, 0)}, {block(c, output)});
    return levels_of(batch.schedule());
  };
  CHECK(levels_for({5, 1, 3, 5, 1}) == Levels{{{1, 4}, {2}, {0, 3}}});
  CHECK(levels_for({5, 5, 1, 1, 3}) == Levels{{{0, 1}, {2, 3}, {4}}});
}

TEST_CASE("consecutive items with one output are a chain in one pass") {
  RawBatch batch;
  for (const std::int64_t output : {0, 1, 1, 1, 2, 3, 3}) batch.add({block(a, 0)}, {block(c, output)});
  CHECK(levels_of(batch.schedule(true)) == Levels{{{0}, {1, 2, 3}, {4}, {5, 6}}});
}

TEST_CASE("items that add into one block are a chain, wherever they stand") {
  RawBatch batch;
  for (const std::int64_t output : {2, 0, 2, 1, 0, 2}) batch.add({block(a, 0), block(b, 0)}, {block(c, output)});
  CHECK(levels_of(batch.schedule()) == Levels{{{1, 4}, {3}, {0, 2, 5}}});
  CHECK(levels_of(batch.schedule(true)) == Levels{{{0, 1, 2, 3, 4, 5}}});
}

TEST_CASE("independent items in any order need no arrays") {
  RawBatch batch;
  for (std::int64_t i = 100; i > 0; --i) batch.add({block(c, 2 * i + 1)}, {block(c, 2 * i)});
  const detail::Schedule schedule = batch.schedule();
  CHECK(schedule.order.empty());
  CHECK(schedule.chain_starts.empty());
  CHECK(schedule.level_starts == Chain{0, 100});
}

TEST_CASE("items that write nothing are independent") {
  RawBatch batch;
  batch.add({block(a, 0)}, {});
  batch.add({block(a, 0)}, {vector(a, 0)});
  check_independent_in_one_pass(batch);
}

TEST_CASE("a real in a buffer is read, and so is an operand past the 64th") {
  RawBatch batch;
  batch.add({}, {vector(a, 1)});
  batch.add({}, {block(c, 0)}, {vector(a, 1)});
  Operands many(70, block(b, 0));
  many.back() = block(c, 0);
  batch.add(many, {});
  CHECK(levels_of(batch.schedule()) == Levels{{{0, 1, 2}}});
}

TEST_CASE("a fill of all blocks, then sums into them, is two levels with a chain for each block") {
  for (const std::int64_t blocks : {2, 3, 40'000}) {
    RawBatch batch;
    batch.add({}, {vector(c, 16 * blocks)});
    for (std::int64_t i = 0; i < 3 * blocks; ++i) batch.add({block(a, i), block(b, i)}, {block(c, i * 7919 % blocks)});
    CHECK(widths_of(batch) == Widths{1, static_cast<std::size_t>(blocks)});
  }
}

TEST_CASE("sums of very different lengths stay whole, also after a wave that wrote their inputs") {
  constexpr std::int64_t blocks = 300;
  bool shared = true;
  SUBCASE("which several of them read") {}
  SUBCASE("which each has to itself") { shared = false; }
  Random random(1);
  const auto terms = [&] { return random.between(1, random.one_in(10) ? 200 : 4); };
  RawBatch batch;
  std::vector<std::int64_t> outputs;  // Those of the second wave are negative.
  const auto add_sum = [&](std::int64_t output) {
    for (std::int64_t left = terms(); left > 0; --left) {
      batch.add({block(a, left)}, {block(c, output)});
      outputs.push_back(output);
    }
  };
  std::int64_t inputs = 0;
  while (inputs < blocks) add_sum(inputs++);
  for (std::int64_t sum = 1; sum <= blocks; ++sum) {
    for (std::int64_t left = terms(); left > 0; --left) {
      if (!shared) add_sum(inputs++);
      const std::int64_t input = shared ? random.between(0, blocks - 1) : inputs - 1;
      batch.add({random.one_in(3) ? block(a, 0) : block(c, input)}, {block(c, -sum)});
      outputs.push_back(-sum);
    }
  }

  const Levels levels = levels_of(batch.schedule());
  CHECK(levels.size() == 2);
  const std::vector<Place> places = places_in(levels, batch.size());
  std::map<std::int64_t, Place> last_terms;
  for (std::size_t item = 0; item < places.size(); ++item) {
    if (const auto last = last_terms.find(outputs[item]); last != last_terms.end()) {
      REQUIRE(places[item].chain == last->second.chain);
      REQUIRE(places[item].position == last->second.position + 1);
    }
    last_terms[outputs[item]] = places[item];
  }
}

TEST_CASE("a factor and its solves are one chain") {
  RawBatch batch;
  for (std::int64_t i = 0; i < 2; ++i) batch.add({}, {block(a, i)});
  for (std::int64_t i = 0; i < 4; ++i) batch.add({block(a, i % 2)}, {block(b, i % 2)});
  CHECK(levels_of(batch.schedule()) == Levels{{{0, 2, 4}, {1, 3, 5}}});
}

TEST_CASE("a step of block Jacobi is a copy, a chain for each part, and two items side by side") {
  RawBatch batch;
  batch.add({}, {vector(c, 48)});
  for (const std::int64_t part : {0, 1, 0, 1, 2, 1, 2}) batch.add({block(b, part)}, {block(c, part)});
  for (const std::int64_t part : {0, 1, 2}) batch.add({block(a, part)}, {block(c, part)});
  batch.add({vector(c, 48)}, {vector(b, 48)});
  batch.add({vector(c, 48)}, {vector(2 * c, 1)});
  CHECK(levels_of(batch.schedule()) == Levels{{{0}}, {{1, 3, 8}, {2, 4, 6, 9}, {5, 7, 10}}, {{11}, {12}}});
}

TEST_CASE("an iteration of conjugate gradients takes few levels") {
  constexpr std::int64_t parts = 50;
  constexpr std::size_t iterations = 20;
  enum : std::int64_t { x, r, z, p, q };
  enum : std::int64_t { r_dot_z, previous, beta, curvature, alpha, residual };
  const auto whole = [](std::int64_t name) { return vector(c + 128 * parts * name, 16 * parts); };
  const auto part = [](std::int64_t name, std::int64_t i) { return block(c, parts * name + i % parts); };
  const auto scalar = [](std::int64_t name) { return vector(b + 8 * name, 1); };
  RawBatch batch;
  for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
    batch.add({whole(r)}, {whole(z)});
    for (std::int64_t i = 0; i < parts; ++i) batch.add({block(a, i)}, {part(z, i)});
    batch.add({whole(r), whole(z)}, {scalar(r_dot_z)});
    batch.add({scalar(r_dot_z), scalar(previous)}, {scalar(beta)});
    batch.add({scalar(r_dot_z)}, {scalar(previous)});
    batch.add({}, {whole(p)}, {scalar(beta)});
    batch.add({whole(z)}, {whole(p)});
    for (std::int64_t i = 0; i < 3 * parts; ++i) batch.add({block(a, i), part(p, i / 3 + i % 3)}, {part(q, i / 3)});
    batch.add({whole(p), whole(q)}, {scalar(curvature)});
    batch.add({scalar(r_dot_z), scalar(curvature)}, {scalar(alpha)});
    batch.add({whole(p)}, {whole(x)}, {scalar(alpha)});
    batch.add({}, {scalar(alpha)});
    batch.add({whole(q)}, {whole(r)}, {scalar(alpha)});
    batch.add({whole(r)}, {scalar(residual)});
  }
  const Widths widths = widths_of(batch);
  CHECK(widths.size() <= 5 * iterations);
  CHECK(std::ranges::count_if(widths, [](std::size_t width) { return width >= parts; }) == 2 * iterations);
}

TEST_CASE("long recurrences side by side take few levels") {
  constexpr std::int64_t lanes = 8;
  std::int64_t other_terms = 0;
  bool watched = false;
  SUBCASE("bare") {}
  SUBCASE("with each state watched") { watched = true; }
  SUBCASE("with each state a sum") { other_terms = 1; }
  SUBCASE("with each state a longer sum") { other_terms = 3; }
  RawBatch batch;
  for (std::int64_t i = lanes; i < 1000 * lanes; ++i) {
    for (std::int64_t term = 0; term < other_terms; ++term) batch.add({block(a, i)}, {block(c, i)});
    batch.add({block(c, i - lanes)}, {block(c, i)});
    if (watched) batch.add({block(c, i)}, {block(b, i)});
  }
  CHECK(widths_of(batch).size() <= 8);
}

TEST_CASE("blocks at both ends of the address space keep their chains") {
  constexpr std::int64_t blocks = 20'000;
  RawBatch batch;
  for (std::int64_t i = 0; i < 2 * blocks; ++i) {
    batch.add({}, {block(1, 2 * (i * 7919 % blocks))});
    batch.add({}, {block(~std::uint64_t{0} - 128, -(i * 7919 % blocks))});
  }
  CHECK(widths_of(batch) == Widths{2 * blocks});
}

TEST_CASE("a run of tiny dependent items is one chain") {
  RawBatch batch;
  SUBCASE("each reads all that the last wrote") {
    for (std::int64_t i = 0; i < 1000; ++i) batch.add({block(c, i)}, {block(c, i + 1)});
  }
  SUBCASE("each reads one element of it") {
    for (std::int64_t i = 0; i < 1000; ++i) batch.add({vector(c + 128 * i, 1)}, {block(c, i + 1)});
  }
  const detail::Schedule schedule = batch.schedule();
  CHECK(schedule.order.empty());
  CHECK(schedule.chain_starts == Chain{0, 1000});
  CHECK(schedule.level_starts == Chain{0, 1});
}

TEST_CASE("many long readers of many short outputs are one level") {
  constexpr std::int64_t count = 100'000;  // A scheduler that walks each range takes 10^10 steps.
  RawBatch batch;
  for (std::int64_t i = 0; i < count; ++i) batch.add({}, {vector(c + 8 * i, 1)});
  for (std::int64_t i = 0; i < count; ++i) batch.add({vector(c + 8 * (i % 100), count - 99)}, {vector(b + 8 * i, 1)});
  CHECK(widths_of(batch) == Widths{count, count});
}

TEST_CASE("a tiled gemm has a chain for each tile") {
  RawBatch batch;
  Widths expected{tiles * tiles};
  SUBCASE("alone") {}
  SUBCASE("after a fill") {
    batch.add({}, {matrix(c, 4 * tiles, 4 * tiles, pitch, 1)});
    expected = {1, tiles * tiles};
  }
  for (std::int64_t k = 0; k < tiles; ++k) {
    for (std::int64_t i = 0; i < tiles * tiles; ++i) {
      batch.add({tile(a, i % tiles, k), tile(b, k, i / tiles)}, {tile(c, i % tiles, i / tiles)});
    }
  }
  CHECK(widths_of(batch) == expected);
}

TEST_CASE("an update of the inner tiles, from the tiles around them, is one level") {
  constexpr std::int64_t last = tiles - 1;
  RawBatch batch;
  for (std::int64_t row = 1; row < last; ++row) {
    for (std::int64_t col = 1; col < last; ++col) {
      batch.add({tile(c, row, 0), tile(c, row, last), tile(c, 0, col), tile(c, last, col)}, {tile(c, row, col)});
    }
  }
  CHECK(widths_of(batch) == Widths{(last - 1) * (last - 1)});
}

TEST_CASE("the columns of a matrix are independent") {
  RawBatch batch;
  for (std::int64_t col = 0; col < pitch; ++col) batch.add({}, {vector(c + 8 * col, 1000, pitch)});
  CHECK(widths_of(batch) == Widths{pitch});
}

TEST_CASE("the quarters of a matrix of 2^59 bytes are independent") {
  constexpr std::int64_t half = std::int64_t{1} << 27U;
  RawBatch batch;
  for (std::int64_t i = 0; i < 4; ++i) {
    batch.add({}, {matrix(c + 8 * (i / 2 * half * 2 * half + i % 2 * half), half, half, 2 * half, 1)});
  }
  batch.add({}, {vector(c, 2 * half, 2 * half)});
  batch.add({}, {vector(c + 8, 2 * half, 2 * half)});
  batch.add({}, {vector(c + 8 * half, 2 * half, 2 * half)});
  CHECK(widths_of(batch) == Widths{4, 3});
}

TEST_CASE("columns at the top of the address space, where a grid has no room, are still ordered") {
  constexpr std::uint64_t top = ~std::uint64_t{0} - 8 * 100 * pitch;
  RawBatch batch;
  for (const std::int64_t col : {0, 1, 0}) batch.add({}, {vector(top + 8 * col, 100, pitch)});
  const Levels levels = levels_of(batch.schedule());
  const std::vector<Place> places = places_in(levels, batch.size());
  CHECK(places[0].precedes(places[2]));
}

TEST_CASE("a few written columns do not tie the rows together") {
  RawBatch batch;
  for (std::int64_t col = 0; col < 2; ++col) batch.add({}, {vector(c + 8 * col, 100, pitch)});
  for (std::int64_t row = 0; row < 100; ++row) batch.add({}, {vector(c + 8 * row * pitch, pitch)});
  CHECK(widths_of(batch) == Widths{2, 100});
}

}  // namespace
}  // namespace sheaf::test
