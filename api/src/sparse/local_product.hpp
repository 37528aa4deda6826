// The product of two pieces on one rank, row by row as in Gustavson's method: first its pattern, and then its gemms.
#pragma once

#include <functional>
#include <span>

#include "sparse/piece.hpp"

namespace sheaf::detail::sparse {

struct Factors {
  const Piece& a;
  const Piece& b;
  /// For each block row, the product of two norms below which a gemm is skipped. Empty without a filter.
  std::span<const double> limits;

  /// A NaN is below nothing, so it is kept.
  [[nodiscard]] bool skips(std::uint32_t row, std::uint32_t a_number, std::uint32_t b_number) const {
    return a.norms[a_number] * b.norms[b_number] < limits[row];
  }
};

/// `pattern`, and the blocks that the product adds to it. Its gemms are added to the count.
Pattern widened(const Pattern& pattern, const Factors& factors, double& gemms);

/// Where products go.
struct Sums {
  const Piece& c;
  /// If c holds nothing yet, its blocks are set to 0 just before their first gemms, while they are in the cache.
  bool initialised;
  ProductStats& stats;
};

/// Adds the product into the blocks that c has, a part at a time, so that the list of all its gemms never exists. It
/// calls `meanwhile` between parts.
///
/// The gemms of one block are added in ascending order of their inner index, each with a beta of 1. So the bits do not
/// depend on where the parts end, nor on how that index is cut among several calls.
void accumulate(const Sums& sums, const Factors& factors, const std::function<void()>& meanwhile);

}  // namespace sheaf::detail::sparse
