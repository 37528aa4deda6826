"""Sets of matrices and of vectors, and their products."""

from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from . import _layout
from ._backends import Backend
from ._batch import Batch
from ._eager import computed, leader
from ._libraries import Array
from ._members import Integers, Members
from ._ragged import Ragged, check_one_type
from ._storage import Storage


class Matrices(Ragged):
    """Many matrices of any sizes, as a view of one array of NumPy, PyTorch, CuPy or another library with DLPack.

    `Matrices(stack)` takes an array with three axes. `Matrices(values, rows=m, cols=n)` takes one with one axis, in
    which the members lie one after another, by rows or with `order="F"` by columns. To place them freely, give
    `offsets`, and perhaps `strides=(row_strides, col_strides)`. Each of these is one integer for all members or an
    array with one for each, and counts elements.

    The array's device picks the backend, unless `backend` is given. In arithmetic, a plain array is one matrix for all
    members, or a stack.
    """

    __slots__ = ()
    _rank = 2

    def __init__(
        self,
        values: Array,
        rows: Integers | None = None,
        cols: Integers | None = None,
        *,
        offsets: Integers | None = None,
        order: _layout.Order = "C",
        strides: tuple[Integers, Integers] | None = None,
        backend: Backend | str | None = None,
    ) -> None:
        storage = Storage.of(values, backend)
        if rows is not None and cols is not None:
            self._become(_layout.flat(storage, rows, cols, offsets, order, strides))
        elif rows is None and cols is None and offsets is None and strides is None and order == "C":
            self._become(_layout.stacked(storage, 2))
        else:
            raise TypeError("give both rows and cols, or only a stack")

    @property
    def rows(self) -> NDArray[np.int64]:
        """The height of each member."""
        return self._size_array(0)

    @property
    def cols(self) -> NDArray[np.int64]:
        """The width of each member."""
        return self._size_array(1)

    @property
    def mT(self) -> Self:
        """The transposes, without a copy."""
        sizes = self._sizes and (self._sizes[1], self._sizes[0])
        return self._make(self._storage, self._set.transposed(), sizes, is_derived=True)

    @property
    def mH(self) -> Self:
        """The conjugate transposes, without a copy."""
        return self.mT.conj()

    @overload
    def __matmul__(self, other: "Matrices") -> "Matrices": ...
    @overload
    def __matmul__(self, other: "Vectors") -> "Vectors": ...
    @overload
    def __matmul__(self, other: Array) -> Any: ...
    def __matmul__(self, other: "Matrices | Vectors | Array") -> Any:
        """The product of each member with its partner. An array with one axis is one vector for all."""
        return _product(self, matrices_or_vectors(other, self.backend))

    def __rmatmul__(self, other: Array) -> Any:
        return matrices_or_vectors(other, self.backend) @ self

    def __imatmul__(self, other: "Matrices | Array") -> Self:  # type: ignore[misc]
        Batch().copy(self._apart(self @ other), self).run()
        return self


class Vectors(Ragged):
    """Many vectors of any lengths, as a view of one array.

    `Vectors(stack)` takes the rows of an array with two axes. `Vectors(values, lengths=n)` takes one with one axis, in
    which the members lie one after another, or at `offsets`. The rest is as for `Matrices`.
    """

    __slots__ = ()
    _rank = 1

    def __init__(
        self,
        values: Array,
        lengths: Integers | None = None,
        *,
        offsets: Integers | None = None,
        backend: Backend | str | None = None,
    ) -> None:
        storage = Storage.of(values, backend)
        if lengths is not None:
            self._become(_layout.flat(storage, lengths, 1, offsets))
        elif offsets is None:
            self._become(_layout.stacked(storage, 1))
        else:
            raise TypeError("offsets need lengths")

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The length of each member."""
        return self._size_array(0)

    @overload
    def __matmul__(self, other: Matrices) -> "Vectors": ...
    @overload
    def __matmul__(self, other: "Vectors | Array") -> Any: ...
    def __matmul__(self, other: "Matrices | Vectors | Array") -> Any:
        """With matrices, each vector is a row. With vectors, the result is an array of the sums of products."""
        partner = matrices_or_vectors(other, self.backend)
        if isinstance(partner, Matrices):
            return _product(partner.mT, self)
        sums = Vectors._allocate(leader(self, partner), 1, 1)
        return computed(Batch().dot(self, partner, sums), sums).values

    def __rmatmul__(self, other: Array) -> Any:
        return matrices_or_vectors(other, self.backend) @ self

    def __imatmul__(self, other: Matrices | Array) -> Self:  # type: ignore[misc]
        Batch().copy(self._apart(_product(Matrices._coerce(other, self.backend).mT, self)), self).run()
        return self


def matrices_or_vectors(given: Any, backend: Backend | None) -> Matrices | Vectors:
    """As in NumPy, a plain array is a vector only if it has one axis."""
    if isinstance(given, (Matrices, Vectors)):
        return given
    return (Vectors if len(getattr(given, "shape", ())) == 1 else Matrices)._coerce(given, backend)


def _product(a: Matrices, b: Matrices | Vectors) -> Members:
    check_one_type(a, b)
    result = b._allocate(leader(a, b), a._shapes[0], b._shapes[1])
    return computed(Batch().gemm(a, b, result), result)
