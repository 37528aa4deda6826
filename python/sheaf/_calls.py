"""Adding a call of any op to a batch, as the op's schema describes it."""

import keyword
import numbers
import operator
from collections.abc import Callable
from typing import Any, Self, SupportsComplex, SupportsFloat, TypeAlias

from . import _core
from ._backends import Backend, opened
from ._core import Kind
from ._libraries import Array
from ._members import Members, backend_among
from ._storage import Storage

Operand: TypeAlias = Members | Array
"""`Matrices` or `Vectors`, an array that stacks the members, or an array that is one member for all."""

Coefficient: TypeAlias = complex | SupportsFloat | SupportsComplex | Operand
"""A number, or an array or a set with one element for each member, which is read when the batch runs."""

_RANKS = {Kind.matrix: 2, Kind.vector: 1, Kind.element: 0, Kind.coefficient: 0}


def parameter_name(field: _core.Field) -> str:
    """Results go to `out`, as in NumPy."""
    if field.is_written and field.name in ("c", "result", "to"):
        return "out"
    return {"from": "source"}.get(field.name, field.name + "_" * keyword.iskeyword(field.name))


class Parameter:
    """One field of an op."""

    def __init__(self, op: str, field: _core.Field) -> None:
        self.name = f"{op}: {parameter_name(field)}"
        self.is_written = field.is_written
        self._field = field
        readers = {
            Kind.coefficient: self._number,
            Kind.integer: self._integer,
            Kind.flag: self._flag,
            Kind.choice: self._choice,
        }
        read = readers.get(field.kind, self._operand)
        takes_none = not field.is_required and field.preset is None
        self.read: Callable[[Any, Backend | None], object] = _or_none(read) if takes_none else read
        """Gives Members, a number, or None."""

    def _operand(self, given: Any, backend: Backend | None) -> Members:
        if isinstance(given, Members):
            return given
        try:
            return Members._from_array(Storage.of(given, backend), _RANKS[self._field.kind])
        except TypeError as error:
            raise TypeError(f"{self.name}: {error}") from None

    def _number(self, given: object, backend: Backend | None) -> complex | Members:
        return complex(given) if isinstance(given, (int, float, numbers.Complex)) else self._operand(given, backend)

    def _integer(self, given: Any, _: object) -> int:
        if not hasattr(given, "__index__"):
            raise TypeError(f"{self.name} must be an integer, not {given!r}")
        if not self._field.least <= operator.index(given) <= self._field.most:
            raise ValueError(f"{self.name} must be from {self._field.least} to {self._field.most}, not {given}")
        return operator.index(given)

    def _flag(self, given: object, _: object) -> bool:
        if given not in (False, True):
            raise TypeError(f"{self.name} must be True or False, not {given!r}")
        return bool(given)

    def _choice(self, given: Any, _: object) -> int:
        choices = self._field.choices
        if given not in choices:
            raise ValueError(f"{self.name} must be one of {choices}, not {given!r}")
        return choices.index(given)


def _or_none(read: Callable[[Any, Backend | None], object]) -> Callable[[Any, Backend | None], object]:
    return lambda given, backend: None if given is None else read(given, backend)


_OPS = {op.name: (op, [Parameter(op.name, field) for field in op.fields]) for op in _core.ops()}

_VECTOR_OR_MATRIX = {
    "dot": (0, 1),
    "norm2": (0,),
    "scale": (0,),
    "cholesky_solve": (1,),
    "triangular_solve": (1,),
    "lu_solve": (2,),
}
"""The operands that may be either, and that make no sense as one matrix for many items."""


class Calls:
    """The calls of a batch. One that raises leaves the batch as it was."""

    __slots__ = ("_backend", "_batch", "_storages")

    def __init__(self, *, ordered: bool = True, backend: Backend | str | None = None) -> None:
        self._batch = _core.Batch(ordered)
        self._backend = opened(backend)
        self._storages: set[Storage] = set()

    def _add(self, name: str, *arguments: Any) -> Self:
        op, parameters = _OPS[name]
        backend = self._backend or backend_among(arguments)
        values: list[object] = []
        storages = []
        for parameter, given in zip(parameters, arguments, strict=True):
            value = parameter.read(given, backend)
            if isinstance(value, Members):
                storage, value = value._storage, value._set
                backend = backend or storage.backend
                if storage.backend is not backend or parameter.is_written:
                    _check(parameter, storage, backend)
                storages.append(storage)
            values.append(value)
        if name in _VECTOR_OR_MATRIX:
            _check_unambiguous(name, [arguments[place] for place in _VECTOR_OR_MATRIX[name]], values)
        if not op.add_to(self._batch, values):
            raise TypeError(_wrong_types(op, values))
        self._backend = backend
        self._storages.update(storages)
        return self


def _check_unambiguous(op: str, operands: list[Any], values: list[object]) -> None:
    if not all(not isinstance(x, Members) and len(getattr(x, "shape", ())) == 2 for x in operands):
        return
    if any(isinstance(value, _core.Set) and not value.is_lone and len(value) > 1 for value in values):
        raise ValueError(f"{op}: an array with two axes is one matrix for all items; for its rows, pass Vectors(array)")


def _check(parameter: Parameter, storage: Storage, backend: Backend) -> None:
    if storage.backend is not backend and storage.backend != backend:
        raise ValueError(
            f"{parameter.name} is on {storage.backend}, and the batch on another, {backend}; "
            "make all sets with one `backend=`, from arrays on its device"
        )
    if parameter.is_written and storage.buffer.is_constant:
        cause = "JAX's arrays never change" if storage.library.is_immutable else "its array is read-only"
        raise ValueError(f"{parameter.name} is written, but {cause}")


def _wrong_types(op: _core.Op, values: list[object]) -> str:
    given = [
        f"{parameter_name(field)} is {_core.Buffer.of(value).type.name if isinstance(value, _core.Set) else value}"
        for field, value in zip(op.fields, values, strict=True)
        if isinstance(value, _core.Set) or (isinstance(value, complex) and value.imag != 0)
    ]
    return (
        f"{op.name} does not take these types together: {', '.join(given)}. "
        f"It computes in {', '.join(each.name for each in op.types)}, and converts nothing; see astype()"
    )
