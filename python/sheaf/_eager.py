"""What the operators and functions share, which run at once and allocate their results."""

from typing import TypeVar

from ._batch import Batch
from ._errors import from_failures
from ._members import Members

Result = TypeVar("Result", bound=Members | tuple[Members, ...])


def leader(first: Members, second: Members) -> Members:
    """The operand whose count a result has."""
    if first._set.is_lone:
        return first if second._set.is_lone else second
    if not second._set.is_lone and len(first._set) != len(second._set):
        raise ValueError(f"one operand has {len(first._set)} members, and the other {len(second._set)}")
    return first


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
