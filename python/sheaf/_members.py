"""What a batch needs to know of a set: its storage, and where its members lie."""

import operator
from typing import Any, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._backends import Backend
from ._libraries import Array
from ._storage import Storage, to_host

Integers: TypeAlias = SupportsIndex | ArrayLike | Array
"""One integer, or a sequence or array of them from any library."""

Sizes: TypeAlias = int | NDArray[np.int64]
"""One number for all members, or one for each."""


class Members:
    """A set in a storage. It never changes, though its values do.

    A plain array that stands for one matrix becomes a lone set, whose one member serves every item of a call.
    """

    __slots__ = ("_is_derived", "_is_packed", "_set", "_sizes", "_storage")

    _storage: Storage
    _set: _core.Set
    _sizes: tuple[Sizes, Sizes] | None  # rows and columns, once they are known
    _is_derived: bool  # it is a selection, a transpose or a conjugate
    _is_packed: bool  # the members fill the buffer, in order and by rows

    @classmethod
    def _make(
        cls,
        storage: Storage,
        members: _core.Set,
        sizes: tuple[Sizes, Sizes] | None = None,
        is_derived: bool = False,
        is_packed: bool = False,
    ) -> Self:
        self = object.__new__(cls)
        self._storage, self._set, self._sizes = storage, members, sizes
        self._is_derived, self._is_packed = is_derived, is_packed
        return self

    def _become(self, other: "Members") -> Self:
        for name in Members.__slots__:
            setattr(self, name, getattr(other, name))
        return self

    @classmethod
    def _from_array(cls, storage: Storage, rank: int) -> Self:
        """An array with more axes than `rank`, which is that of a member, is a stack. Any other is lone."""
        is_stack = len(storage.shape) > rank
        shape, strides = (storage.shape, storage.strides) if is_stack else ([1, *storage.shape], [0, *storage.strides])
        if len(shape) > 3:
            raise ValueError(f"an array of shape {tuple(shape)} has too many axes; reshape it to a stack of matrices")
        shape, strides = [*shape, 1, 1][:3], [*strides, 1, 1][:3]
        members = _core.Array.in_buffer(storage.buffer, shape, strides, storage.origin).matrices()
        sizes = shape[1], shape[2]
        return cls._make(storage, members if is_stack else members.lone(), sizes, is_packed=storage.is_packed)

    @classmethod
    def _allocate(cls, like: "Members", rows: Sizes, cols: Sizes, dtype: _core.DataType | None = None) -> Self:
        """Packed members with any values, which have the count, backend, library and by default the type of `like`."""
        model = like._storage
        count = len(like._set)
        buffer = _core.Buffer.allocate(model.backend._core, dtype or model.buffer.type, elements(count, rows, cols))
        members = buffer.set(count, rows, cols)
        storage = Storage(model.backend, model.library, buffer)
        return cls._make(storage, members.lone() if like._set.is_lone else members, (rows, cols), is_packed=True)

    @property
    def _shapes(self) -> tuple[Sizes, Sizes]:
        if self._sizes is None:
            rows, cols = self._columns(2)
            self._sizes = rows, cols
        return self._sizes

    def _columns(self, fields: int = 5) -> NDArray[np.int64]:
        """The first few of: rows, columns, offsets, row strides and column strides."""
        return self._set.columns(fields).reshape(fields, len(self._set))

    @property
    def backend(self) -> Backend:
        """Where the values are, and where work on them runs."""
        return self._storage.backend


def elements(count: int, rows: Sizes, cols: Sizes) -> int:
    """How many the members have together."""
    if isinstance(rows, int):
        return rows * (cols * count if isinstance(cols, int) else int(cols.sum()))
    return cols * int(rows.sum()) if isinstance(cols, int) else int(rows.dot(cols))


def integers(given: Any, name: str) -> Sizes:
    """An int, or a contiguous array of int64 on the host."""
    if type(given) is int and abs(given) < 2**63:
        return given
    array = to_host(given)
    if type(given) is int or (array.dtype == np.uint64 and array.max(initial=0) >= 2**63):
        raise ValueError(f"{name} must fit 64 bits with a sign")
    if array.size != 0 and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    if array.ndim > 1:
        raise ValueError(f"{name} must have one axis, not the shape {array.shape}")
    return operator.index(array) if array.ndim == 0 else np.ascontiguousarray(array, np.int64)


def integer_array(given: Any, name: str) -> NDArray[np.int64]:
    array = integers(given, name)
    if isinstance(array, int):
        raise TypeError(f"{name} must be an array of integers, not one integer")
    return array


def backend_among(operands: tuple[object, ...]) -> Backend | None:
    """That of the first set, which plain arrays then use too."""
    for operand in operands:
        if isinstance(operand, Members):
            return operand._storage.backend
    return None
