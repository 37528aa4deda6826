"""What `Matrices` and `Vectors` share: looking at members, picking them, and arithmetic element by element."""

import numbers
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _layout
from ._backends import Backend
from ._batch import Batch
from ._eager import computed, copying, leader
from ._libraries import Array
from ._members import Integers, Members, Sizes, integers
from ._storage import Storage, to_host


class Ragged(Members):
    """The base of `Matrices` and `Vectors`."""

    __slots__ = ()
    __array_ufunc__ = None  # so that NumPy leaves `array * set` to the set
    _rank: ClassVar[int]  # of a member

    @classmethod
    def from_segments(cls, values: Array, ptr: Integers | None = None, *, backend: Backend | str | None = None) -> Self:
        """A view in which member i is `values[ptr[i]:ptr[i + 1]]`, as in PyG. A jagged tensor needs no `ptr`."""
        return object.__new__(cls)._become(_layout.segments(values, ptr, cls._rank, backend))

    @classmethod
    def from_list(cls, arrays: Iterable[Array | ArrayLike], *, backend: Backend | str | None = None) -> Self:
        """Copies the arrays into one new array of their library."""
        return object.__new__(cls)._become(_layout.concatenated(arrays, cls._rank, backend))

    @classmethod
    def _coerce(cls, given: object, backend: Backend | None) -> Self:
        """A set of this class, or an array as one."""
        if isinstance(given, cls):
            return given
        if isinstance(given, Members):
            raise TypeError(f"expected {cls.__name__}, not {type(given).__name__}")
        storage = Storage.of(given, backend)  # type: ignore[arg-type]
        if len(storage.shape) - cls._rank not in (0, 1):
            raise ValueError(f"an array of shape {tuple(storage.shape)} is neither {cls.__name__} nor one of them")
        return cls._from_array(storage, cls._rank)

    # ---- Looking ----

    def __len__(self) -> int:
        return len(self._set)

    def __repr__(self) -> str:
        sizes = " x ".join(_span(sizes) for sizes in self._shapes[: self._rank]) if len(self) else "none"
        dtype = self._storage.buffer.type.name
        return f"<sheaf.{type(self).__name__}: {len(self)} of {dtype}, sizes {sizes}, on {self.backend.name}>"

    @property
    def base(self) -> Any:
        """The array in which the members lie."""
        return self._storage.array

    @property
    def values(self) -> Any:
        """The array that the set was made from. That of a result is flat, and holds the members in order, by rows.

        A selection, transpose or conjugate has none of its own, but its `copy()` has.
        """
        if self._is_derived:
            raise ValueError("a selection, transpose or conjugate has no values of its own; use copy().values, or base")
        return self._storage.array

    @values.setter
    def values(self, given: object) -> None:
        """It only lets `values *= 2` and its like end, which have written the array already."""
        if given is not self.values:
            raise AttributeError("a set keeps its array; write values[...] = ... instead")

    @property
    def dtype(self) -> Any:
        """The type of the elements, in the terms of the array's library."""
        return getattr(self.base, "dtype", self._storage.buffer.type.name)

    @property
    def offsets(self) -> NDArray[np.int64]:
        """How many elements in memory each member starts after the first element of `base`."""
        return self._columns(3)[2:].ravel() - self._storage.origin

    def _size_array(self, axis: int) -> NDArray[np.int64]:
        return np.broadcast_to(self._shapes[axis], len(self))

    def to_stack(self) -> Any:
        """A view with an axis for the members, which must have one size and be evenly spaced."""
        if self._set.is_conjugated:
            raise ValueError("conjugates have no view; use copy().to_stack()")
        shape, strides, offset = _layout.stack_layout(self)
        return self._storage.view(shape[: self._rank + 1], strides[: self._rank + 1], offset)

    # ---- Picking ----

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Any: ...
    @overload
    def __getitem__(self, index: slice | list[int] | list[bool] | range | Array) -> Self: ...
    def __getitem__(self, index: Integers | slice) -> Any:
        """By a number, that member as a view in the array's library.

        By a slice, a mask, or an array of numbers, which may repeat: the set of those members, without a copy.
        """
        picks = self._picks(index)
        return self._member(picks) if isinstance(picks, int) else self._select(picks)

    def __setitem__(self, index: Integers | slice, given: Self | Array | complex) -> None:
        """Writes those members."""
        picks = self._picks(index)
        chosen = self._select(np.array([picks], np.int64) if isinstance(picks, int) else picks)
        if _is_scalar(given):
            Batch().fill(chosen, value=given).run()
        else:
            Batch().copy(chosen._apart(given), chosen).run()

    def __iter__(self) -> Iterator[Any]:
        return map(self._member, range(len(self)))

    def _picks(self, index: Any) -> Sizes:
        if isinstance(index, slice):
            return np.arange(*index.indices(len(self)), dtype=np.int64)
        if isinstance(index, tuple):
            raise TypeError("a set takes one index; write set[i][j, k] for an element")
        if type(index) is not int:
            index = to_host(index)
            if index.dtype == np.bool_ and index.ndim == 1:
                if len(index) != len(self):
                    raise IndexError(f"the mask has {len(index)} entries, and the set {len(self)} members")
                index = np.flatnonzero(index)
        picks = integers(index, "an index")
        least, most = (picks, picks) if isinstance(picks, int) else (picks.min(initial=0), picks.max(initial=-1))
        if np.size(picks) and (least < -len(self) or most >= len(self)):
            raise IndexError(f"a set of {len(self)} members has no member {most if most >= len(self) else least}")
        return picks % len(self) if least < 0 else picks

    def _select(self, picks: NDArray[np.int64]) -> Self:
        sizes = self._sizes if self._sizes and _are_numbers(*self._sizes) else None
        return self._make(self._storage, self._set.select(picks), sizes, is_derived=True)

    def _member(self, number: int) -> Any:
        is_lazy = self._storage.library.name == "torch"  # which alone has conjugated views
        if self._set.is_conjugated and not is_lazy:
            copy = self._select(np.array([number], np.int64)).copy()
            copy._storage.buffer.set_constant(True)  # a write to it would be lost
            return copy._member(0)
        rows, cols, offset, *strides = self._set.member(number)
        view = self._storage.view([rows, cols][: self._rank], strides[: self._rank], offset if rows and cols else 0)
        return view.conj() if self._set.is_conjugated else view

    def conj(self) -> Self:
        """The complex conjugates, without a copy. They can be read, but not written."""
        if "complex" not in self._storage.buffer.type.name:
            return self
        return self._make(self._storage, self._set.conjugated(), self._sizes, is_derived=True)

    # ---- Copies ----

    def copy(self) -> Self:
        """The same members in a new array, one after another."""
        result = self._allocate(self, *self._shapes)
        return computed(copying(self, result), result)

    def astype(self, dtype: object) -> Self:
        """A copy in another type, which is named as in NumPy, PyTorch or a string. Complex does not become real."""
        result = self._allocate(self, *self._shapes, data_type(dtype))
        if "complex" in self._storage.buffer.type.name and "complex" not in result._storage.buffer.type.name:
            raise TypeError("astype would drop the imaginary parts")
        return computed(Batch().copy(self.copy() if self._set.is_conjugated else self, result), result)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._unpickle, (self.copy().values, len(self), *self._shapes)

    @classmethod
    def _unpickle(cls, values: Array, count: int, rows: Sizes, cols: Sizes) -> Self:
        storage = Storage.of(values)
        return cls._make(storage, storage.buffer.set(count, rows, cols), (rows, cols), is_packed=True)

    # ---- Arithmetic ----

    def __add__(self, other: Self | Array | complex) -> Self:
        return self._sum(other, 1, 1)

    def __radd__(self, other: Array | complex) -> Self:
        return self._sum(other, 1, 1)

    def __sub__(self, other: Self | Array | complex) -> Self:
        return self._sum(other, 1, -1)

    def __rsub__(self, other: Array | complex) -> Self:
        return self._sum(other, -1, 1)

    def __neg__(self) -> Self:
        return self * -1

    def __mul__(self, other: Self | Array | complex) -> Self:
        """Element by element."""
        if _is_scalar(other):
            result = self._allocate(self, *self._shapes)
            return computed(copying(self, result).scale(result, alpha=other), result)
        factor = self._coerce(other, self.backend)
        result = self._result_with(factor)
        return computed(Batch().hadamard(self, factor, result), result)

    def __rmul__(self, other: Array | complex) -> Self:
        return self * other

    def __iadd__(self, other: Self | Array | complex) -> Self:
        return self._add_in_place(other, 1)

    def __isub__(self, other: Self | Array | complex) -> Self:
        return self._add_in_place(other, -1)

    def __imul__(self, other: Self | Array | complex) -> Self:
        if _is_scalar(other):
            Batch().scale(self, alpha=other).run()
        else:
            Batch().hadamard(self, self._apart(other), self).run()
        return self

    def _sum(self, other: Any, own_sign: int, other_sign: int) -> Self:
        if _is_scalar(other):
            result = self._allocate(self, *self._shapes)
            batch = Batch().fill(result, value=other)
            if other_sign != 1:
                batch.scale(result, alpha=other_sign)
            return computed(batch.axpy(self, result, alpha=own_sign), result)
        term = self._coerce(other, self.backend)
        first, second = (self, term) if own_sign == 1 else (term, self)
        result = first._result_with(second)
        return computed(copying(first, result).axpy(second, result, alpha=own_sign * other_sign), result)

    def _add_in_place(self, other: Any, sign: int) -> Self:
        if _is_scalar(other):
            term = self._allocate(self, *self._shapes)
            Batch().fill(term, value=other).axpy(term, self, alpha=sign).run()
        else:
            Batch().axpy(self._apart(other), self, alpha=sign).run()
        return self

    def _result_with(self, other: Self) -> Self:
        check_one_type(self, other)
        return self._allocate(leader(self, other), *self._shapes)

    def _apart(self, given: object) -> Self:
        """What is to be written into this set. As in NumPy, it is all read first."""
        other = self._coerce(given, self.backend)
        check_one_type(self, other)
        if len(other) != len(self) and not other._set.is_lone:
            raise ValueError(f"one operand has {len(self)} members, and the other {len(other)}")
        return other.copy() if other._storage.may_overlap(self._storage) else other


def check_one_type(first: Members, second: Members) -> None:
    one, other = first._storage.buffer.type, second._storage.buffer.type
    if one is not other:
        raise TypeError(f"one operand is {one.name} and the other {other.name}; give them one type with astype()")


def data_type(dtype: Any) -> _core.DataType:
    name = str(dtype).removeprefix("torch.")
    if name not in _core.DataType.__members__:
        name = np.dtype(dtype).name
    if name not in _core.DataType.__members__:
        raise TypeError(f"Sheaf has no type {name}")
    return _core.DataType[name]


def _is_scalar(given: object) -> bool:
    """A number, or an array with no axes."""
    return not isinstance(given, Members) and (
        isinstance(given, numbers.Complex) or getattr(given, "shape", None) == ()
    )


def _are_numbers(*sizes: Sizes) -> bool:
    return all(isinstance(size, int) for size in sizes)


def _span(sizes: Sizes) -> str:
    least, most = np.min(sizes), np.max(sizes)
    return str(least) if least == most else f"{least}..{most}"
