// Matrix products. fields.hpp explains how an op is stated.
#pragma once

#include "sheaf/ops/fields.hpp"

namespace sheaf {
namespace schema {

/// `c = alpha * a * b + beta * c`. `beta == 0` never reads c, `alpha == 0` never reads a or b, and `k == 0` still
/// scales c. With a and b in f16 or bf16, c has their type or f32, and all arithmetic is in f32.
template <class Form>
struct Gemm {
  In<Form, Matrix, 'm', 'k'> a;
  In<Form, Matrix, 'k', 'n'> b;
  InOut<Form, Matrix, 'm', 'n'> c;
  Coefficient<Form> alpha = 1;
  Coefficient<Form> beta = 0;

  static constexpr std::string_view name = "gemm";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_GEMM, f32_f64},
                                         TypeSignature{SHEAF_OP_HALF_GEMM, f16_bf16, {t, t, t_or(DataType::f32)}},
                                         TypeSignature{SHEAF_OP_COMPLEX_GEMM, complex_types}};
  SHEAF_ARGUMENTS(a, b, c, alpha, beta)
};

/// `c = alpha * Σ weights[i] * xᵢ xᵢᵀ + beta * c`, where xᵢ is row `indices[i]` of the table. All of c is written, and
/// the sum is exactly symmetric. `beta == 0` never reads c, and `alpha == 0` never reads the table or the weights.
///
/// An index that is no row fails the item before it writes, with `out_of_range`, and the first such index as its
/// detail.
template <class Form>
struct Gram {
  In<Form, Matrix, 'r', 'n'> table;
  OptionalIn<Form, Vector, 'k'> indices{};  ///< By default each row once, so that the sum is `tableᵀ table`.
  OptionalIn<Form, Vector, 'k'> weights{};  ///< One for each row that is summed. All are 1 by default.
  InOut<Form, Matrix, 'n', 'n'> c;
  Coefficient<Form> alpha = 1;
  Coefficient<Form> beta = 0;

  static constexpr std::string_view name = "gram";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_GRAM, f32_f64, {t, i32_or_i64, t, t}}};
  SHEAF_ARGUMENTS(table, indices, weights, c, alpha, beta)
};

/// The ops of this family.
using GemmOps = OpList<Gemm, Gram>;

}  // namespace schema

using Gemm = schema::Gemm<schema::Single>;
using Gram = schema::Gram<schema::Single>;

namespace each {
using Gemm = schema::Gemm<schema::Each>;
using Gram = schema::Gram<schema::Each>;
}  // namespace each

}  // namespace sheaf
