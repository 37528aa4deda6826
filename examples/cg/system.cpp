#include "cg/system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "sparse/generate.hpp"

namespace cg {
namespace {

/// Two halves that were summed in different orders differ by this little, relative to their size or the diagonal's.
constexpr double asymmetry_from_rounding = 1e-12;

void require_mirrored(const sparse::SparseMatrix& a, const sparse::Entry& entry) {
  const auto [row, col, value] = entry;
  const double mirror = element(a, col, row);
  if (value == mirror) return;
  const double diagonal = std::sqrt(std::abs(element(a, row, row))) * std::sqrt(std::abs(element(a, col, col)));
  if (std::abs(value - mirror) <= asymmetry_from_rounding * std::max(diagonal, std::abs(value))) return;
  throw std::runtime_error(
      fmt::format("the matrix is not symmetric: entry ({0}, {1}) is {2}, but entry ({1}, {0}) is {3}", row + 1, col + 1,
                  value, mirror) +
      (mirror == 0 ? "; if the file holds one half, write symmetric in its banner" : ""));
}

}  // namespace

sparse::SparseMatrix generate_definite(std::int64_t size, const std::vector<std::int64_t>& block_sizes) {
  const sparse::SparseMatrix random = sparse::generate(size, block_sizes);
  std::vector<sparse::Entry> entries;
  std::vector<double> diagonal(size);
  for (const auto [row, col, value] : random.entries()) {
    const double weight = std::abs(value);
    if (row == col) diagonal[row] += 0.01 * (1 + weight);
    if (row <= col) continue;
    entries.insert(entries.end(), {{row, col, -weight}, {col, row, -weight}});
    diagonal[row] += weight;
    diagonal[col] += weight;
  }
  for (std::int64_t row = 0; row < size; ++row) entries.push_back({row, row, diagonal[row]});
  return {size, std::move(entries)};
}

void require_solvable(const sparse::SparseMatrix& a, const sparse::BlockPartition& partition) {
  for (const auto [row, col, value] : a.entries()) {
    if (std::isfinite(value)) continue;
    throw std::runtime_error(fmt::format("the entries at ({}, {}) add up to {}", row + 1, col + 1, value));
  }
  std::int64_t first_bare_row = 0;
  for (const sparse::Entry& entry : a.entries()) {
    require_mirrored(a, entry);
    if (entry.row == first_bare_row && entry.col == first_bare_row) ++first_bare_row;
  }
  if (first_bare_row == a.size()) return;
  throw std::runtime_error(fmt::format("{}: row {} has no entry on the diagonal",
                                       not_definite(partition, partition.block_of(first_bare_row)),
                                       first_bare_row + 1));
}

std::string not_definite(const sparse::BlockPartition& partition, std::int64_t block) {
  return fmt::format("diagonal block {} (rows {} to {}) is not positive definite", block + 1,
                     partition.start(block) + 1, partition.start(block) + partition.size(block));
}

double element(const sparse::SparseMatrix& a, std::int64_t row, std::int64_t col) {
  const auto found = std::ranges::lower_bound(a.entries(), sparse::Entry{row, col}, sparse::RowMajor{});
  return found != a.entries().end() && found->row == row && found->col == col ? found->value : 0;
}

std::vector<double> row_sums(const sparse::SparseMatrix& a) {
  std::vector<Wide> wide(a.size());
  for (const sparse::Entry& entry : a.entries()) wide[entry.row] += entry.value;
  std::vector<double> sums(wide.begin(), wide.end());
  const auto overflow = std::ranges::find_if(sums, [](double sum) { return std::isinf(sum); });
  if (overflow == sums.end()) return sums;
  throw std::runtime_error(
      fmt::format("row {} of A times a vector of ones overflows f64; give --rhs", overflow - sums.begin() + 1));
}

Wide scaled_curvature(const sparse::SparseMatrix& a, const std::vector<double>& x) {
  Wide whole = 0;
  Wide diagonal = 0;
  for (const auto [row, col, value] : a.entries()) {
    const Wide term = Wide{value} * x[row] * x[col];
    whole += term;
    if (row == col) diagonal += term;
  }
  return whole / diagonal;
}

std::vector<Wide> residual(const sparse::SparseMatrix& a, const std::vector<double>& x, const std::vector<double>& b) {
  std::vector<Wide> r(b.begin(), b.end());
  for (const sparse::Entry& entry : a.entries()) r[entry.row] -= Wide{entry.value} * x[entry.col];
  return r;
}

Wide norm(const std::vector<Wide>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), Wide{0}));
}

}  // namespace cg
