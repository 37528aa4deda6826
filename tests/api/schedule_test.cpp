// Random batches: the schedule must order each pair of items whose bytes conflict.
#include <doctest/doctest.h>

#include <algorithm>
#include <tuple>

#include "raw_batch.hpp"

namespace sheaf::test {
namespace {

class CheckedBatch {
 public:
  void add(const Operands& reads, const Operands& writes, const Operands& coefficients = {}) {
    batch_.add(reads, writes, coefficients);
    written_.push_back(bytes_in(writes));
    touched_.push_back(written_.back() | bytes_in(reads) | bytes_in(coefficients));
  }

  /// Returns the number of chains.
  [[nodiscard]] std::uint32_t check(bool one_at_a_time) const {
    const detail::Schedule schedule = batch_.schedule(one_at_a_time);
    const Levels levels = levels_of(schedule);
    const std::vector<Place> places = places_in(levels, batch_.size());
    for (std::size_t later = 0; later < places.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (!places[earlier].precedes(places[later]) && conflict(earlier, later)) {
          FAIL("item ", later, " may run before item ", earlier);
        }
      }
    }
    return schedule.view().chain_count;
  }

 private:
  static Bytes bytes_in(const Operands& operands) {
    Bytes bytes;
    for (const sheaf_operand& operand : operands) bytes |= bytes_of(operand);
    return bytes;
  }

  [[nodiscard]] bool conflict(std::size_t a, std::size_t b) const {
    return (written_[a] & touched_[b]).any() || (touched_[a] & written_[b]).any();
  }

  RawBatch batch_;
  std::vector<Bytes> written_;
  std::vector<Bytes> touched_;
};

/// Checks batches of up to `most_items`, whose operands come from `draw(random)`.
template <class Draw>
void check_random_batches(int rounds, std::int64_t most_items, Draw draw) {
  int parallel = 0;
  for (int round = 0; round < rounds; ++round) {
    CAPTURE(round);
    Random random(round);
    const auto some = [&](std::int64_t count) {
      Operands operands(count);
      for (sheaf_operand& operand : operands) operand = in_buffer(random.between(0, 1), draw(random));
      return operands;
    };
    CheckedBatch batch;
    for (std::int64_t left = random.between(2, most_items); left > 0; --left) {
      const Operands reads = some(random.between(0, 2));
      const Operands writes = some(random.one_in(5) ? random.between(0, 3) : 1);
      batch.add(reads, writes, random.one_in(4) ? Operands{vector(random.between(1, 4000), 1)} : Operands{});
    }
    std::ignore = batch.check(true);
    if (batch.check(false) > 1) ++parallel;
  }
  CHECK(parallel > rounds / 2);
}

TEST_CASE("operands of any type, stride and alignment are ordered") {
  check_random_batches(400, 60, [](Random& random) { return random.operand(random.between(1, 6000), 4, 6); });
}

TEST_CASE("long operands over many short ones are ordered") {
  check_random_batches(60, 500, [](Random& random) {
    const std::int64_t length = random.between(1, random.one_in(30) ? 4000 : 6);
    return vector(random.between(1, 4000), length, 1, SHEAF_U8);
  });
}

TEST_CASE("tiles of one matrix, among other views of it, are ordered") {
  constexpr std::int64_t pitch = 24;
  check_random_batches(1500, 40, [](Random& random) {
    const std::int64_t row = 4 * random.between(0, 5) + (random.one_in(12) ? random.between(1, 3) : 0);
    const std::int64_t col = random.between(0, pitch - 1);
    const std::uint64_t address = 64 + 4 * (row * pitch + col);
    if (random.one_in(12)) return random.operand(address + random.between(0, 3), 3, 2 * pitch);
    const std::int64_t rows = random.between(1, random.one_in(12) ? 9 : 4);
    const std::int64_t cols = random.between(1, 4);
    if (random.one_in(3)) return placed_at(matrix(address + 4096, cols, rows, -1, -pitch, SHEAF_F32), address);
    return matrix(address, rows, cols, pitch, 1, SHEAF_F32);
  });
}

TEST_CASE("matrices of several pitches, in and across each other, are ordered") {
  check_random_batches(1000, 50, [](Random& random) {
    const std::uint64_t address = random.between(1, 3000);
    if (random.one_in(6)) return vector(address, random.between(1, random.one_in(4) ? 3000 : 60), 1, SHEAF_U8);
    const std::int64_t pitch = (7 + address / 500) * (random.one_in(6) ? 2 : 1);
    return matrix(address, random.between(1, 12), random.between(1, 4), pitch, random.between(1, 2), SHEAF_U8);
  });
}

TEST_CASE("sums into blocks that almost lie apart are ordered") {
  int parallel = 0;
  for (int round = 0; round < 3000; ++round) {
    CAPTURE(round);
    Random random(round);
    const auto slip = [&] { return random.one_in(30) ? random.between(-2, 2) : 0; };
    CheckedBatch batch;
    for (int item = 0; item < 8; ++item) {
      const std::int64_t address = 100 + 4 * random.between(0, 5) + slip();
      const sheaf_operand output = in_buffer(random.between(0, 1), vector(address, 4 + slip(), 1, SHEAF_U8));
      const std::int64_t input = random.one_in(30) ? random.between(96, 124) : 200;
      batch.add({in_buffer(2, vector(input, 4, 1, SHEAF_U8))}, {output});
    }
    if (batch.check(false) > 1) ++parallel;
  }
  CHECK(parallel > 2500);
}

TEST_CASE("batches that almost ascend are ordered by the one-pass schedule") {
  int parallel = 0;
  for (int round = 0; round < 20'000; ++round) {
    CAPTURE(round);
    Random random(round);
    std::int64_t next[] = {100, random.between(60, 300)};  // The two buffers may share memory.
    const auto draw = [&] {
      const std::int64_t buffer = random.between(0, 1);
      const std::int64_t length = random.between(1, 4);
      const std::int64_t address = next[buffer] + (random.one_in(8) ? random.between(-12, 12) : 0);
      next[buffer] += length;
      return in_buffer(buffer, vector(address, length, 1, SHEAF_U8));
    };
    CheckedBatch batch;
    sheaf_operand output = draw();
    for (int item = 0; item < 6; ++item) {
      const sheaf_operand input = draw();
      if (!random.one_in(3)) output = draw();
      batch.add({input}, random.one_in(6) ? Operands{output, draw()} : Operands{output});
    }
    if (batch.check(true) > 1) ++parallel;
  }
  CHECK(parallel > 4000);
}

}  // namespace
}  // namespace sheaf::test
