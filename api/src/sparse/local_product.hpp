// The product of two pieces on one rank, row by row as in Gustavson's method: first its pattern, and then its gemms.
#pragma once

#include <functional>
#include <vector>

#include "sparse/piece.hpp"

namespace sheaf::detail::sparse {

struct Factors {
  const Piece& a;
  const Piece& b;
  /// For each block row, the product of two norms below which a gemm is skipped. Empty without a filter.
  std::span<const double> limits;
};

/// `pattern`, and the blocks that the product adds to it.
Pattern widened(const Pattern& pattern, const Factors& factors);

/// Adds products into the blocks of c, a part at a time, so that the list of all its gemms never exists.
///
/// The gemms of one block are added in ascending order of their inner index, each with a beta of 1. So the bits do not
/// depend on where the parts end, nor on how that index is cut among the calls of `add`.
class Accumulator {
 public:
  /// If `c` is not `initialised`, its blocks are set to 0 just before their first gemms, while they are in the cache.
  Accumulator(const Piece& c, double alpha, bool initialised, ProductStats& stats);

  /// Leaves out the products for which c has no block. It calls `meanwhile` between parts, and may return before they
  /// have run.
  void add(const Factors& factors, const std::function<void()>& meanwhile);
  /// Waits for all parts.
  void finish() const { running_.wait(); }

 private:
  static constexpr std::uint32_t no_block = UINT32_MAX;

  template <bool Filters>
  void list(const Factors& factors, std::uint32_t row, std::uint32_t a_number);
  void submit(const Factors& factors, std::uint32_t end_row);

  const Piece& c_;
  double alpha_;
  ProductStats& stats_;
  std::size_t part_size_;
  std::uint32_t initialised_;  // the number of c's first block that holds nothing yet
  Numbers number_in_row_;      // c's block in each column of the present row
  std::size_t listed_ = 0;
  Numbers a_numbers_, b_numbers_, c_numbers_;
  Event running_;
};

}  // namespace sheaf::detail::sparse
