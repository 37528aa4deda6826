// The operations that a Batch takes. Except in Copy, all matrices of one item have one type, f32 or f64.
//
// An output must not share an element with an input of its item, or with a coefficient. Axpy and Copy accept the
// identical view.
#pragma once

#include "sheaf/operands.hpp"

namespace sheaf {

/// `c = alpha * a * b + beta * c`, where a is m x k, b is k x n and c is m x n.
/// `beta == 0` never reads c, `alpha == 0` never reads a or b, and `k == 0` still scales c.
struct Gemm {
  Matrix a;
  Matrix b;
  Matrix c;
  Scalar alpha = 1;
  Scalar beta = 0;
};

/// `result` = the sum of `x[i] * y[i]`; 0 for empty vectors.
struct Dot {
  Vector x;
  Vector y;
  Element result;
};

/// `y += alpha * x`, for two vectors or two matrices of one size. `alpha == 0` never reads x.
struct Axpy {
  Matrix x;
  Matrix y;
  Scalar alpha = 1;
};

/// `x *= alpha`, for a vector or a matrix. It always multiplies, so use Fill to clear a NaN.
struct Scale {
  Matrix x;
  Scalar alpha = 1;
};

/// Sets every element of a vector or a matrix.
struct Fill {
  Matrix x;
  Scalar value = 0;
};

/// `to = from`, for two vectors or two matrices of one size. To transpose, pass `from.transposed()`.
/// It converts between any two types as element_cast does, but refuses complex to real.
struct Copy {
  Matrix from;
  Matrix to;
};

/// `result` = the square root of the sum of x's squares, for a vector or a matrix; 0 if it is empty. No square
/// overflows or underflows, so the result is right whenever the type can hold it.
struct Norm2 {
  Matrix x;
  Element result;
};

// Arithmetic on single elements, so that an iteration needs no trip to the host. x and y are rounded to the result's
// type, and may be the result itself. IEEE 754 gives the result, also where that is infinite or NaN.

/// `result = x / y`
struct Divide {
  Scalar x;
  Scalar y;
  Element result;
};

/// `result = x * y`
struct Multiply {
  Scalar x;
  Scalar y;
  Element result;
};

/// `result = -x`
struct Negate {
  Scalar x;
  Element result;
};

/// `result` = the square root of x.
struct SquareRoot {
  Scalar x;
  Element result;
};

}  // namespace sheaf
