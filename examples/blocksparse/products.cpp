#include "blocksparse/products.hpp"

#include <algorithm>

namespace blocksparse {
namespace {

using sparse::Block;
using sparse::BlockLayout;

/// A product for the output block at `row` and `col`.
struct Term {
  std::int64_t row;
  std::int64_t col;
  const Block* a;
  const Block* b;
};

/// The terms of one block row, by output block.
std::vector<Term> terms_of(const BlockLayout& input, std::span<const Block> row) {
  std::vector<Term> terms;
  for (const Block& a : row) {
    for (const Block& b : input.row(a.col)) terms.push_back({a.row, b.col, &a, &b});
  }
  std::stable_sort(terms.begin(), terms.end(), sparse::RowMajor{});
  return terms;
}

void append(Products& products, const Term& term) {
  BlockLayout& output = products.output;
  if (output.blocks().empty() || sparse::RowMajor{}(output.blocks().back(), term)) {
    output.append(term.row, term.col);
    products.chain_ends.emplace_back();
  }
  const auto size = [&](std::int64_t block) { return static_cast<std::int32_t>(output.partition().size(block)); };
  products.m.push_back(size(term.row));
  products.n.push_back(size(term.col));
  products.k.push_back(size(term.a->col));
  products.a_offsets.push_back(term.a->offset);
  products.b_offsets.push_back(term.b->offset);
  products.c_offsets.push_back(output.blocks().back().offset);
  products.chain_ends.back() = products.m.size();
  products.flops += 2.0 * products.m.back() * products.n.back() * products.k.back();
}

}  // namespace

Products list_products(const BlockLayout& input) {
  Products products{.output = BlockLayout(input.partition())};
  for (std::size_t first = 0; first < input.blocks().size();) {
    const std::span<const Block> row = input.row(input.blocks()[first].row);
    for (const Term& term : terms_of(input, row)) append(products, term);
    first += row.size();
  }
  return products;
}

}  // namespace blocksparse
