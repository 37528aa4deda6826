# Written by scripts/generate-python. Do not edit.
"""A method for each op of the schema."""

from typing import Literal, Self

from ._calls import Calls, Coefficient, Operand


class Ops(Calls):
    """The ops of a `Batch`. Each records a call, and returns the batch."""

    __slots__ = ()

    def gemm(self, a: Operand, b: Operand, out: Operand, alpha: Coefficient = 1, beta: Coefficient = 0) -> Self:
        """`c = alpha * a * b + beta * c`. `beta == 0` never reads c, `alpha == 0` never reads a or b, and `k == 0`
        still scales c. With a and b in f16 or bf16, c has their type or f32, and all arithmetic is in f32.

        `out` is `c`. It writes `out`. Types: float16, bfloat16, float32, float64, complex64, complex128.
        """
        return self._add("gemm", a, b, out, alpha, beta)

    def gram(
        self,
        table: Operand,
        out: Operand,
        *,
        indices: Operand | None = None,
        weights: Operand | None = None,
        alpha: Coefficient = 1,
        beta: Coefficient = 0,
    ) -> Self:
        """`c = alpha * Σ weights[i] * xᵢ xᵢᵀ + beta * c`, where xᵢ is row `indices[i]` of the table. All of c is
        written, and the sum is exactly symmetric. `beta == 0` never reads c, and `alpha == 0` never reads the table
        or the weights.

        An index that is no row fails the item before it writes, with `out_of_range`, and the first such index as its
        detail.

        `out` is `c`. It writes `out`. Types: float32, float64.
        """
        return self._add("gram", table, indices, weights, out, alpha, beta)

    def dot(self, x: Operand, y: Operand, out: Operand) -> Self:
        """`result` = the sum of `x(i, j) * y(i, j)`, for two vectors or two matrices; 0 if they are empty. The inner
        product of complex ones takes `x.conjugated()`.

        `out` is `result`. It writes `out`. Types: float32, float64, complex64, complex128.
        """
        return self._add("dot", x, y, out)

    def axpy(self, x: Operand, y: Operand, alpha: Coefficient = 1) -> Self:
        """`y += alpha * x`. `alpha == 0` never reads x.

        It writes `y`. Types: float32, float64, complex64, complex128.
        """
        return self._add("axpy", x, y, alpha)

    def scale(self, x: Operand, alpha: Coefficient = 1) -> Self:
        """`x *= alpha`. It always multiplies, so use Fill to clear a NaN.

        It writes `x`. Types: float32, float64, complex64, complex128.
        """
        return self._add("scale", x, alpha)

    def fill(self, x: Operand, value: Coefficient = 0) -> Self:
        """Sets every element.

        It writes `x`. Types: float32, float64, complex64, complex128.
        """
        return self._add("fill", x, value)

    def hadamard(self, x: Operand, y: Operand, out: Operand) -> Self:
        """`result(i, j) = x(i, j) * y(i, j)`, correctly rounded in a real type. `result` may be x, y or both.

        `out` is `result`. It writes `out`. Types: float32, float64, complex64, complex128.
        """
        return self._add("hadamard", x, y, out)

    def copy(self, source: Operand, out: Operand) -> Self:
        """`to = from`. To transpose, pass `from.transposed()`. It converts between any two types as element_cast does,
        but refuses complex to real. A conjugated `from` must have the type of `to`.

        `source` is `from`. `out` is `to`. It writes `out`. Types: bool, int8, int16, int32, int64, uint8, uint16,
        uint32, uint64, float16, bfloat16, float32, float64, float8_e4m3fn, float8_e5m2, complex64, complex128.
        """
        return self._add("copy", source, out)

    def norm2(self, x: Operand, out: Operand) -> Self:
        """`result` = the square root of the sum of the `|x(i, j)|²`; 0 if x is empty. It is real. No square overflows
        or underflows, so the result is right whenever the type can hold it.

        `out` is `result`. It writes `out`. Types: float32, float64, complex64, complex128.
        """
        return self._add("norm2", x, out)

    def divide(self, x: Coefficient, y: Coefficient, out: Operand) -> Self:
        """`result = x / y`

        `out` is `result`. It writes `out`. Types: float32, float64.
        """
        return self._add("divide", x, y, out)

    def multiply(self, x: Coefficient, y: Coefficient, out: Operand) -> Self:
        """`result = x * y`

        `out` is `result`. It writes `out`. Types: float32, float64.
        """
        return self._add("multiply", x, y, out)

    def negate(self, x: Coefficient, out: Operand) -> Self:
        """`result = -x`

        `out` is `result`. It writes `out`. Types: float32, float64.
        """
        return self._add("negate", x, out)

    def square_root(self, x: Coefficient, out: Operand) -> Self:
        """`result` = the square root of x.

        `out` is `result`. It writes `out`. Types: float32, float64.
        """
        return self._add("square_root", x, out)

    def cholesky(self, a: Operand, *, triangle: Literal["lower", "upper"] = "lower") -> Self:
        """Replaces a triangle of the symmetric or Hermitian positive definite `a` with L, where `a = L Lᴴ`, or with Lᴴ.

        Fails at pivot k if that is not above 0. The first k rows and columns then hold their own factor, and the
        rest of the triangle is NaN.

        It writes `a`. Types: float32, float64, complex64, complex128.
        """
        return self._add("cholesky", a, triangle)

    def cholesky_solve(self, factor: Operand, b: Operand, *, triangle: Literal["lower", "upper"] = "lower") -> Self:
        """Replaces `b` with the x of `a x = b`. `b` is a vector, or has one column for each right-hand side. Fails if
        the factor's diagonal holds 0 or NaN.

        It writes `b`. Types: float32, float64, complex64, complex128.
        """
        return self._add("cholesky_solve", factor, b, triangle)

    def triangular_solve(
        self,
        a: Operand,
        b: Operand,
        *,
        side: Literal["left", "right"] = "left",
        triangle: Literal["lower", "upper"] = "lower",
        transposed: bool = False,
        unit_diagonal: bool = False,
    ) -> Self:
        """Replaces `b` with the x of `a x = b`, or on the right side of `x a = b`. Fails if the diagonal holds 0 or
        NaN.

        It writes `b`. Types: float32, float64, complex64, complex128.
        """
        return self._add("triangular_solve", a, b, side, triangle, transposed, unit_diagonal)

    def lu(self, a: Operand, pivots: Operand) -> Self:
        """Replaces the m x n matrix `a` with L below the diagonal and U on and above it, where `P a = L U` and L's
        diagonal is all ones. Each pivot is the first element of its column with the largest magnitude, or the first
        NaN. As in LAPACK, a complex magnitude is `|re| + |im|` here.

        Fails at the first pivot that is 0 or NaN, but completes the factors all the same.

        It writes `a`, `pivots`. Types: float32, float64, complex64, complex128.
        """
        return self._add("lu", a, pivots)

    def lu_solve(self, factors: Operand, pivots: Operand, b: Operand, *, transposed: bool = False) -> Self:
        """Replaces `b` with the x of `a x = b`, for a square `a`. Fails if U's diagonal holds 0 or NaN. A pivot that is
        no row fails it with `out_of_range`, and the pivot's number.

        It writes `b`. Types: float32, float64, complex64, complex128.
        """
        return self._add("lu_solve", factors, pivots, b, transposed)

    def qr(self, a: Operand, r: Operand, *, q: Operand | None = None) -> Self:
        """`a = q r`, by Householder reflections. q has orthonormal columns. r is zero below its diagonal, which is real
        and not negative.

        It writes `q`, `r`. Types: float32, float64, complex64, complex128.
        """
        return self._add("qr", a, q, r)

    def least_squares(
        self, a: Operand, b: Operand, x: Operand, *, rank: Operand | None = None, rcond: Coefficient = -1
    ) -> Self:
        """For each column of b, the x that minimises `‖a x - b‖`, and the shortest one if several do. `a` may be tall
        or wide, and of any rank.

        It writes `x`, `rank`. Types: float32, float64, complex64, complex128.
        """
        return self._add("least_squares", a, b, x, rank, rcond)

    def eigh(
        self,
        a: Operand,
        values: Operand,
        *,
        vectors: Operand | None = None,
        triangle: Literal["lower", "upper"] = "lower",
    ) -> Self:
        """The eigenvalues of a symmetric or Hermitian matrix, in ascending order, with orthonormal eigenvectors. The
        values are real.

        It writes `values`, `vectors`. Types: float32, float64, complex64, complex128.
        """
        return self._add("eigh", a, values, vectors, triangle)

    def svd(self, a: Operand, s: Operand, *, u: Operand | None = None, vt: Operand | None = None) -> Self:
        """`a = u diag(s) vt`, where s is real, descends, and is not negative. The columns of u and the rows of vt are
        orthonormal. The rule for signs holds for the rows of vt, or for the columns of u if vt is left out.

        It writes `s`, `u`, `vt`. Types: float32, float64, complex64, complex128.
        """
        return self._add("svd", a, s, u, vt)

    def embedding_bag(
        self,
        table: Operand,
        indices: Operand,
        output: Operand,
        *,
        offsets: Operand | None = None,
        mode: Literal["sum", "mean", "max"] = "sum",
        weights: Operand | None = None,
        padding_index: int | None = None,
    ) -> Self:
        """Row b of `output` = the sum, mean or maximum of `weights[i] * table[indices[i]]` over the i of bag b. An
        empty bag gives zeros.

        It writes `output`. Types: float16, bfloat16, float32, float64.
        """
        return self._add("embedding_bag", table, indices, offsets, output, mode, weights, padding_index)

    def scatter_add(
        self,
        table: Operand,
        indices: Operand,
        values: Operand,
        *,
        offsets: Operand | None = None,
        mode: Literal["sum", "mean", "max"] = "sum",
        weights: Operand | None = None,
        padding_index: int | None = None,
        alpha: Coefficient = 1,
    ) -> Self:
        """`table[indices[i]] += alpha * weights[i] * values[b]` for each i in order, where b is the bag that i is in.
        This is the reverse of EmbeddingBag, whose fields it shares. In f16 and bf16, a row's updates add in f32, and
        the sum is rounded once for the item. `alpha == 0` never reads the values.

        It writes `table`. Types: float16, bfloat16, float32, float64.
        """
        return self._add("scatter_add", table, indices, offsets, values, mode, weights, padding_index, alpha)

    def skip_gram(
        self,
        tokens: Operand,
        input: Operand,
        output: Operand,
        *,
        noise: Operand | None = None,
        paths: Operand | None = None,
        keep: Operand | None = None,
        position: Operand | None = None,
        window: int = 5,
        negatives: int = 5,
        seed: int = 0,
        streams: int = 1,
        per_pair: bool = False,
        rate: Coefficient = 0.025,
        final_rate: Coefficient | None = None,
    ) -> Self:
        """Trains the input row of each word near a token to predict that token.

        It writes `input`, `output`. Types: float32.
        """
        return self._add(
            "skip_gram",
            tokens,
            input,
            output,
            noise,
            paths,
            keep,
            position,
            window,
            negatives,
            seed,
            streams,
            per_pair,
            rate,
            final_rate,
        )

    def cbow(
        self,
        tokens: Operand,
        input: Operand,
        output: Operand,
        *,
        noise: Operand | None = None,
        paths: Operand | None = None,
        keep: Operand | None = None,
        position: Operand | None = None,
        window: int = 5,
        negatives: int = 5,
        seed: int = 0,
        streams: int = 1,
        rate: Coefficient = 0.05,
        final_rate: Coefficient | None = None,
    ) -> Self:
        """Trains the mean of the input rows near a token to predict that token. The fields are those of SkipGram.

        It writes `input`, `output`. Types: float32.
        """
        return self._add(
            "cbow",
            tokens,
            input,
            output,
            noise,
            paths,
            keep,
            position,
            window,
            negatives,
            seed,
            streams,
            rate,
            final_rate,
        )
