"""Adding a call of any op to a batch, as the op's schema describes it."""

import keyword
import numbers
import operator
from collections.abc import Callable
from typing import Any, Self, SupportsComplex, SupportsFloat, TypeAlias

from . import _core
from ._backends import Backend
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

    __slots__ = ("is_written", "name", "plain_value", "rank", "takes_none")

    def __init__(self, op: str, field: _core.Field) -> None:
        self.name = f"{op}: {parameter_name(field)}"
        self.rank = _RANKS.get(field.kind)  # of a member, if it takes arrays
        self.is_written = field.is_written
        self.takes_none = not field.is_required and field.preset is None
        self.plain_value = _plain_reader(self.name, field)


def _plain_reader(name: str, field: _core.Field) -> Callable[[Any], object]:
    """What gives the value of an argument that is no set. It returns None if the argument should be an array."""

    def number(given: object) -> object:
        return complex(given) if isinstance(given, (float, int, numbers.Complex)) else None

    def integer(given: Any) -> object:
        if not hasattr(given, "__index__"):
            raise TypeError(f"{name} must be an integer, not {given!r}")
        if not field.least <= operator.index(given) <= field.most:
            raise ValueError(f"{name} must be from {field.least} to {field.most}, not {given}")
        return operator.index(given)

    def flag(given: object) -> object:
        if given not in (False, True):
            raise TypeError(f"{name} must be True or False, not {given!r}")
        return bool(given)

    def choice(given: Any) -> object:
        if given not in field.choices:
            raise ValueError(f"{name} must be one of {field.choices}, not {given!r}")
        return field.choices.index(given)

    readers = {Kind.coefficient: number, Kind.integer: integer, Kind.flag: flag, Kind.choice: choice}
    return readers.get(field.kind, lambda _: None)


_OPS = {op.name: (op, [Parameter(op.name, field) for field in op.fields]) for op in _core.ops()}


class Calls:
    """The calls of a batch. One that raises leaves the batch as it was."""

    __slots__ = ("_backend", "_batch", "_storages")

    def __init__(self, *, ordered: bool = True, backend: Backend | None = None) -> None:
        self._batch = _core.Batch(ordered)
        self._backend = backend
        self._storages: set[Storage] = set()

    def _add(self, name: str, *arguments: Any) -> Self:
        op, parameters = _OPS[name]
        backend = self._backend or backend_among(arguments)
        values: list[object] = []
        storages = []
        for parameter, given in zip(parameters, arguments):  # noqa: B905 - the methods are generated to match
            if parameter.rank is None or not isinstance(given, Members):
                value = None if given is None and parameter.takes_none else parameter.plain_value(given)
                if value is not None or parameter.rank is None or (given is None and parameter.takes_none):
                    values.append(value)
                    continue
                given = _imported(parameter.name, given, parameter.rank, backend)
            storage = given._storage
            backend = backend or storage.backend
            if storage.backend is not backend or parameter.is_written:
                _check(parameter, storage, backend)
            values.append(given._set)
            storages.append(storage)
        if not op.add_to(self._batch, values):
            raise TypeError(_wrong_types(op, values))
        self._backend = backend
        self._storages.update(storages)
        return self


def _imported(name: str, array: Array, rank: int, backend: Backend | None) -> Members:
    try:
        return Members._from_array(Storage.of(array, backend), rank)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None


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
