#include "blocksparse/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "blocksparse/plain_square.hpp"

namespace blocksparse {
namespace {

using sheaf::DataType;
using sparse::Block;
using sparse::BlockLayout;
using sparse::Entry;

struct Precision {
  double epsilon;
  double smallest;
  double largest;
  std::string_view overflow_remedy;
};

Precision precision_of(DataType type) {
  using F32 = std::numeric_limits<float>;
  using F64 = std::numeric_limits<double>;
  if (type == DataType::f32) return {F32::epsilon(), F32::denorm_min(), F32::max(), "use --dtype f64"};
  return {F64::epsilon(), F64::denorm_min(), F64::max(), "scale the matrix down"};
}

/// The rows in which the plain product or the stored one may have something, ascending.
std::vector<std::int64_t> rows_in_use(const PlainSquare& plain, const BlockLayout& layout) {
  std::vector<std::int64_t> rows = plain.indices();
  for (const std::int64_t block_row : layout.rows()) {
    const std::int64_t start = layout.partition().start(block_row);
    for (std::int64_t i = 0; i < layout.partition().size(block_row); ++i) rows.push_back(start + i);
  }
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

std::vector<Entry> stored_row(const BlockLayout& layout, std::span<const double> values, std::int64_t row) {
  std::vector<Entry> elements;
  for (const Block& block : layout.row(layout.partition().block_of(row))) {
    std::int64_t col = layout.partition().start(block.col);
    for (const double value : values.subspan(layout.offset_of(block, row, col), layout.partition().size(block.col))) {
      elements.push_back({row, col++, value});
    }
  }
  return elements;
}

void compare(const Entry& got, const PlainElement& expected, DataType type) {
  const Precision precision = precision_of(type);
  // In any order, with or without fused multiply-adds, a sum of n products is within n * epsilon / 2 * magnitude of the
  // truth, and each product that underflows adds half of the smallest number. Both sums have such an error.
  const double bound =
      static_cast<double>(expected.terms) * (precision.epsilon * expected.magnitude + precision.smallest);
  const bool finite = std::isfinite(got.value) && std::isfinite(bound);
  if (finite && std::abs(got.value - expected.sum) <= bound) return;

  if (!finite && expected.magnitude + bound > precision.largest) {
    throw std::runtime_error(fmt::format("element ({}, {}) of the square overflows {}; {}", got.row + 1, got.col + 1,
                                         name_of(type), precision.overflow_remedy));
  }
  throw std::runtime_error(
      fmt::format("the check failed: element ({}, {}) of the square is {}, but a plain product gives {} within {:.2g}",
                  got.row + 1, got.col + 1, got.value, expected.sum, bound));
}

/// An element that only one side has is 0 on the other.
void compare_row(std::int64_t row, const std::vector<Entry>& stored, const std::vector<PlainElement>& plain,
                 DataType type) {
  auto got = stored.begin();
  for (const PlainElement& expected : plain) {
    for (; got != stored.end() && got->col < expected.col; ++got) compare(*got, {}, type);
    const bool is_stored = got != stored.end() && got->col == expected.col;
    compare(is_stored ? *got++ : Entry{row, expected.col}, expected, type);
  }
  for (; got != stored.end(); ++got) compare(*got, {}, type);
}

}  // namespace

void require_finite(const sparse::SparseMatrix& matrix, DataType type) {
  const Precision precision = precision_of(type);
  for (const Entry& entry : matrix.entries()) {
    if (std::abs(entry.value) <= precision.largest) continue;
    throw std::runtime_error(fmt::format("entry ({}, {}) is {}, which overflows {}; {}", entry.row + 1, entry.col + 1,
                                         entry.value, name_of(type), precision.overflow_remedy));
  }
}

Coverage check_square(const sparse::SparseMatrix& matrix, DataType type, const BlockLayout& layout,
                      std::span<const double> values, std::int64_t max_terms) {
  PlainSquare plain(matrix, type == DataType::f32);
  const std::int64_t spacing = std::max<std::int64_t>(1, (plain.terms() + max_terms - 1) / max_terms);

  Coverage coverage;
  for (const std::int64_t row : rows_in_use(plain, layout)) {
    const std::vector<Entry> stored = stored_row(layout, values, row);
    const bool finite = std::ranges::all_of(stored, [](const Entry& entry) { return std::isfinite(entry.value); });
    if (coverage.rows++ % spacing != 0 && finite) continue;
    compare_row(row, stored, plain.row(row), type);
    ++coverage.checked;
  }
  return coverage;
}

}  // namespace blocksparse
