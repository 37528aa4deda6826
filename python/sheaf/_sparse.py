"""Matrices of dense blocks, of which only some are stored."""

import numbers
from typing import Any, Self, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._backends import HOST, Backend, backend_for, opened
from ._batch import Batch
from ._grid import Grid
from ._libraries import NUMPY, UNKNOWN, Array, Library
from ._matrices import Matrices
from ._members import Integers, Members, integer_array, integers
from ._ragged import data_type
from ._storage import Storage

Blocks: TypeAlias = Integers | tuple[Integers, Integers]


class BlockSparse:
    """A matrix of dense blocks of which only some are stored, in float32, float64, complex64 or complex128.

    It lives on one backend, or on a `Grid` of MPI ranks. There, all ranks must make the same calls in the same order,
    unless a call says that it is local, and the results have the same bits on any number of ranks.

    Make one with `from_scipy`, `from_blocks` or `identity`. Their `blocks` give the sizes of the blocks: one side for
    all, with the last cut short, or an array of sides, or a tuple of one of those for the rows and one for the columns.
    """

    __array_ufunc__ = None

    backend: Backend
    """Where the values are."""
    grid: Grid | None
    row_blocks: NDArray[np.int64]
    """The height of each block row."""
    col_blocks: NDArray[np.int64]
    """The width of each block column."""

    def __init__(self, core: _core.BlockSparse, backend: Backend, grid: Grid | None, library: Library | None) -> None:
        self._core = core
        self.backend = backend
        self.grid = grid
        self._library = library or (NUMPY if backend._on_host else UNKNOWN)
        self._lent: Storage | None = None
        self.row_blocks, self.col_blocks = core.block_sizes()
        self.row_blocks.flags.writeable = self.col_blocks.flags.writeable = False

    # ---- Making one ----

    @classmethod
    def from_scipy(
        cls,
        matrix: Any,
        blocks: Blocks | None = None,
        *,
        backend: Backend | str | None = None,
        grid: Grid | None = None,
        root: int | None = 0,
    ) -> Self:
        """Copies a SciPy sparse array, storing each block that holds an entry. A BSR array brings its own `blocks`.

        On a grid, each rank gives an array of the same shape and type, and only the entries of rank `root` count. With
        `root=None` those of all ranks add up, so that none needs the whole matrix.
        """
        if not hasattr(matrix, "tocoo") or len(matrix.shape) != 2:
            raise TypeError(f"expected a SciPy sparse array with two axes, not {type(matrix).__name__}")
        if blocks is None and not hasattr(matrix, "blocksize"):
            raise TypeError("from_scipy needs blocks, unless the array is in BSR format")
        if matrix.dtype not in (np.float32, np.float64, np.complex64, np.complex128):
            raise TypeError(f"a BlockSparse cannot hold {matrix.dtype}; convert the array with astype()")
        if grid and root is not None and not 0 <= root < grid.comm.size:
            raise ValueError(f"root is {root}, but the grid has {grid.comm.size} ranks")
        heights, widths = _block_sizes(matrix.blocksize if blocks is None else blocks, matrix.shape)
        entries = matrix.tocoo()
        given = slice(None if grid is None or root in (None, grid.rank) else 0)
        rows, cols = (integer_array(numbers[given], "indices") for numbers in (entries.row, entries.col))
        backend, ranks = _place(backend, grid)
        values = np.ascontiguousarray(entries.data[given])
        return cls(_core.BlockSparse.from_entries(ranks, heights, widths, rows, cols, values), backend, grid, None)

    @classmethod
    def from_blocks(
        cls, values: Matrices | Array, rows: Integers, cols: Integers, blocks: Blocks, *, grid: Grid | None = None
    ) -> Self:
        """Copies member i of `values` to the block `(rows[i], cols[i])`. Here the sizes in `blocks` must be arrays.

        Duplicates add, and on a grid any rank may give any blocks.
        """
        members = Matrices._coerce(values, grid.backend if grid else None)
        members._storage.follow_producer()
        heights, widths = (integer_array(sizes, "blocks") for sizes in _pair(blocks))
        backend, ranks = _place(None if grid else members.backend, grid)
        places = integer_array(rows, "rows"), integer_array(cols, "cols")
        source = members.copy() if members._set.is_conjugated else members
        core = _core.BlockSparse.from_blocks(ranks, heights, widths, *places, source._set)
        library = members._storage.library
        return cls(core, backend, grid, None if library.is_immutable else library)

    @classmethod
    def identity(
        cls,
        blocks: Integers,
        dtype: object = "float64",
        *,
        backend: Backend | str | None = None,
        grid: Grid | None = None,
    ) -> Self:
        """The identity whose diagonal blocks have these sides."""
        backend, ranks = _place(backend, grid)
        core = _core.BlockSparse.identity(ranks, data_type(dtype), integer_array(blocks, "blocks"))
        return cls(core, backend, grid, None)

    def copy(self) -> Self:
        """Another matrix with the same values."""
        return self._with(self._ready.dup())

    def conj(self) -> Self:
        """The complex conjugate, as a copy."""
        return self._with(self._ready.conjugated())

    @property
    def mT(self) -> Self:
        """The transpose, as a copy."""
        return self._with(self._ready.transposed())

    T = mT

    @property
    def mH(self) -> Self:
        """The conjugate transpose, as a copy."""
        return self._with(self._ready.adjoint())

    # ---- Looking ----

    def __repr__(self) -> str:
        (rows, cols), blocks = self.shape, f"{len(self.row_blocks)} x {len(self.col_blocks)} blocks"
        return f"<sheaf.BlockSparse: {rows} x {cols} of {self.dtype} in {blocks}, on {self.backend.name}>"

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of the whole matrix."""
        return int(self.row_blocks.sum()), int(self.col_blocks.sum())

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements."""
        return np.dtype(self._core.type().name)

    @property
    def blocks(self) -> Matrices:
        """This rank's stored blocks, as views, which stand for the matrix until a call adds or drops blocks. Local."""
        blocks = self._set_of(self._ready.blocks())
        self._lent = blocks._storage
        return blocks

    @blocks.setter
    def blocks(self, given: Matrices) -> None:
        """It only lets `blocks *= 2` and its like end, which have written the matrix already."""
        if not isinstance(given, Matrices) or given._storage is not self._lent:
            raise AttributeError("a matrix keeps its blocks; write blocks[:] = ... instead")

    @property
    def pattern(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The block row and the block column of each of `blocks`. Local."""
        return self._core.pattern()

    def diagonal_blocks(self) -> Matrices:
        """Copies of the blocks on the diagonal, on every rank."""
        return self._set_of(self._ready.diagonal_blocks())

    def to_scipy(self, *, local: bool = False) -> Any:
        """A SciPy CSR array of the elements that are not 0. Each rank gets them all, or with `local` its own."""
        from scipy import sparse

        parts = [self._ready.entries()]
        if self.grid and not local:
            parts = self.grid.comm.allgather(parts[0])
        rows, cols, real, imaginary = (np.concatenate(column) for column in zip(*parts, strict=True))
        values = real.astype(self.dtype)
        if self.dtype.kind == "c":
            values.imag = imaginary
        return sparse.csr_array((values, (rows, cols)), shape=self.shape)

    def to_dense(self) -> Any:
        """The whole matrix as an array, on every rank."""
        return Storage(self.backend, self._library, self._ready.to_dense()).view(self.shape, (self.shape[1], 1), 0)

    # ---- Numbers ----

    def block_count(self) -> int:
        """The stored blocks of all ranks."""
        return self._core.block_count()

    def filling(self) -> float:
        """The share of the elements that lie in stored blocks."""
        return self._core.filling()

    def trace(self) -> Any:
        """The sum of the diagonal, whose blocks must be square."""
        return self._number(self._ready.trace())

    def vdot(self, other: "BlockSparse") -> Any:
        """The sum of `conj(self[i, j]) * other[i, j]`."""
        return self._number(self._ready.inner(self._partner(other)))

    def norm(self) -> float:
        """The Frobenius norm."""
        return self._ready.frobenius_norm()

    def gershgorin_norm(self) -> float:
        """The largest sum of the absolute values in a row, which bounds the eigenvalues."""
        return self._ready.gershgorin_norm()

    # ---- Arithmetic ----

    def matmul(self, other: "BlockSparse", *, alpha: complex = 1, filter: float = 0) -> Self:
        """`alpha * self @ other`. A `filter` skips small products and drops blocks whose norm is below it.

        Each block of the result is then off by less than twice the filter.
        """
        return self._with(self._ready.product(self._partner(other), self._coefficient(alpha), float(filter)))

    def add_product(
        self,
        a: "BlockSparse",
        b: "BlockSparse",
        *,
        alpha: complex = 1,
        beta: complex = 1,
        filter: float = 0,
        retain_sparsity: bool = False,
    ) -> None:
        """Becomes `alpha * a @ b + beta * self`. With `retain_sparsity` it gains no blocks."""
        coefficients = self._coefficient(alpha), self._coefficient(beta)
        self._ready.add_product(self._partner(a), self._partner(b), *coefficients, float(filter), bool(retain_sparsity))

    def add_to_diagonal(self, value: complex) -> None:
        """Adds `value` times the identity, in place."""
        self._ready.add_to_diagonal(self._coefficient(value))

    def filter(self, threshold: float) -> None:
        """Drops the blocks whose Frobenius norm is below `threshold`, in place."""
        self._ready.filter(float(threshold))

    @overload
    def __matmul__(self, other: "BlockSparse") -> Self: ...
    @overload
    def __matmul__(self, other: Array) -> Any: ...
    def __matmul__(self, other: "BlockSparse | Array") -> Any:
        """With a dense vector or matrix, which every rank gives whole, the result is an array of its library."""
        return self.matmul(other) if isinstance(other, BlockSparse) else self._dense_product(other)

    def __add__(self, other: "BlockSparse") -> Self:
        return self._with(self._ready.sum(self._partner(other), 1))

    def __sub__(self, other: "BlockSparse") -> Self:
        return self._with(self._ready.sum(self._partner(other), -1))

    def __mul__(self, factor: complex) -> Self:
        return self.copy().__imul__(factor)

    __rmul__ = __mul__

    def __neg__(self) -> Self:
        return self * -1

    def __imul__(self, factor: complex) -> Self:
        self._ready.scale(self._coefficient(factor))
        return self

    def _dense_product(self, dense: Array) -> Any:
        given = Storage.of(dense, self.backend)
        rows, cols = self.shape
        if len(given.shape) not in (1, 2) or given.shape[0] != cols:
            raise ValueError(
                f"cannot multiply a matrix of shape {self.shape} by an array of shape {tuple(given.shape)}"
            )
        self._check_type(given.buffer.type)
        x = Members._from_array(given, 2)
        width = given.shape[1] if len(given.shape) == 2 else 1
        packed, y = Members._allocate(x, cols, width), Members._allocate(x, rows, width)
        Batch().copy(x, packed).run()
        if width != 0:
            self._ready.dense_product(packed._storage.buffer, y._storage.buffer)
        return y._storage.view([rows, width][: len(given.shape)], [width, 1][: len(given.shape)], 0)

    @property
    def _ready(self) -> _core.BlockSparse:
        """The matrix, after what has been written to its blocks from outside."""
        if self._lent:
            self._lent.follow_producer()
        return self._core

    def _with(self, core: _core.BlockSparse) -> Self:
        return type(self)(core, self.backend, self.grid, self._library)

    def _set_of(self, members: _core.Set) -> Matrices:
        storage = Storage(self.backend, self._library, _core.Buffer.of(members))
        return Matrices._make(storage, members, is_derived=True)

    def _partner(self, other: object) -> _core.BlockSparse:
        if not isinstance(other, BlockSparse):
            raise TypeError(f"expected a BlockSparse, not {type(other).__name__}")
        self._check_type(other._core.type())
        return other._ready

    def _check_type(self, other: _core.DataType) -> None:
        if other is not self._core.type():
            raise TypeError(f"one operand is {self.dtype} and the other {other.name}")

    def _coefficient(self, number: object) -> complex:
        if not isinstance(number, numbers.Complex) or (number.imag != 0 and self.dtype.kind != "c"):
            raise TypeError(f"{number!r} is no coefficient for a matrix of {self.dtype}")
        return complex(number)

    def _number(self, value: complex) -> complex:
        return value if self.dtype.kind == "c" else value.real


def _place(backend: Backend | str | None, grid: Grid | None) -> tuple[Backend, _core.Grid]:
    if grid is None:
        backend = opened(backend) or backend_for(HOST)
        return backend, _core.Grid.of(backend._core)
    if backend is not None:
        raise TypeError("give a backend or a grid, not both")
    return grid.backend, grid._core


def _pair(blocks: Any) -> tuple[Any, Any]:
    if not isinstance(blocks, tuple):
        return blocks, blocks
    if len(blocks) != 2:
        raise ValueError("a tuple of blocks has one entry for the rows and one for the columns; give sides as a list")
    return blocks


def _block_sizes(blocks: Blocks, shape: tuple[int, int]) -> list[NDArray[np.int64]]:
    both = []
    for given, length in zip(_pair(blocks), shape, strict=True):
        sizes = integers(given, "blocks")
        if isinstance(sizes, int):
            if sizes < 1:
                raise ValueError(f"a block's side must be at least 1, not {sizes}")
            sizes = np.minimum(sizes, length - np.arange(0, length, sizes))
        if sizes.sum() != length:
            raise ValueError(f"the blocks add up to {sizes.sum()}, but the matrix has the shape {shape}")
        both.append(sizes)
    return both
