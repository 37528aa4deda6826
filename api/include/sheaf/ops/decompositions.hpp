// QR, least squares, symmetric eigenproblems and the SVD. fields.hpp explains how an op is stated.
//
// They leave their inputs as they were, and take their working memory from the plan. k stands for min(m, n). An output
// that may be left out then costs nothing, and does not change the bits of the values.
//
// The sign of a vector, or its phase if it is complex, follows one rule: the first element whose magnitude is at least
// 0.9 of the vector's largest is real and positive.
//
// An item fails alone, with the code `item_failed` and a Breakdown as the failure's detail. Its outputs are then NaN.
#pragma once

#include "sheaf/ops/fields.hpp"
#include "sheaf/ops/solvers.hpp"

namespace sheaf {

/// Why a decomposition failed.
enum class Breakdown : std::uint8_t {
  not_finite = 0,      ///< An input holds a NaN or an infinity.
  no_convergence = 1,  ///< The iteration did not end within 30 sweeps for each value.
};

namespace schema {

/// `a = q r`, by Householder reflections. q has orthonormal columns. r is zero below its diagonal, which is real and
/// not negative.
template <class Form>
struct Qr {
  In<Form, Matrix, 'm', 'n'> a;
  OptionalOut<Form, Matrix, 'm', 'k'> q{};
  Out<Form, Matrix, 'k', 'n'> r;

  static constexpr std::string_view name = "qr";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_QR, f32_f64_complex}};
  SHEAF_ARGUMENTS(a, q, r)
};

/// For each column of b, the x that minimises `‖a x - b‖`, and the shortest one if several do. `a` may be tall or wide,
/// and of any rank.
template <class Form>
struct LeastSquares {
  In<Form, Matrix, 'm', 'n'> a;
  In<Form, Matrix, 'm', 'p'> b;
  Out<Form, Matrix, 'n', 'p'> x;
  OptionalOut<Form, Element> rank{};  ///< The number of singular values that count, or -1 if the item fails.
  /// Singular values up to `rcond` times the largest count as 0. A negative one selects `ε max(m, n)`, which in f32 and
  /// complex64 is held to at most `8 ε √max(m, n)`. It must be real.
  Coefficient<Form> rcond = -1;

  static constexpr std::string_view name = "least_squares";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_LEAST_SQUARES, f32_f64_complex, {t, t, t, i32_or_i64}}};
  SHEAF_ARGUMENTS(a, b, x, rank, rcond)
};

/// The eigenvalues of a symmetric or Hermitian matrix, in ascending order, with orthonormal eigenvectors. The values
/// are real.
template <class Form>
struct Eigh {
  In<Form, Matrix, 'n', 'n'> a;
  Out<Form, Vector, 'n'> values;
  OptionalOut<Form, Matrix, 'n', 'n'> vectors{};  ///< Column j belongs to value j.
  Triangle triangle = Triangle::lower;            ///< The half that is read. The diagonal's imaginary parts are not.

  static constexpr std::string_view name = "eigh";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_EIGH, f32_f64_complex, {t, real_of_t, t}}};
  SHEAF_ARGUMENTS(a, values, vectors, triangle)
};

/// `a = u diag(s) vt`, where s is real, descends, and is not negative. The columns of u and the rows of vt are
/// orthonormal. The rule for signs holds for the rows of vt, or for the columns of u if vt is left out.
template <class Form>
struct Svd {
  In<Form, Matrix, 'm', 'n'> a;
  Out<Form, Vector, 'k'> s;
  OptionalOut<Form, Matrix, 'm', 'k'> u{};
  OptionalOut<Form, Matrix, 'k', 'n'> vt{};

  static constexpr std::string_view name = "svd";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_SVD, f32_f64_complex, {t, real_of_t, t, t}}};
  SHEAF_ARGUMENTS(a, s, u, vt)
};

/// The ops of this family.
using DecompositionOps = OpList<Qr, LeastSquares, Eigh, Svd>;

}  // namespace schema

using Qr = schema::Qr<schema::Single>;
using LeastSquares = schema::LeastSquares<schema::Single>;
using Eigh = schema::Eigh<schema::Single>;
using Svd = schema::Svd<schema::Single>;

namespace each {
using Qr = schema::Qr<schema::Each>;
using LeastSquares = schema::LeastSquares<schema::Each>;
using Eigh = schema::Eigh<schema::Each>;
using Svd = schema::Svd<schema::Each>;
}  // namespace each

}  // namespace sheaf
