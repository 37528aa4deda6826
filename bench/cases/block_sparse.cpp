// The square of a block-sparse matrix: a million gemms that add into shared output blocks.
#include <algorithm>
#include <map>
#include <random>

#include "contest.hpp"
#include "once.hpp"

namespace sheaf::bench {
namespace {

// A block is present with probability 1/3 in a band that wraps around. That gives about 32 blocks to a row, 14 MB of
// input, 80 MB of output, and 5 or 6 gemms to an output block.
constexpr int band_rows = 975;
constexpr int half_band = 48;

/// The sizes of the blocks along each dimension, which repeat.
struct BlockSides {
  std::vector<int> cycle;

  int operator()(int index) const { return cycle[index % cycle.size()]; }
};

/// For each block row, its blocks' columns and offsets.
using Pattern = std::vector<std::map<int, int>>;

/// Packs the blocks one after another, by rows.
void assign_offsets(Pattern& pattern, const BlockSides& block_side) {
  int next = 0;
  for (int row = 0; row < band_rows; ++row) {
    for (auto& [column, offset] : pattern[row])
      offset = std::exchange(next, next + block_side(row) * block_side(column));
  }
}

Pattern random_band(const BlockSides& block_side) {
  std::mt19937 random(1);
  Pattern pattern(band_rows);
  for (int row = 0; row < band_rows; ++row) {
    for (int column = row - half_band; column <= row + half_band; ++column) {
      if (random() % 3 == 0) pattern[row].try_emplace((column + band_rows) % band_rows);
    }
  }
  assign_offsets(pattern, block_side);
  return pattern;
}

/// Calls `visit(i, k, j)` for each pair of blocks (i, k) and (k, j), in the order of a row-by-row product.
template <class Visit>
void for_each_product(const Pattern& pattern, Visit visit) {
  for (int i = 0; i < band_rows; ++i) {
    for (const auto& left : pattern[i]) {
      for (const auto& right : pattern[left.first]) visit(i, left.first, right.first);
    }
  }
}

Work<double> square_work(const BlockSides& block_side) {
  const Pattern matrix = random_band(block_side);
  Pattern square(band_rows);
  for_each_product(matrix, [&](int i, int /*k*/, int j) { square[i].try_emplace(j); });
  assign_offsets(square, block_side);

  std::vector<Item> items;
  for_each_product(matrix, [&](int i, int k, int j) {
    items.push_back({block_side(i), block_side(j), block_side(k), matrix[i].at(k), matrix[k].at(j), square[i].at(j)});
  });
  Work<double> work = make_work<double>({.accumulate = true}, items);
  work.a = work.b = work.a.size() > work.b.size() ? work.a : work.b;
  return work;
}

/// Sums of square products, whose operands fill half of a core's L2.
Work<double> chain_work(int side) {
  constexpr int length = 8;
  const int block = side * side;
  const int chains = std::max(2, static_cast<int>(in_cache_bytes() / sizeof(double) / block / (2 * length + 1)));
  std::vector<Item> items;
  items.reserve(std::size_t{length} * chains);
  for (int i = 0; i < chains * length; ++i)
    items.push_back({side, side, side, i * block, i * block, i / length * block});
  return make_work<double>({.accumulate = true}, items);
}

}  // namespace

Group block_sparse_cases() {
  Group group{"Block-sparse square in f64, ns per product", once_columns(), {}};
  const auto add = [&](const std::string& name, const BlockSides& sides, double most_replays, Target target) {
    for (const int threads : {1, 2}) {
      group.cases.push_back({"block-sparse " + name + " on " + std::to_string(threads), [=](int rounds) {
                               const Work<double> work = square_work(sides);
                               return gemms_once(work, by_output_block(work, threads), threads, most_replays, target,
                                                 rounds);
                             }});
    }
  };
  add("13,5,5", {{13, 5, 5}}, 1.4, 0.85);
  add("6", {{6}}, 2, {});
  return group;
}

Group chain_cases() {
  Group group{"Replay of sums of 8 products in f64, in cache, on one thread, ns per product", contest_columns(), {}};
  for (const int side : {5, 13, 23, 32}) {
    group.cases.push_back({"chains of side " + std::to_string(side), [=](int rounds) {
                             const Work<double> work = chain_work(side);
                             return contest(work, sheaf_replay(work, 1), by_output_block(work, 1), 1, rounds);
                           }});
  }
  return group;
}

}  // namespace sheaf::bench
