#include <doctest/doctest.h>

#include <limits>
#include <string>

#include "blocksparse/products.hpp"
#include "blocksparse/room.hpp"
#include "error_of.hpp"

namespace {

using doctest::Contains;
using sparse::BlockLayout;
using sparse::BlockPartition;
using Numbers = std::vector<std::int64_t>;

Numbers sizes_of(const BlockPartition& partition) {
  Numbers sizes;
  for (std::int64_t block = 0; block < partition.count(); ++block) sizes.push_back(partition.size(block));
  return sizes;
}

/// Of blocks that lie `spacing` apart, its first row and column are full, so its square is dense.
sparse::SparseMatrix arrow(std::int64_t blocks, std::int64_t spacing) {
  std::vector<sparse::Entry> entries;
  for (std::int64_t i = 0; i < blocks; ++i) entries.insert(entries.end(), {{0, i * spacing, 1}, {i * spacing, 0, 1}});
  return {blocks * spacing, entries};
}

doctest::String lack_of_room(const sparse::SparseMatrix& matrix, const Numbers& blocks, double memory) {
  return error_of([&] { blocksparse::require_room(matrix, {BlockPartition(matrix.size(), blocks), matrix}, memory); });
}

TEST_CASE("block sizes repeat in order, and the last is cut short") {
  CHECK(sizes_of({43, {13, 5, 5}}) == Numbers{13, 5, 5, 13, 5, 2});
  CHECK(sizes_of({46, {13, 5, 5}}) == Numbers{13, 5, 5, 13, 5, 5});
  CHECK(sizes_of({15, {13, 5, 5}}) == Numbers{13, 2});
  CHECK(sizes_of({7, {2, std::numeric_limits<std::int64_t>::max(), 3}}) == Numbers{2, 5});
  CHECK(sizes_of({0, {4}}).empty());
}

TEST_CASE("every index lies in its block, up to the largest size") {
  for (const std::int64_t size : {std::int64_t{100}, std::numeric_limits<std::int64_t>::max()}) {
    const BlockPartition partition(size, {13, 1, 5});
    for (std::int64_t index = size - 100; index < size; ++index) {
      const std::int64_t block = partition.block_of(index);
      CHECK(index >= partition.start(block));
      CHECK(index - partition.start(block) < partition.size(block));
    }
  }
}

TEST_CASE("bad block sizes are refused") {
  CHECK(error_of([] { return BlockPartition(10, {}); }) == Contains("no block sizes"));
  CHECK(error_of([] { return BlockPartition(10, {20, 0}); }) == Contains("size 0 must be at least 1"));
  CHECK(error_of([] { return BlockPartition(5000, {4097}); }) == Contains("4097 is too large; the limit is 4096"));
}

TEST_CASE("blocks are packed by rows, and their products are listed by their blocks' numbers") {
  const sparse::SparseMatrix matrix(3, {{0, 1, 1}, {1, 0, 2}, {1, 2, 3}, {2, 0, 4}});
  const BlockLayout layout(BlockPartition(3, {2}), matrix);
  CHECK(layout.pack(matrix) == std::vector<double>{0, 1, 2, 0, 0, 3, 4, 0});

  const blocksparse::Products products = blocksparse::list_products(layout);
  using Blocks = std::vector<std::uint32_t>;
  CHECK(products.a == Blocks{0, 0, 1, 2, 2});
  CHECK(products.b == Blocks{0, 1, 2, 0, 1});
  CHECK(products.c == Blocks{0, 1, 0, 2, 3});
  CHECK(products.output.heights() == std::vector{2, 2, 1, 1});
  CHECK(products.output.widths() == std::vector{2, 1, 2, 1});
  CHECK(products.flops == 16 + 8 + 8 + 8 + 4);
}

TEST_CASE("a square that is too large is refused, with blocks that do fit") {
  const auto check = [](const sparse::SparseMatrix& matrix, const Numbers& blocks, double memory, const char* cause,
                        std::int64_t remedy) {
    const doctest::String message = lack_of_room(matrix, blocks, memory);
    CHECK(message == Contains(cause));
    CHECK(message == Contains(("use --blocks " + std::to_string(remedy) + ",").c_str()));
    CHECK(lack_of_room(matrix, {remedy}, memory) == "nothing was thrown");
  };
  check(arrow(40'000, 1), {1}, 1e12, "1600039999 gemms, but a batch holds at most 1073741824", 128);
  check(arrow(2'000, 1), {1}, 1e9, "need 1.2 GB of memory or more, and there is 1.0 GB", 32);
  check(arrow(50, 500), {500}, 1e9, "need 10.4 GB of memory or more, and there is 1.0 GB", 1);
  // Scattered entries: the values take little of the memory, and yet larger blocks would need more.
  check(arrow(500, 5000), {4}, 1e8, "there is 0.1 GB", 1);
  CHECK(lack_of_room(arrow(2'000, 5000), {13, 5, 5}, 1e9) == Contains("other --blocks do not fit either"));
}

TEST_CASE("the memory that is needed never looks like the memory that there is") {
  CHECK(lack_of_room(arrow(50, 500), {500}, 10.39e9) == Contains("need 10.4 GB of memory or more, and there is 10.3"));
}

}  // namespace
