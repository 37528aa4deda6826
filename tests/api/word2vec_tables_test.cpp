// The tables that word2vec reads, and the draws that all backends share.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sheaf/error.hpp"
#include "sheaf/plugin/helpers/word2vec/rules.hpp"
#include "sheaf/word2vec.hpp"

namespace sheaf {
namespace {

using Counts = std::vector<std::int64_t>;

/// Within five standard deviations.
bool about_right(int hits, int tries, double chance) {
  return std::abs(hits - tries * chance) <= 5 * std::sqrt(tries * chance * (1 - chance));
}

TEST_CASE("the generator gives SplitMix64's numbers") {
  constexpr plugin::RandomSequence from_zero(0);
  CHECK(from_zero[0] == 0xE220A8397B1DCDAFU);
  CHECK(from_zero[1] == 0x6E789E6AA1B965F4U);
  CHECK(from_zero[2] == 0x06C45D188009454FU);
  CHECK(plugin::unit_float(0) == 0);
  CHECK(plugin::unit_float(~0U) < 1);
}

TEST_CASE("a token's reach is even, whether or not subsampling keeps it") {
  constexpr int tries = 20'000;
  const auto random = plugin::RandomSequence::of_seed(0);
  int hits[2][6] = {};
  for (int i = 0; i < tries; ++i) {
    const plugin::word2vec::TokenDraws draws(random[i]);
    ++hits[draws.kept(0.2F) ? 1 : 0][draws.reach(5)];
  }
  for (int reach = 1; reach <= 5; ++reach) {
    CHECK(about_right(hits[0][reach], tries, 0.8 / 5));
    CHECK(about_right(hits[1][reach], tries, 0.2 / 5));
  }
}

TEST_CASE("a noise table draws each word in proportion to a power of its count") {
  constexpr int tries = 30'000;
  const Counts counts{1, 500, 20, 20, 3000, 7, 90};
  for (const double exponent : {0.75, 0.0, 1.0, -0.5}) {
    const std::vector<std::uint64_t> table = noise_table(counts, exponent);
    int hits[7] = {};
    for (int i = 0; i < tries; ++i) {
      const plugin::word2vec::TokenDraws draws(plugin::RandomSequence::of_seed(1)[i / 5]);
      ++hits[plugin::draw_from_alias_table(draws.for_negative(i % 5), table.data(), 1, 7)];
    }
    double total = 0;
    for (const std::int64_t count : counts) total += std::pow(count, exponent);
    for (int word = 0; word < 7; ++word)
      CHECK(about_right(hits[word], tries, std::pow(counts[word], exponent) / total));
  }
  const std::vector<std::uint64_t> steep = noise_table(counts, 1e6);
  for (int i = 0; i < 100; ++i)
    CHECK(plugin::draw_from_alias_table(plugin::RandomSequence(0)[i], steep.data(), 1, 7) == 4);
}

TEST_CASE("an alias survives being stored as a fraction, in a table of any length") {
  for (const std::uint32_t length : {1U, 3U, 46'618U, (1U << 30U) - 1, (1U << 31U) - 1}) {
    for (const std::uint32_t alias : {0U, length / 3, length - 1}) {
      CHECK(plugin::scaled_below(plugin::high_half(plugin::alias_entry(0.5, alias, length)), length) == alias);
    }
  }
}

TEST_CASE("keep_chances follows word2vec's formula") {
  const std::vector<float> chances = keep_chances(Counts{900, 99, 1}, 0.009);
  CHECK(chances[0] == doctest::Approx(0.11));
  CHECK(chances[1] == doctest::Approx(std::sqrt(1.0 / 11) + 1.0 / 11));
  CHECK(chances[2] == 1);
  CHECK(keep_chances(Counts{900, 1}, 0) == std::vector<float>{1, 1});
}

TEST_CASE("huffman_paths gives the shortest code, in which each branch leads to one place") {
  const Counts counts{13, 45, 5, 12, 16, 9};
  const WordPaths paths = huffman_paths(counts);
  REQUIRE(paths.depth == 4);
  Counts lengths;
  std::set<std::pair<std::int32_t, std::int64_t>> links;  // from an entry to the next node, or to ~word
  for (std::int64_t word = 0; word < 6; ++word) {
    const std::int32_t* path = &paths.entries[word * 4];
    const std::int64_t length = lengths.emplace_back(std::find(path, path + 4, -1) - path);
    CHECK(path[0] / 2 == 0);
    for (int i = 0; i < length; ++i) links.emplace(path[i], i + 1 < length ? path[i + 1] / 2 : ~word);
  }
  CHECK(lengths == Counts{3, 1, 4, 3, 3, 4});
  CHECK(links.size() == 10);
  std::int32_t entry = 0;
  for (const auto& link : links) CHECK(link.first == entry++);

  CHECK(huffman_paths(Counts{7}).depth == 0);
  CHECK(huffman_paths(Counts(1024, 3)).depth == 10);
}

TEST_CASE("the word2vec tables refuse bad counts and settings") {
  for (const Counts& counts : {Counts{}, Counts{3, 0}, Counts{-1}, Counts{INT64_MAX, 1}}) {
    CHECK_THROWS_AS((void)noise_table(counts), Error);
    CHECK_THROWS_AS((void)keep_chances(counts), Error);
    CHECK_THROWS_AS((void)huffman_paths(counts), Error);
  }
  CHECK_THROWS_AS((void)noise_table(Counts{1}, std::nan("")), Error);
  CHECK_THROWS_AS((void)keep_chances(Counts{1}, -1), Error);
}

}  // namespace
}  // namespace sheaf
