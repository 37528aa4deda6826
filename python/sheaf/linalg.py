"""NumPy's and SciPy's linear algebra, for each member of a set.

These run at once, allocate their results in the library of their inputs, and never change those inputs. In place of a
set they take a stack, or one matrix or vector for all members. If members fail, the `LinAlgError` says which, and its
`result` holds all the others.
"""

from typing import Any, Literal, NamedTuple, TypeVar, overload

import numpy as np

from ._batch import Batch
from ._core import DataType
from ._eager import computed, copying, leader
from ._errors import LinAlgError
from ._libraries import Array
from ._matrices import Matrices, Vectors, matrices_or_vectors
from ._members import Members, Sizes, backend_among
from ._ragged import check_one_type

__all__ = [
    "EighResult",
    "LinAlgError",
    "QRResult",
    "SVDResult",
    "cholesky",
    "eigh",
    "eigvalsh",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "norm",
    "qr",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
]

_Sides = TypeVar("_Sides", Matrices, Vectors)
_Transposition = Literal[0, 1, 2, "N", "T", "C"]


class QRResult(NamedTuple):
    Q: Matrices
    R: Matrices


class EighResult(NamedTuple):
    eigenvalues: Vectors
    eigenvectors: Matrices


class SVDResult(NamedTuple):
    U: Matrices
    S: Vectors
    Vh: Matrices


def cholesky(a: Matrices | Array, /, *, upper: bool = False) -> Matrices:
    """The lower triangular L with `a = L @ L.mH`, or with `upper` its adjoint. Only that triangle of `a` is read."""
    a = Matrices._coerce(a, None)
    factor = Matrices._allocate(a, *a._shapes)
    batch = copying(a, factor).cholesky(factor, triangle="upper" if upper else "lower")
    return computed(batch.fill(_other_triangle(factor, upper)), factor)


@overload
def solve(a: Matrices | Array, b: _Sides) -> _Sides: ...
@overload
def solve(a: Matrices | Array, b: Array) -> Any: ...
def solve(a: Matrices | Array, b: Matrices | Vectors | Array) -> Any:
    """The x with `a @ x = b`, for a square `a`, by LU with partial pivoting."""
    a, b = _system(a, b)
    x = _room_for(a, b)
    batch, factors, pivots = _factoring(a, copying(b, x))
    return computed(batch.lu_solve(factors, pivots, x), x)


@overload
def solve_triangular(
    a: Matrices | Array, b: _Sides, trans: _Transposition = 0, lower: bool = False, unit_diagonal: bool = False
) -> _Sides: ...
@overload
def solve_triangular(
    a: Matrices | Array, b: Array, trans: _Transposition = 0, lower: bool = False, unit_diagonal: bool = False
) -> Any: ...
def solve_triangular(
    a: Matrices | Array,
    b: Matrices | Vectors | Array,
    trans: _Transposition = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
) -> Any:
    """The x with `a @ x = b`, for a triangular `a`. With `trans` 1 or "T" it takes `a.mT`, and with 2 or "C" `a.mH`."""
    a, b = _system(a, b)
    a, transposed = _as_asked(a, trans)
    x = _room_for(a, b)
    batch = copying(b, x)
    batch.triangular_solve(
        a, x, triangle="lower" if lower else "upper", transposed=transposed, unit_diagonal=unit_diagonal
    )
    return computed(batch, x)


def lu_factor(a: Matrices | Array) -> tuple[Matrices, Vectors]:
    """L and U in one matrix, and the pivots: step i swapped row i with row `pivots[i]`. A singular member fails."""
    batch, factors, pivots = _factoring(Matrices._coerce(a, None))
    return computed(batch, (factors, pivots))


@overload
def lu_solve(lu_and_piv: tuple[Matrices | Array, Vectors | Array], b: _Sides, trans: _Transposition = 0) -> _Sides: ...
@overload
def lu_solve(lu_and_piv: tuple[Matrices | Array, Vectors | Array], b: Array, trans: _Transposition = 0) -> Any: ...
def lu_solve(
    lu_and_piv: tuple[Matrices | Array, Vectors | Array], b: Matrices | Vectors | Array, trans: _Transposition = 0
) -> Any:
    """The x with `a @ x = b`, from the result of `lu_factor(a)`. `trans` is as in `solve_triangular`."""
    factors, b = _system(lu_and_piv[0], b)
    factors, transposed = _as_asked(factors, trans)
    x = _room_for(factors, b)
    return computed(copying(b, x).lu_solve(factors, lu_and_piv[1], x, transposed=transposed), x)


def inv(a: Matrices | Array) -> Matrices:
    """The inverses. To apply them, `solve` is quicker and more accurate."""
    a = Matrices._coerce(a, None)
    batch, factors, pivots = _factoring(a)
    x = Matrices._allocate(a, *a._shapes)
    return computed(batch.fill(x).fill(_diagonals(x), value=1).lu_solve(factors, pivots, x), x)


@overload
def qr(a: Matrices | Array, mode: Literal["reduced"] = "reduced") -> QRResult: ...
@overload
def qr(a: Matrices | Array, mode: Literal["r"]) -> Matrices: ...
def qr(a: Matrices | Array, mode: str = "reduced") -> QRResult | Matrices:
    """The thin factors of `a = Q @ R`, or with mode "r" only R. The diagonal of R is real and not negative."""
    if mode not in ("reduced", "r"):
        raise ValueError(f"mode must be 'reduced' or 'r', not {mode!r}")
    a = Matrices._coerce(a, None)
    (rows, cols), least = a._shapes, _least_side(a)
    r = Matrices._allocate(a, least, cols)
    if mode == "r":
        return computed(Batch().qr(a, r), r)
    q = Matrices._allocate(a, rows, least)
    return computed(Batch().qr(a, r, q=q), QRResult(q, r))


@overload
def lstsq(a: Matrices | Array, b: _Sides, rcond: float | None = None) -> _Sides: ...
@overload
def lstsq(a: Matrices | Array, b: Array, rcond: float | None = None) -> Any: ...
def lstsq(a: Matrices | Array, b: Matrices | Vectors | Array, rcond: float | None = None) -> Any:
    """The x that minimises `norm(a @ x - b)`, and the shortest one if several do. Unlike NumPy's, it returns only x.

    Singular values up to `rcond` times the largest count as 0. None, or a negative number, selects about
    `eps * max(rows, cols)`. `Batch.least_squares` also gives the ranks.
    """
    a, b = _system(a, b)
    x = b._allocate(leader(a, b), a._shapes[1], b._shapes[1])
    return computed(Batch().least_squares(a, b, x, rcond=-1 if rcond is None else rcond), x)


def eigh(a: Matrices | Array, UPLO: Literal["L", "U"] = "L") -> EighResult:
    """The ascending eigenvalues of symmetric or Hermitian matrices, and their eigenvectors as columns."""
    a = Matrices._coerce(a, None)
    values, vectors = _real_vectors(a, a._shapes[0]), Matrices._allocate(a, *a._shapes)
    return computed(Batch().eigh(a, values, vectors=vectors, triangle=_triangle(UPLO)), EighResult(values, vectors))


def eigvalsh(a: Matrices | Array, UPLO: Literal["L", "U"] = "L") -> Vectors:
    """Only the eigenvalues of `eigh`."""
    a = Matrices._coerce(a, None)
    values = _real_vectors(a, a._shapes[0])
    return computed(Batch().eigh(a, values, triangle=_triangle(UPLO)), values)


@overload
def svd(a: Matrices | Array, full_matrices: bool = False, compute_uv: Literal[True] = True) -> SVDResult: ...
@overload
def svd(a: Matrices | Array, full_matrices: bool = False, *, compute_uv: Literal[False]) -> Vectors: ...
def svd(a: Matrices | Array, full_matrices: bool = False, compute_uv: bool = True) -> SVDResult | Vectors:
    """The thin factors of `a = U * S @ Vh`, where S descends. Unlike in NumPy, there are no full matrices."""
    if not compute_uv:
        return svdvals(a)
    a = Matrices._coerce(a, None)
    (rows, cols), least = a._shapes, _least_side(a)
    if full_matrices and np.any(rows != cols):
        raise ValueError("svd gives only thin factors; pass full_matrices=False")
    u, s, vh = Matrices._allocate(a, rows, least), _real_vectors(a, least), Matrices._allocate(a, least, cols)
    return computed(Batch().svd(a, s, u=u, vt=vh), SVDResult(u, s, vh))


def svdvals(a: Matrices | Array) -> Vectors:
    """Only the singular values, which descend."""
    a = Matrices._coerce(a, None)
    s = _real_vectors(a, _least_side(a))
    return computed(Batch().svd(a, s), s)


def norm(x: Matrices | Vectors | Array, ord: Literal["fro", 2] | None = None) -> Any:
    """An array of each matrix's Frobenius norm, or each vector's 2-norm. No square overflows or underflows."""
    x = matrices_or_vectors(x, None)
    if ord not in (None, "fro" if isinstance(x, Matrices) else 2):
        raise ValueError(f"norm gives the Frobenius norm of matrices and the 2-norm of vectors, not the norm {ord!r}")
    norms = _real_vectors(x, 1)
    return computed(Batch().norm2(x, norms), norms).values


def _system(a: Matrices | Array, b: Matrices | Vectors | Array) -> tuple[Matrices, Matrices | Vectors]:
    matrices = Matrices._coerce(a, backend_among((a, b)))
    sides = matrices_or_vectors(b, matrices.backend)
    check_one_type(matrices, sides)
    return matrices, sides


def _room_for(a: Matrices, b: Matrices | Vectors) -> Matrices | Vectors:
    return b._allocate(leader(a, b), *b._shapes)


def _factoring(a: Matrices, batch: Batch | None = None) -> tuple[Batch, Matrices, Vectors]:
    factors = Matrices._allocate(a, *a._shapes)
    pivots = Vectors._allocate(a, _least_side(a), 1, DataType.int32)
    return copying(a, factors, batch).lu(factors, pivots), factors, pivots


def _as_asked(a: Matrices, trans: _Transposition) -> tuple[Matrices, bool]:
    """The matrices, and whether the op is to transpose them."""
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return a.conj() if trans in (2, "C") else a, trans not in (0, "N")


def _triangle(uplo: str) -> Literal["lower", "upper"]:
    if uplo not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {uplo!r}")
    return "lower" if uplo in "Ll" else "upper"


def _least_side(a: Matrices) -> Sizes:
    rows, cols = a._shapes
    return min(rows, cols) if isinstance(rows, int) and isinstance(cols, int) else np.minimum(rows, cols)


def _real_vectors(like: Members, lengths: Sizes) -> Vectors:
    own = like._storage.buffer.type
    real = {DataType.complex64: DataType.float32, DataType.complex128: DataType.float64}.get(own, own)
    return Vectors._allocate(like, lengths, 1, real)


def _diagonals(result: Matrices) -> Members:
    rows, cols, offsets = result._columns(3)
    diagonals = result._storage.buffer.set(len(result), np.minimum(rows, cols), 1, offsets, cols + 1, 1)
    return Members._make(result._storage, diagonals)


def _other_triangle(result: Matrices, upper: bool) -> Members:
    """What a factor leaves unused, as the rest of each of its rows. Matrices that are not square are refused later."""
    rows, cols, offsets = result._columns(3)
    counts = np.where(rows == cols, np.maximum(rows - 1, 0), 0)
    side, start = np.repeat(rows, counts), np.repeat(offsets, counts)
    row = np.arange(len(side)) - np.repeat(np.cumsum(counts) - counts, counts)
    lengths, starts = (row + 1, start + (row + 1) * side) if upper else (side - 1 - row, start + row * (side + 1) + 1)
    return Members._make(result._storage, result._storage.buffer.set(len(side), 1, lengths, starts))
