#include "support/overlap.hpp"

#include <doctest/doctest.h>

#include <set>

#include "raw_operands.hpp"

namespace sheaf::test {
namespace {

using detail::overlaps_itself;

constexpr std::int64_t power_of_two(unsigned exponent) { return std::int64_t{1} << exponent; }
constexpr std::uint64_t base = 4096;

bool share(const sheaf_operand& first, const sheaf_operand& second) {
  const bool shared = detail::share_memory(first, second);
  REQUIRE(detail::share_memory(second, first) == shared);
  return shared;
}

TEST_CASE("self overlap matches a count of bytes") {
  Random random(1);
  for (int round = 0; round < 20'000; ++round) {
    CAPTURE(round);
    const sheaf_operand operand = random.operand(8, 9, 14);
    const std::size_t size = operand.rows * operand.cols * size_of(static_cast<DataType>(operand.type));
    REQUIRE(overlaps_itself(operand) == (bytes_of(operand).count() != size));
  }
}

TEST_CASE("a pair's overlap matches their bitmaps, for any types and alignment") {
  Random random(2);
  int interleaved = 0;
  for (int round = 0; round < 100'000; ++round) {
    CAPTURE(round);
    const std::int64_t widest = round % 2 == 0 ? 8 : 60;
    const sheaf_operand first = random.operand(random.between(1, 4 * widest), 7, widest);
    const sheaf_operand second = random.operand(random.between(1, 4 * widest), 7, widest);
    const bool shared = (bytes_of(first) & bytes_of(second)).any();
    REQUIRE(share(first, second) == shared);
    if (!shared && detail::bounds_of(first).meets(detail::bounds_of(second))) ++interleaved;
  }
  CHECK(interleaved > 10'000);
}

TEST_CASE("a pair with huge strides matches their sets of bytes") {
  Random random(3);
  const auto any_byte = [&](const sheaf_operand& operand) {
    return operand.address + (random.between(0, operand.rows - 1) * operand.row_stride +
                              random.between(0, operand.cols - 1) * operand.col_stride) *
                                 size_of(static_cast<DataType>(operand.type));
  };
  int hits = 0;
  for (int round = 0; round < 4000; ++round) {
    CAPTURE(round);
    const sheaf_operand first = random.operand(std::uint64_t{1} << 63U, 5, power_of_two(56));
    sheaf_operand second = random.operand(std::uint64_t{1} << 63U, 5, power_of_two(56));
    if (first.address == 0 || second.address == 0) continue;
    second.address += any_byte(first) - any_byte(second) + random.between(-9, 9);
    std::set<std::uint64_t> bytes;
    for_each_byte(first, [&](std::uint64_t address) { bytes.insert(address); });
    bool shared = false;
    for_each_byte(second, [&](std::uint64_t address) { shared |= bytes.contains(address); });
    REQUIRE(share(first, second) == shared);
    hits += shared ? 1 : 0;
  }
  CHECK(hits > 1000);
  CHECK(hits < 3000);
}

TEST_CASE("views of a matrix of 2^62 bytes") {
  constexpr std::int64_t rows = power_of_two(29);
  constexpr std::int64_t pitch = power_of_two(30);
  constexpr std::int64_t half = pitch / 2;
  const auto at = [](std::int64_t row, std::int64_t col) { return base + 8 * (row * pitch + col); };
  const sheaf_operand left = matrix(at(0, 0), rows, half, pitch, 1);

  CHECK_FALSE(share(left, matrix(at(0, half), rows, half, pitch, 1)));
  CHECK_FALSE(share(left, matrix(at(0, half), half, rows, 1, pitch)));
  CHECK_FALSE(share(left, matrix(at(rows - 1, pitch - 1), rows, half, -pitch, -1)));
  CHECK(share(left, matrix(at(rows - 1, half - 1), 1, half, pitch, 1)));
  CHECK(share(left, matrix(at(0, half) - 1, rows, half, pitch, 1)));

  const sheaf_operand column = vector(at(0, 7), rows, pitch);
  CHECK(share(column, vector(at(rows - 1, 0), 8)));
  CHECK_FALSE(share(column, vector(at(5, 8), pitch - 1)));

  const sheaf_operand diagonal = vector(at(0, 0), rows, pitch + 1);
  CHECK(share(diagonal, vector(at(0, rows - 2), rows - 1, pitch - 1)));
  CHECK_FALSE(share(diagonal, vector(at(0, rows - 1), rows, pitch - 1)));

  // Every second row and column beside every third: four strides, none a multiple of another's whole side.
  const sheaf_operand seconds = matrix(at(0, 0), rows / 2, half / 2, 2 * pitch, 2);
  CHECK_FALSE(share(seconds, matrix(at(0, half), rows / 3, half / 3, 3 * pitch, 3)));
  CHECK(share(seconds, matrix(at(1, half - 2), rows / 3, half / 3, 3 * pitch, 3)));
}

TEST_CASE("interleaved vectors of 2^62 bytes") {
  constexpr std::int64_t length = power_of_two(58);
  CHECK_FALSE(share(vector(base, length, 2), vector(base + 8, length, 2)));
  CHECK_FALSE(share(vector(base, length, 2), vector(base + 12, length, 4, SHEAF_F32)));
  CHECK(share(vector(base, length, 2), vector(base + 13, length, 4, SHEAF_F32)));
  CHECK_FALSE(share(vector(base, length / 2, 4), vector(base + 8, length / 4, 6)));
  CHECK(share(vector(base, length / 2, 4), vector(base + 16, length / 4, 6)));
}

TEST_CASE("a broadcast operand is one element, however long") {
  const sheaf_operand broadcast = matrix(base + 8, power_of_two(62), power_of_two(62), 0, 0);
  CHECK(overlaps_itself(broadcast));
  CHECK(share(broadcast, vector(base, 2)));
  CHECK_FALSE(share(broadcast, vector(base, 2, 2)));
}

TEST_CASE("self overlap at the least common multiple of huge strides") {
  constexpr std::int64_t step = power_of_two(30) - 1;
  CHECK(overlaps_itself(matrix(base, step + 2, step + 1, step, step + 1, SHEAF_U8)));
  CHECK_FALSE(overlaps_itself(matrix(base, step + 1, step + 1, step, step + 1, SHEAF_U8)));
  CHECK_FALSE(overlaps_itself(matrix(base, step + 2, step, step, step + 1, SHEAF_U8)));
  CHECK_FALSE(overlaps_itself(matrix(base, 3, 3, power_of_two(59), power_of_two(59) + 1, SHEAF_U8)));
}

}  // namespace
}  // namespace sheaf::test
