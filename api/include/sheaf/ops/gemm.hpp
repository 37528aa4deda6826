// The matrix product. fields.hpp explains how an op is stated.
#pragma once

#include "sheaf/ops/fields.hpp"

namespace sheaf {
namespace schema {

/// `c = alpha * a * b + beta * c`. `beta == 0` never reads c, `alpha == 0` never reads a or b, and `k == 0` still
/// scales c.
template <class Form>
struct Gemm {
  In<Form, Matrix, 'm', 'k'> a;
  In<Form, Matrix, 'k', 'n'> b;
  InOut<Form, Matrix, 'm', 'n'> c;
  Coefficient<Form> alpha = 1;
  Coefficient<Form> beta = 0;

  static constexpr std::string_view name = "gemm";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_GEMM, f32_f64}};
  SHEAF_ARGUMENTS(a, b, c, alpha, beta)
};

/// The ops of this family.
using GemmOps = OpList<Gemm>;

}  // namespace schema

using Gemm = schema::Gemm<schema::Single>;

namespace each {
using Gemm = schema::Gemm<schema::Each>;
}  // namespace each

}  // namespace sheaf
