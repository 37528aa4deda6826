"""What the operators and functions share, which run at once and allocate their results."""

from typing import TypeVar

from ._batch import Batch
from ._errors import from_failures
from ._members import Members

Result = TypeVar("Result", bound=Members | tuple[Members, ...])

_WORTH_THREADS = 1 << 16


def leader(first: Members, second: Members) -> Members:
    """The operand whose count a result has."""
    if first._set.is_lone:
        return first if second._set.is_lone else second
    if not second._set.is_lone and len(first._set) != len(second._set):
        raise ValueError(f"one operand has {len(first._set)} members, and the other {len(second._set)}")
    return first


def copying(source: Members, target: Members, batch: Batch | None = None) -> Batch:
    """Adds a copy into a new set that has the sizes and the type of `source`.

    Planning costs more for each member than copying a small one does, so a packed set is copied whole.
    """
    if batch is None:
        batch = Batch(backend=source._storage.backend)
    if not source._is_packed or source._set.is_lone != target._set.is_lone:
        return batch.copy(source, target)
    values = source._storage.buffer
    if values.length > _WORTH_THREADS or not source._storage.backend._on_host:
        return batch.copy(
            *(Members._make(x._storage, x._storage.buffer.set(1, values.length, 1)) for x in (source, target))
        )
    target._storage.buffer.assign(values)
    return batch


def computed(batch: Batch, result: Result) -> Result:
    """Runs the batch that writes the result."""
    failures = batch._run()
    parts: tuple[Members, ...] = result if isinstance(result, tuple) else (result,)
    for part in parts:
        part._storage.seal()
    if failures:
        # A solve fails again with the factors that failed, which tells nothing new.
        firsts = {failure.member: failure for failure in reversed(failures)}
        raise from_failures(sorted(firsts.values(), key=lambda failure: failure.member or 0), result)
    return result
