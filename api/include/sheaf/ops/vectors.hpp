// Element-wise ops, reductions, and arithmetic on single elements. fields.hpp explains how an op is stated.
//
// A Vector is a Matrix too. An output must not share an element with an input of its item, or with a scalar, but
// where an op is `in_place`, it may be the identical view.
#pragma once

#include "sheaf/ops/fields.hpp"

namespace sheaf {
namespace schema {

/// `result` = the sum of `x(i, j) * y(i, j)`, for two vectors or two matrices; 0 if they are empty. The inner
/// product of complex ones takes `x.conjugated()`.
template <class Form>
struct Dot {
  In<Form, Matrix, 'm', 'n'> x;
  In<Form, Matrix, 'm', 'n'> y;
  Out<Form, Element> result;

  static constexpr std::string_view name = "dot";
  static constexpr std::array signatures{TypeSignature{.number = SHEAF_OP_DOT, .types = f32_f64, .vectors_only = true},
                                         TypeSignature{SHEAF_OP_MATRIX_DOT, f32_f64},
                                         TypeSignature{SHEAF_OP_COMPLEX_DOT, complex_types}};
  SHEAF_ARGUMENTS(x, y, result)
};

/// `y += alpha * x`. `alpha == 0` never reads x.
template <class Form>
struct Axpy {
  In<Form, Matrix, 'm', 'n'> x;
  InOut<Form, Matrix, 'm', 'n'> y;
  Coefficient<Form> alpha = 1;

  static constexpr std::string_view name = "axpy";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_AXPY, f32_f64},
                                         TypeSignature{SHEAF_OP_COMPLEX_AXPY, complex_types}};
  static constexpr InPlace in_place = InPlace::on_inputs;
  SHEAF_ARGUMENTS(x, y, alpha)
};

/// `x *= alpha`. It always multiplies, so use Fill to clear a NaN.
template <class Form>
struct Scale {
  InOut<Form, Matrix> x;
  Coefficient<Form> alpha = 1;

  static constexpr std::string_view name = "scale";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_SCALE, f32_f64},
                                         TypeSignature{SHEAF_OP_COMPLEX_SCALE, complex_types}};
  SHEAF_ARGUMENTS(x, alpha)
};

/// Sets every element.
template <class Form>
struct Fill {
  Out<Form, Matrix> x;
  Coefficient<Form> value = 0;

  static constexpr std::string_view name = "fill";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_FILL, f32_f64},
                                         TypeSignature{SHEAF_OP_COMPLEX_FILL, complex_types}};
  SHEAF_ARGUMENTS(x, value)
};

/// `result(i, j) = x(i, j) * y(i, j)`, correctly rounded in a real type. `result` may be x, y or both.
template <class Form>
struct Hadamard {
  In<Form, Matrix, 'm', 'n'> x;
  In<Form, Matrix, 'm', 'n'> y;
  Out<Form, Matrix, 'm', 'n'> result;

  static constexpr std::string_view name = "hadamard";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_HADAMARD, f32_f64},
                                         TypeSignature{SHEAF_OP_COMPLEX_HADAMARD, complex_types}};
  static constexpr InPlace in_place = InPlace::on_inputs;
  SHEAF_ARGUMENTS(x, y, result)
};

/// `to = from`. To transpose, pass `from.transposed()`. It converts between any two types as element_cast does, but
/// refuses complex to real. A conjugated `from` must have the type of `to`.
template <class Form>
struct Copy {
  In<Form, Matrix, 'm', 'n'> from;
  Out<Form, Matrix, 'm', 'n'> to;

  static constexpr std::string_view name = "copy";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_COPY, all_types, {any_listed, t}},
                                         TypeSignature{SHEAF_OP_CONJUGATE_COPY, complex_types}};
  static constexpr InPlace in_place = InPlace::on_inputs;
  SHEAF_ARGUMENTS(from, to)
};

/// `result` = the square root of the sum of the `|x(i, j)|²`; 0 if x is empty. It is real. No square overflows or
/// underflows, so the result is right whenever the type can hold it.
template <class Form>
struct Norm2 {
  In<Form, Matrix> x;
  Out<Form, Element> result;

  static constexpr std::string_view name = "norm2";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_NORM2, f32_f64},
                                         TypeSignature{SHEAF_OP_COMPLEX_NORM2, complex_types, {t, real_of_t}}};
  SHEAF_ARGUMENTS(x, result)
};

// Arithmetic on single elements, so that an iteration needs no trip to the host. x and y are rounded to the result's
// type. IEEE 754 gives the result, also where that is infinite or NaN.

/// `result = x / y`
template <class Form>
struct Divide {
  Coefficient<Form> x;
  Coefficient<Form> y;
  Out<Form, Element> result;

  static constexpr std::string_view name = "divide";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_DIVIDE, f32_f64}};
  static constexpr InPlace in_place = InPlace::on_coefficients;
  SHEAF_ARGUMENTS(x, y, result)
};

/// `result = x * y`
template <class Form>
struct Multiply {
  Coefficient<Form> x;
  Coefficient<Form> y;
  Out<Form, Element> result;

  static constexpr std::string_view name = "multiply";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_MULTIPLY, f32_f64}};
  static constexpr InPlace in_place = InPlace::on_coefficients;
  SHEAF_ARGUMENTS(x, y, result)
};

/// `result = -x`
template <class Form>
struct Negate {
  Coefficient<Form> x;
  Out<Form, Element> result;

  static constexpr std::string_view name = "negate";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_NEGATE, f32_f64}};
  static constexpr InPlace in_place = InPlace::on_coefficients;
  SHEAF_ARGUMENTS(x, result)
};

/// `result` = the square root of x.
template <class Form>
struct SquareRoot {
  Coefficient<Form> x;
  Out<Form, Element> result;

  static constexpr std::string_view name = "square_root";
  static constexpr std::array signatures{TypeSignature{SHEAF_OP_SQUARE_ROOT, f32_f64}};
  static constexpr InPlace in_place = InPlace::on_coefficients;
  SHEAF_ARGUMENTS(x, result)
};

/// The ops of this family.
using VectorOps = OpList<Dot, Axpy, Scale, Fill, Hadamard, Copy, Norm2, Divide, Multiply, Negate, SquareRoot>;

}  // namespace schema

using Dot = schema::Dot<schema::Single>;
using Axpy = schema::Axpy<schema::Single>;
using Scale = schema::Scale<schema::Single>;
using Fill = schema::Fill<schema::Single>;
using Hadamard = schema::Hadamard<schema::Single>;
using Copy = schema::Copy<schema::Single>;
using Norm2 = schema::Norm2<schema::Single>;
using Divide = schema::Divide<schema::Single>;
using Multiply = schema::Multiply<schema::Single>;
using Negate = schema::Negate<schema::Single>;
using SquareRoot = schema::SquareRoot<schema::Single>;

namespace each {
using Dot = schema::Dot<schema::Each>;
using Axpy = schema::Axpy<schema::Each>;
using Scale = schema::Scale<schema::Each>;
using Fill = schema::Fill<schema::Each>;
using Hadamard = schema::Hadamard<schema::Each>;
using Copy = schema::Copy<schema::Each>;
using Norm2 = schema::Norm2<schema::Each>;
using Divide = schema::Divide<schema::Each>;
using Multiply = schema::Multiply<schema::Each>;
using Negate = schema::Negate<schema::Each>;
using SquareRoot = schema::SquareRoot<schema::Each>;
}  // namespace each

}  // namespace sheaf
