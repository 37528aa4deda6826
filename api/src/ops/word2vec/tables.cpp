// The tables that SkipGram and Cbow read, made from word counts.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "sheaf/plugin/helpers/random.hpp"
#include "sheaf/word2vec.hpp"
#include "support/fail.hpp"

namespace sheaf {
namespace {

using WordCounts = std::span<const std::int64_t>;

/// So that `2 * node + branch` fits an i32.
constexpr std::size_t max_counted_words = std::size_t{1} << 30U;

/// Returns the sum.
std::int64_t check_word_counts(const char* function, WordCounts counts) {
  if (counts.empty() || counts.size() > max_counted_words) {
    detail::fail(ErrorCode::invalid_argument, "{} was given {} words; it takes 1 to {}", function, counts.size(),
                 max_counted_words);
  }
  std::int64_t total = 0;
  for (std::size_t word = 0; word < counts.size(); ++word) {
    if (counts[word] < 1) {
      detail::fail(ErrorCode::invalid_argument, "{} was given the count {} for word {}; each must be at least 1",
                   function, counts[word], word);
    }
    if (__builtin_add_overflow(total, counts[word], &total)) {
      detail::fail(ErrorCode::out_of_range, "{} was given counts whose sum exceeds 64 bits", function);
    }
  }
  return total;
}

/// Each `count ^ exponent`, scaled so that their mean is 1.
std::vector<double> noise_shares(WordCounts counts, double exponent) {
  const auto [least, most] = std::ranges::minmax(counts);
  const auto heaviest = static_cast<double>(exponent < 0 ? least : most);  // no power of a ratio to it overflows
  std::vector<double> shares(counts.size());
  for (std::size_t word = 0; word < counts.size(); ++word) {
    shares[word] = std::pow(static_cast<double>(counts[word]) / heaviest, exponent);
  }
  const double scale = static_cast<double>(shares.size()) / std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share *= scale;
  return shares;
}

/// For each word and then each inner node, from the lightest to the root: `2 * node + branch` of its parent.
std::vector<std::int32_t> huffman_parents(WordCounts counts) {
  const std::size_t words = counts.size();
  std::vector<std::size_t> leaves(words);
  std::iota(leaves.begin(), leaves.end(), 0);
  std::ranges::stable_sort(leaves, {}, [&](std::size_t word) { return counts[word]; });

  // Inner nodes are made in order of weight, so the lightest tree heads one of two queues.
  std::vector<std::int64_t> weights(counts.begin(), counts.end());
  std::size_t next_leaf = 0;
  std::size_t next_inner = words;
  const auto take_lightest = [&] {
    const bool leaf =
        next_leaf < words && (next_inner == weights.size() || weights[leaves[next_leaf]] <= weights[next_inner]);
    return leaf ? leaves[next_leaf++] : next_inner++;
  };
  std::vector<std::int32_t> parents(2 * words - 1, -1);
  for (auto node = static_cast<std::int32_t>(words) - 2; node >= 0; --node) {
    const std::size_t lighter = take_lightest();
    const std::size_t heavier = take_lightest();
    parents[lighter] = 2 * node;
    parents[heavier] = 2 * node + 1;
    weights.push_back(weights[lighter] + weights[heavier]);
  }
  return parents;
}

}  // namespace

std::vector<std::uint64_t> noise_table(WordCounts counts, double exponent) {
  check_word_counts("noise_table", counts);
  if (!std::isfinite(exponent)) {
    detail::fail(ErrorCode::invalid_argument, "noise_table was given the exponent {}; it must be finite", exponent);
  }
  std::vector<double> shares = noise_shares(counts, exponent);
  const auto words = static_cast<std::uint32_t>(counts.size());
  std::vector<std::uint64_t> table(words);
  std::vector<std::uint32_t> light;
  std::vector<std::uint32_t> heavy;
  for (std::uint32_t word = 0; word < words; ++word) {
    table[word] = plugin::alias_entry(0, word, words);
    (shares[word] < 1 ? light : heavy).push_back(word);
  }
  // Vose's method: a heavy word fills up the column of a light one, until it is light itself.
  while (!light.empty() && !heavy.empty()) {
    const std::uint32_t column = light.back();
    const std::uint32_t alias = heavy.back();
    light.pop_back();
    table[column] = plugin::alias_entry(shares[column], alias, words);
    shares[alias] = (shares[alias] - 1) + shares[column];
    if (shares[alias] >= 1) continue;
    heavy.pop_back();
    light.push_back(alias);
  }
  return table;
}

std::vector<float> keep_chances(WordCounts counts, double sample) {
  const auto total = static_cast<double>(check_word_counts("keep_chances", counts));
  if (!std::isfinite(sample) || sample < 0) {
    detail::fail(ErrorCode::invalid_argument, "keep_chances was given the sample {}; it must be finite, and at least 0",
                 sample);
  }
  std::vector<float> chances(counts.size(), 1);
  if (sample == 0) return chances;
  for (std::size_t word = 0; word < counts.size(); ++word) {
    const double ratio = sample * total / static_cast<double>(counts[word]);
    chances[word] = static_cast<float>(std::min(1.0, std::sqrt(ratio) + ratio));
  }
  return chances;
}

WordPaths huffman_paths(WordCounts counts) {
  check_word_counts("huffman_paths", counts);
  const std::vector<std::int32_t> parents = huffman_parents(counts);
  const auto place_of_node = [&](std::int32_t entry) { return parents.size() - 1 - entry / 2; };

  std::vector<std::int32_t> depths(parents.size(), 0);
  for (std::size_t i = parents.size() - 1; i-- > 0;) depths[i] = depths[place_of_node(parents[i])] + 1;

  WordPaths paths{.depth = std::ranges::max(depths), .entries = {}};
  paths.entries.assign(counts.size() * paths.depth, -1);
  for (std::size_t word = 0; word < counts.size(); ++word) {
    std::size_t at = word * paths.depth + depths[word];
    for (std::int32_t up = parents[word]; up >= 0; up = parents[place_of_node(up)]) paths.entries[--at] = up;
  }
  return paths;
}

}  // namespace sheaf
