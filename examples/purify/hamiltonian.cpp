#include "purify/hamiltonian.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace purify {
namespace {

constexpr std::int64_t reach = 40;

/// The diagonal is -1 for evenly spaced rows, and 1 for the others. The rest of a row adds up to less than 0.9, so by
/// Gershgorin's theorem as many states lie below -0.1 as there are such rows, and the others above 0.1.
double element(std::int64_t row, std::int64_t col, std::int64_t size, std::int64_t occupied) {
  if (row == col) return row * occupied % size < occupied ? -1 : 1;
  const auto [low, high] = std::minmax(row, col);
  const auto scatter = static_cast<double>((low * low * 31 + high * 17 + low * high) % 201 - 100) / 100;
  return 0.04 * scatter * std::pow(0.9, static_cast<double>(high - low));
}

}  // namespace

sheaf::BlockSparse generate_hamiltonian(const sheaf::Grid& grid, std::int64_t size, std::int64_t occupied,
                                        const std::vector<std::int64_t>& block_sizes) {
  sheaf::Entries entries;
  for (std::int64_t row = grid.rank(); row < size; row += grid.size()) {
    for (std::int64_t col = std::max<std::int64_t>(0, row - reach); col < std::min(size, row + reach + 1); ++col) {
      entries.rows.push_back(row);
      entries.cols.push_back(col);
      entries.values.push_back(element(row, col, size, occupied));
    }
  }
  const std::vector sizes = sheaf::repeat_blocks(block_sizes, size);
  return sheaf::BlockSparse::from_entries(grid, sheaf::DataType::f64, {sizes, sizes}, entries);
}

void require_hermitian(const sheaf::BlockSparse& h) {
  constexpr double from_rounding = 1e-12;
  const double norm = h.frobenius_norm();
  if (!std::isfinite(norm)) throw std::runtime_error("the matrix's norm overflows f64; scale the matrix down");
  const double skew = sheaf::add(h, h.adjoint(), {.alpha = 0.5, .beta = -0.5}).frobenius_norm();
  if (skew <= from_rounding * norm) return;
  const bool complex = sheaf::is_complex(h.type());
  throw std::runtime_error(
      fmt::format("the matrix is not {}: its skew part has {:.3g} of its norm; if the file holds one half, "
                  "write {} in its banner",
                  complex ? "Hermitian" : "symmetric", skew / norm, complex ? "hermitian" : "symmetric"));
}

}  // namespace purify
