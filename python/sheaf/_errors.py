"""What the package raises, and the failures of a run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core

Errors = Literal["raise", "report"]


@dataclass(frozen=True, eq=False)
class Failures:
    """The members that met bad data in a run, as arrays with an entry for each. It is false if there are none."""

    index: NDArray[np.int64]
    """The member's number within its call."""
    call: NDArray[np.int64]
    """The call's number within its batch, from 0."""
    op: NDArray[np.str_]
    """The call's name, such as "cholesky"."""
    detail: NDArray[np.int64]
    """A number that the op defines, such as that of the bad pivot."""
    messages: tuple[str, ...] = field(repr=False)
    """The cause, in words."""

    def __len__(self) -> int:
        return len(self.index)


class LinAlgError(np.linalg.LinAlgError):
    """Some members met bad data. All the others were computed.

    `failures` says which. From `sheaf.linalg`, `result` is what the function would have returned, in which the members
    that failed mean nothing.
    """

    __module__ = "sheaf"

    def __init__(self, message: str, failures: Failures | None = None, result: Any = None) -> None:
        super().__init__(message)
        self.failures = NO_FAILURES if failures is None else failures
        self.result = result


class BackendError(RuntimeError):
    """A backend cannot be opened, or no longer works."""

    __module__ = "sheaf"


def failures_of(items: Sequence[_core.Failure]) -> Failures:
    return Failures(
        index=np.array([item.member or 0 for item in items], np.int64),
        call=np.array([item.call for item in items], np.int64),
        op=np.array([item.op for item in items], np.str_),
        detail=np.array([item.detail for item in items], np.int64),
        messages=tuple(item.message for item in items),
    )


NO_FAILURES = failures_of([])


def from_failures(items: Sequence[_core.Failure], result: Any = None) -> LinAlgError:
    """Names the first few failures. The extension calls this too. With a result, the calls were not the user's."""
    place = "{0.op} (call {0.call})" if result is None else "{0.op}"
    shown = [f"{place.format(item)}, member {item.member or 0}: {item.message}" for item in items[:3]]
    if len(items) > len(shown):
        shown.append(f"and {len(items) - len(shown)} more")
    return LinAlgError("; ".join(shown), failures_of(items), result)


def check_choice(errors: Errors) -> None:
    if errors not in ("raise", "report"):
        raise ValueError(f"errors must be 'raise' or 'report', not {errors!r}")


def settle(items: Sequence[_core.Failure], errors: Errors) -> Failures:
    """Raises a run's failures, or returns them."""
    if not items:
        return NO_FAILURES
    if errors == "raise":
        raise from_failures(items)
    if items[-1].code is _core.ErrorCode.out_of_memory:
        raise MemoryError(items[-1].message)  # the list is incomplete, so the other members may have failed too
    return failures_of(items)


_EXCEPTIONS: dict[_core.ErrorCode, type[Exception]] = {
    _core.ErrorCode.invalid_argument: ValueError,
    _core.ErrorCode.out_of_range: ValueError,
    _core.ErrorCode.unsupported: TypeError,
    _core.ErrorCode.out_of_memory: MemoryError,
    _core.ErrorCode.io_failed: OSError,
}

# C++ counts a batch's items, and Python only its calls and their members.
_PLACES = [
    (re.compile(r"^item \d+ \((\w+), member (\d+) of add call (\d+)\)"), r"\1 (call \3), member \2"),
    (re.compile(r"^add call (\d+) \((\w+)\)"), r"\2 (call \1)"),
]


def from_code(code: _core.ErrorCode, message: str) -> Exception:
    """The exception for an error of the library. The extension calls this."""
    for pattern, replacement in _PLACES:
        message = pattern.sub(replacement, message)
    return _EXCEPTIONS.get(code, BackendError)(message)
