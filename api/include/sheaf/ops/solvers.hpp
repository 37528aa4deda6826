// Factorisations and their solves, in place, in f32 or f64. docs/reference/solvers.md has the rules in full.
//
// A bad pivot fails its item alone, with the code `item_failed` and the number of the first such pivot, from 0, as the
// failure's detail. A CholeskySolve or LuSolve with the factors of a failed item fails too, and keeps its `b`.
#pragma once

#include "sheaf/operands.hpp"
#include "sheaf/plugin/triangle.hpp"

namespace sheaf {

/// Replaces a triangle of the symmetric positive definite `a` with L, where `a = L Lᵀ`, or with Lᵀ.
///
/// Fails at pivot k if that is not above 0. The first k rows and columns then hold their own factor, and the rest of
/// the triangle is NaN.
struct Cholesky {
  Matrix a;
  Triangle triangle = Triangle::lower;
};

/// Replaces `b` with the x of `a x = b`. `b` is a vector, or has one column for each right-hand side.
/// Fails if the factor's diagonal holds 0 or NaN.
struct CholeskySolve {
  Matrix factor;  ///< What Cholesky left in `a`.
  Matrix b;
  Triangle triangle = Triangle::lower;
};

/// Replaces `b` with the x of `a x = b`, or on the right side of `x a = b`. Fails if the diagonal holds 0 or NaN.
struct TriangularSolve {
  Matrix a;
  Matrix b;
  Side side = Side::left;
  Triangle triangle = Triangle::lower;  ///< Of `a` as it is given, before any transposing.
  bool transposed = false;              ///< Solves with `aᵀ`.
  bool unit_diagonal = false;           ///< Takes the diagonal for ones, and does not read it.
};

/// Replaces the m x n matrix `a` with L below the diagonal and U on and above it, where `P a = L U` and L's diagonal is
/// all ones. Each pivot is the first element of its column with the largest magnitude, or the first NaN.
///
/// Fails at the first pivot that is 0 or NaN, but completes the factors all the same.
struct Lu {
  Matrix a;
  Vector pivots;  ///< min(m, n) of i32 or i64. Step i swapped row i with row `pivots[i]`, counted from 0.
};

/// Replaces `b` with the x of `a x = b`, for a square `a`. Fails if U's diagonal holds 0 or NaN. A pivot that is no row
/// fails it with `out_of_range`, and the pivot's number.
struct LuSolve {
  Matrix factors;  ///< What Lu left in `a`.
  Vector pivots;
  Matrix b;
  bool transposed = false;  ///< Solves `aᵀ x = b`.
};

}  // namespace sheaf
