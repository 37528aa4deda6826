// The sizes and the matrices that factorisations and solves are tried on.
#pragma once

#include <cstdint>
#include <functional>

#include "op_cases.hpp"
#include "ops/solvers/dense.hpp"

namespace sheaf::check {

using SizedDraw = std::function<Trial(Cases&, std::int64_t size, std::int64_t variant)>;

/// Each size from 0 to 34 in every variant, and then in one variant each those round the edges of blocks, up to 200.
Draws over_sizes(std::int64_t variants, const SizedDraw& draw);

/// Every variant at a few sizes up to 130. Above 33 the sizes take turns.
Draws over_variants(std::int64_t variants, const SizedDraw& draw);

TypedDraws in_type(DataType type, const Draws& draws);

/// Packed rows for 0, packed columns for 1, and otherwise any.
Form drawn_form(Random& random, std::int64_t variant = 2);

/// A number below `count`, which is often the first or the last.
std::int64_t drawn_place(Random& random, std::int64_t count);

/// For the half of a matrix that must not matter: NaN shows a stray read, and a number shows a stray write.
Wide drawn_filler(Random& random);

/// 1 or -1, or in a complex type also i or a number of that size such as 1 - i. To divide by any of them is exact.
WideNumber drawn_direction(Cases& cases);

/// Of values as Random draws them, in both parts if the type is complex.
Dense drawn_matrix(Cases& cases, std::int64_t rows, std::int64_t cols, Values values);

/// Parts from -3 to 3, round a diagonal that is a power of two and outweighs them. Its triangles are well conditioned,
/// and up to a size of 256 the product of two is exact in f32.
Dense dominant_matrix(Cases& cases, std::int64_t rows, std::int64_t cols);

/// Mixes the rows by rotations, which keeps the singular values. Equal seeds give equal rotations.
Dense with_rotated_rows(Dense a, std::uint64_t seed, DataType type);

/// Scales each row by a power of two whose exponent is at most `reach` from 0. Equal seeds give equal scales.
Dense with_graded_rows(Dense a, std::uint64_t seed, int reach);

/// After the kinds in LAPACK's own tests. Epsilon and the range are those of the type.
enum class Difficulty : std::uint8_t {
  easy,             ///< The condition number is 2.
  ill_conditioned,  ///< It is the root of the next one.
  nearly_singular,  ///< It is 0.02 / epsilon.
  graded,           ///< Rows and columns differ in scale by up to 1 / epsilon.
  near_underflow,
  near_overflow,
};
inline constexpr std::int64_t difficulties = 6;

Dense general_matrix(Cases& cases, std::int64_t rows, std::int64_t cols, Difficulty difficulty);
Dense definite_matrix(Cases& cases, std::int64_t size, Difficulty difficulty);

}  // namespace sheaf::check
