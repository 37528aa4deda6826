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

/// Takes the square's blocks in order, and compares each row that the plain product or the stored one may have.
class RowChecker {
 public:
  RowChecker(const sparse::SparseMatrix& matrix, DataType type, std::int64_t max_terms)
      : type_(type),
        plain_(matrix, type == DataType::f32),
        spacing_(std::max<std::int64_t>(1, (plain_.terms() + max_terms - 1) / max_terms)) {}

  void add(const sheaf::HostBlock& block, std::int64_t first_row, std::int64_t first_col) {
    if (first_row != first_row_) check_rows_before(first_row);
    stored_.resize(block.rows);
    for (std::int64_t i = 0; i < block.rows; ++i) {
      for (std::int64_t j = 0; j < block.cols; ++j)
        stored_[i].push_back({first_row + i, first_col + j, block.values[i * block.cols + j]});
    }
  }

  Coverage finish() {
    check_rows_before(INT64_MAX);
    return coverage_;
  }

 private:
  void check_rows_before(std::int64_t end) {
    for (std::int64_t i = 0; i < std::ssize(stored_); ++i) check(first_row_ + i, stored_[i]);
    const std::vector<std::int64_t>& rows = plain_.indices();
    for (auto row = std::ranges::lower_bound(rows, first_row_ + std::ssize(stored_)); row != rows.end() && *row < end;
         ++row)
      check(*row, {});
    stored_.clear();
    first_row_ = end;
  }

  void check(std::int64_t row, const std::vector<Entry>& stored) {
    const bool finite = std::ranges::all_of(stored, [](const Entry& entry) { return std::isfinite(entry.value); });
    if (coverage_.rows++ % spacing_ != 0 && finite) return;
    compare_row(row, stored, plain_.row(row), type_);
    ++coverage_.checked;
  }

  DataType type_;
  PlainSquare plain_;
  std::int64_t spacing_;
  std::int64_t first_row_ = 0;
  std::vector<std::vector<Entry>> stored_;  // the rows of one block row
  Coverage coverage_;
};

}  // namespace

void require_finite(const sparse::SparseMatrix& matrix, DataType type) {
  const Precision precision = precision_of(type);
  for (const Entry& entry : matrix.entries()) {
    if (std::abs(entry.value) <= precision.largest) continue;
    throw std::runtime_error(fmt::format("entry ({}, {}) is {}, which overflows {}; {}", entry.row + 1, entry.col + 1,
                                         entry.value, name_of(type), precision.overflow_remedy));
  }
}

Coverage check_square(const sparse::SparseMatrix& matrix, const sheaf::BlockSparse& square,
                      std::span<const std::int64_t> starts, std::int64_t max_terms) {
  RowChecker checker(matrix, square.type(), max_terms);
  square.read_blocks(
      [&](const sheaf::HostBlock& block) { checker.add(block, starts[block.block_row], starts[block.block_col]); });
  return checker.finish();
}

}  // namespace blocksparse
