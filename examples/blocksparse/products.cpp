#include "blocksparse/products.hpp"

#include <algorithm>

namespace blocksparse {

using sparse::Block;
using sparse::BlockLayout;

std::vector<std::int64_t> output_columns(const BlockLayout& input, std::int64_t row) {
  std::vector<std::int64_t> cols;
  for (const Block& a : input.row(row)) {
    for (const Block& b : input.row(a.col)) cols.push_back(b.col);
  }
  std::sort(cols.begin(), cols.end());
  cols.erase(std::unique(cols.begin(), cols.end()), cols.end());
  return cols;
}

Products list_products(const BlockLayout& input) {
  Products products{.output = BlockLayout(input.partition())};
  const auto size = [&](std::int64_t block) { return static_cast<double>(input.partition().size(block)); };
  for (const std::int64_t row : input.rows()) {
    const std::vector<std::int64_t> cols = output_columns(input, row);
    const auto first = std::ssize(products.output.blocks());
    for (const std::int64_t col : cols) products.output.append(row, col);
    for (const Block& a : input.row(row)) {
      for (const Block& b : input.row(a.col)) {
        products.a.push_back(input.number_of(a));
        products.b.push_back(input.number_of(b));
        products.c.push_back(static_cast<std::uint32_t>(std::ranges::lower_bound(cols, b.col) - cols.begin() + first));
        products.flops += 2 * size(row) * size(a.col) * size(b.col);
      }
    }
  }
  return products;
}

}  // namespace blocksparse
