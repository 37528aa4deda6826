// What the cases of the four decompositions share: their matrices, their sizes, and what their failures leave.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "op_cases.hpp"
#include "ops/solvers/dense.hpp"

namespace sheaf::check {

struct Sides {
  std::int64_t rows = 0;
  std::int64_t cols = 0;

  [[nodiscard]] std::int64_t shorter() const { return std::min(rows, cols); }
  [[nodiscard]] std::int64_t longer() const { return std::max(rows, cols); }
};

/// How singular values, or the magnitudes of eigenvalues, are spread. The largest is 1, unless all are 0.
enum class Spectrum : std::uint8_t {
  easy,             ///< Anywhere down to a half.
  ill_conditioned,  ///< Down to the root of the next one's least.
  graded,           ///< In equal ratios, down to 50 epsilon.
  clustered,        ///< In two clusters, whose members are a few epsilon apart.
  repeated,         ///< Each is 1 or a half.
  low_rank,         ///< Easy ones, and then at least one 0.
  zero,
};
inline constexpr std::int64_t spectra = 7;

/// In descending order.
std::vector<Wide> drawn_spectrum(Cases& cases, std::int64_t count, Spectrum kind);

/// Powers of two that take the largest singular value to the ends of the type's range.
enum class Magnitude : std::uint8_t { near_overflow, squares_overflow, squares_underflow, near_underflow, subnormal };
inline constexpr std::int64_t magnitudes = 5;

Wide unit_of(Magnitude magnitude, DataType type);

/// The norm that a residual is measured against. Below the normal numbers, rounding errors shrink no further.
Wide scale_of(const Dense& a, DataType type);

/// Square, tall or wide, where one side is `size`.
Sides drawn_sides(Random& random, std::int64_t size);

using ShapedDraw = std::function<Trial(Cases&, Sides, std::int64_t variant)>;

/// Each size from 0 to 34, square and oblong. The variants take turns.
Draws over_small_sides(std::int64_t variants, const ShapedDraw& draw);

/// A few round the edges of blocks, and a few that are slender. The variants take turns.
Draws over_large_sides(std::int64_t variants, const ShapedDraw& draw);

/// Every variant at a few sizes up to 33.
Draws over_few_sides(std::int64_t variants, const ShapedDraw& draw);

/// Gives one part of the element a NaN or an infinity.
void spoil(WideNumber& element, Cases& cases, bool may_be_imaginary = true);

/// Expects the last item to fail for an input that is not finite, and to leave NaN, or -1, in all its outputs.
void expect_breakdown(Trial& trial);

/// Adds the last item again with new outputs, of which it leaves out the optional ones that `kept` has no bit for.
void add_again_with(Cases& cases, std::uint64_t kept);

/// The outputs that cannot be left out have the same bits in the first two items.
std::optional<Finding> judge_same_bits(std::span<const Item> items, const Arrays& before, const Arrays& after);

}  // namespace sheaf::check
