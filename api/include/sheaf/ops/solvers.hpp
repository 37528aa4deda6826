// Factorisations and their solves, in place. fields.hpp explains how an op is stated.
//
// A bad pivot fails its item alone, with the code `item_failed` and the number of the first such pivot, from 0, as the
// failure's detail. A CholeskySolve or LuSolve with the factors of a failed item fails too, and keeps its `b`.
#pragma once

#include "sheaf/ops/fields.hpp"

namespace sheaf {

/// The half of a square matrix that an op uses, diagonal included. The other half does not matter or change.
enum class Triangle : std::uint8_t { lower = 0, upper = 1 };

/// Where the triangular matrix stands in a system: `a x = b` or `x a = b`.
enum class Side : std::uint8_t { left = 0, right = 1 };

namespace schema {

template <>
inline constexpr BoundedList<std::string_view> choices_of<Triangle>{"lower", "upper"};
template <>
inline constexpr BoundedList<std::string_view> choices_of<Side>{"left", "right"};

/// Replaces a triangle of the symmetric or Hermitian positive definite `a` with L, where `a = L Lᴴ`, or with Lᴴ.
///
/// Fails at pivot k if that is not above 0. The first k rows and columns then hold their own factor, and the rest of
/// the triangle is NaN.
template <class Form>
struct Cholesky {
  InOut<Form, Matrix, 'n', 'n'> a;
  Triangle triangle = Triangle::lower;

  static constexpr std::string_view name = "cholesky";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_CHOLESKY, f32_f64},
                                         TypeSignature{SHEAF_OP_COMPLEX_CHOLESKY, complex_types}};
  SHEAF_ARGUMENTS(a, triangle)
};

/// Replaces `b` with the x of `a x = b`. `b` is a vector, or has one column for each right-hand side.
/// Fails if the factor's diagonal holds 0 or NaN.
template <class Form>
struct CholeskySolve {
  In<Form, Matrix, 'n', 'n'> factor;  ///< What Cholesky left in `a`.
  InOut<Form, Matrix, 'n', 'k'> b;
  Triangle triangle = Triangle::lower;

  static constexpr std::string_view name = "cholesky_solve";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_CHOLESKY_SOLVE, f32_f64},
                                         TypeSignature{SHEAF_OP_COMPLEX_CHOLESKY_SOLVE, complex_types}};
  SHEAF_ARGUMENTS(factor, b, triangle)
};

/// Replaces `b` with the x of `a x = b`, or on the right side of `x a = b`. Fails if the diagonal holds 0 or NaN.
template <class Form>
struct TriangularSolve {
  In<Form, Matrix, 'n', 'n'> a;
  InOut<Form, Matrix> b;
  Side side = Side::left;
  Triangle triangle = Triangle::lower;  ///< Of `a` as it is given, before any transposing.
  bool transposed = false;              ///< Solves with `aᵀ`. For `aᴴ`, also pass `a.conjugated()`.
  bool unit_diagonal = false;           ///< Takes the diagonal for ones, and does not read it.

  static constexpr std::string_view name = "triangular_solve";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_TRIANGULAR_SOLVE, f32_f64},
                                         TypeSignature{SHEAF_OP_COMPLEX_TRIANGULAR_SOLVE, complex_types}};
  SHEAF_ARGUMENTS(a, b, side, triangle, transposed, unit_diagonal)
};

/// Replaces the m x n matrix `a` with L below the diagonal and U on and above it, where `P a = L U` and L's diagonal is
/// all ones. Each pivot is the first element of its column with the largest magnitude, or the first NaN. As in LAPACK,
/// a complex magnitude is `|re| + |im|` here.
///
/// Fails at the first pivot that is 0 or NaN, but completes the factors all the same.
template <class Form>
struct Lu {
  InOut<Form, Matrix, 'm', 'n'> a;
  Out<Form, Vector> pivots;  ///< min(m, n) of them. Step i swapped row i with row `pivots[i]`, counted from 0.

  static constexpr std::string_view name = "lu";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_LU, f32_f64, {t, i32_or_i64}},
                                         TypeSignature{SHEAF_OP_COMPLEX_LU, complex_types, {t, i32_or_i64}}};
  SHEAF_ARGUMENTS(a, pivots)
};

/// Replaces `b` with the x of `a x = b`, for a square `a`. Fails if U's diagonal holds 0 or NaN. A pivot that is no row
/// fails it with `out_of_range`, and the pivot's number.
template <class Form>
struct LuSolve {
  In<Form, Matrix, 'n', 'n'> factors;  ///< What Lu left in `a`.
  In<Form, Vector, 'n'> pivots;
  InOut<Form, Matrix, 'n', 'k'> b;
  bool transposed = false;  ///< Solves `aᵀ x = b`. For `aᴴ`, also pass `factors.conjugated()`.

  static constexpr std::string_view name = "lu_solve";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_LU_SOLVE, f32_f64, {t, i32_or_i64, t}},
                                         TypeSignature{SHEAF_OP_COMPLEX_LU_SOLVE, complex_types, {t, i32_or_i64, t}}};
  SHEAF_ARGUMENTS(factors, pivots, b, transposed)
};

/// The ops of this family.
using SolverOps = OpList<Cholesky, CholeskySolve, TriangularSolve, Lu, LuSolve>;

}  // namespace schema

using Cholesky = schema::Cholesky<schema::Single>;
using CholeskySolve = schema::CholeskySolve<schema::Single>;
using TriangularSolve = schema::TriangularSolve<schema::Single>;
using Lu = schema::Lu<schema::Single>;
using LuSolve = schema::LuSolve<schema::Single>;

namespace each {
using Cholesky = schema::Cholesky<schema::Each>;
using CholeskySolve = schema::CholeskySolve<schema::Each>;
using TriangularSolve = schema::TriangularSolve<schema::Each>;
using Lu = schema::Lu<schema::Each>;
using LuSolve = schema::LuSolve<schema::Each>;
}  // namespace each

}  // namespace sheaf
