"""Prepared batches, and runs that have been started."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._backends import Backend
from ._calls import Operand
from ._errors import Errors, Failures, check_choice, settle
from ._members import Members
from ._storage import Storage


class Event:
    """A run that `submit` has started. Dropping it neither waits for the run nor cancels it."""

    def __init__(self, core: _core.Event) -> None:
        self._core = core

    def done(self) -> bool:
        """True if `wait` would not block."""
        return self._core.done()

    def wait(self, errors: Errors = "raise") -> Failures:
        """Blocks until the run has finished. Its failures raise a `LinAlgError`, unless `errors` is "report"."""
        check_choice(errors)
        return settle(self._core.report(), errors)


class PlanStats(NamedTuple):
    """What one run of a plan does."""

    items: int
    """One for each member of each call."""
    levels: int
    """These run one after another."""
    chains: int
    """Those of a level may run side by side."""
    span: int
    """The items that must run one after another."""
    flops: float
    bytes_moved: float
    plan_bytes: int
    """The memory that the plan holds."""


class Plan:
    """A batch that `Batch.prepare` has checked and scheduled. Any thread may run it, any number of times.

    It keeps its arrays alive, and each run sees their values of that moment.
    """

    def __init__(self, core: _core.Plan, backend: Backend, storages: Iterable[Storage]) -> None:
        self._core = core
        self._storages = list(storages)
        self.backend = backend

    def __len__(self) -> int:
        return len(self._core)

    def __repr__(self) -> str:
        return f"<sheaf.Plan of {len(self)} items on {self.backend.name}>"

    def run(self, errors: Errors = "raise") -> Failures:
        """Runs the plan and waits, as `Batch.run` does."""
        check_choice(errors)
        follow_producers(self.backend, self._storages)
        return settle(self._core.run(), errors)

    def submit(self) -> Event:
        """Starts a run, as `Batch.submit` does."""
        follow_producers(self.backend, self._storages)
        return Event(self._core.submit())

    def rebind(self, *pairs: tuple[Operand, Operand]) -> "Plan":
        """The same work on other arrays, without planning it again: `plan.rebind((old, new), ...)`.

        Each new array or set must be laid out as the old one. A set stands for its whole array, and views into a
        contiguous old array move with it. This plan stays as it is.
        """
        if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in pairs):
            raise TypeError("rebind takes pairs, as in rebind((old, new))")
        moves: dict[Storage, Storage] = {}
        for old, new in pairs:
            moves |= self._moves(old, new)
        core = self._core.rebind([(old.buffer, new.buffer) for old, new in moves.items()])
        return Plan(core, self.backend, (moves.get(storage, storage) for storage in self._storages))

    def stats(self) -> PlanStats:
        """Counts the plan's work, and runs nothing."""
        return PlanStats(*self._core.stats())

    def explain(self) -> str:
        """A short text for people: the work by op, how parallel it is, and what most limits that."""
        return self._core.explain()

    def _moves(self, old: Operand, new: Operand) -> dict[Storage, Storage]:
        """An array is a storage of its own each time that it is given, so they are found by address."""
        _check_pair(old, new)
        source, target = (x._storage if isinstance(x, Members) else Storage.of(x, self.backend) for x in (old, new))
        if source.buffer.type is not target.buffer.type:
            raise TypeError(f"rebind: the old array is {source.buffer.type.name}, the new {target.buffer.type.name}")
        if _layout(source) != _layout(target) or not _same_members(old, new):
            raise ValueError("rebind: the new array or set must have the sizes and strides of the old one")
        moves = {part: _moved(part, source, target) for part in self._storages if _lies_in(part, source)}
        if not moves:
            raise ValueError("rebind: the plan does not use the old array")
        if any(_share_elements(part, source) for part in self._storages if part not in moves):
            raise ValueError(
                "rebind: the plan also uses the old array's elements through another view; rebind a larger one"
            )
        return moves


def follow_producers(backend: Backend, storages: Iterable[Storage]) -> None:
    """DLPack orders only one hand-over, so on a GPU each run asks for its arrays again."""
    if backend._stream is not None:
        for storage in list(storages):
            storage.follow_producer()


def _layout(storage: Storage) -> list[tuple[int, int]]:
    return [(size, stride if size > 1 else 0) for size, stride in zip(storage.shape, storage.strides, strict=True)]


def _check_pair(old: Operand, new: Operand) -> None:
    """Rebinding moves whole arrays, so it must not be given anything else that it would ignore."""
    if isinstance(old, Members) != isinstance(new, Members):
        raise TypeError("rebind: give two arrays or two sets")
    if any(isinstance(x, Members) and x._is_derived for x in (old, new)):
        raise ValueError("rebind: a selection, transpose or conjugate cannot move alone; rebind its base")


def _same_members(old: Operand, new: Operand) -> bool:
    if not isinstance(old, Members) or not isinstance(new, Members):
        return True
    return np.array_equal(old._columns(), new._columns())


def _share_elements(part: Storage, whole: Storage) -> bool:
    return part.may_overlap(whole) and (whole.is_dense or bool(np.shares_memory(_outline(part), _outline(whole))))


def _outline(storage: Storage) -> NDArray[np.void]:
    """An array with the storage's addresses, which may be a device's, and so must not be read."""
    size = storage.buffer.element_size
    interface = {
        "version": 3,
        "typestr": f"|V{size}",
        "data": (storage.addresses.start + size * storage.origin, True),
        "shape": tuple(storage.shape),
        "strides": tuple(size * stride for stride in storage.strides),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def _lies_in(part: Storage, whole: Storage) -> bool:
    if part.buffer.type is not whole.buffer.type:
        return False
    if not whole.is_dense:  # other arrays may lie in its gaps
        return part.addresses.start == whole.addresses.start and _layout(part) == _layout(whole)
    return whole.addresses.start <= part.addresses.start and part.addresses.stop <= whole.addresses.stop


def _moved(part: Storage, source: Storage, target: Storage) -> Storage:
    offset = (part.addresses.start - source.addresses.start) // source.buffer.element_size
    moved = Storage(target.backend, target.library, target.buffer.view(offset, part.buffer.length))
    moved.shape, moved.strides, moved.origin = part.shape, part.strides, part.origin
    if target.backend._stream is not None:
        moved._array = target.array
    return moved
