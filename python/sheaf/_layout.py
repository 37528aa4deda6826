"""From the ways in which users describe their arrays to sets, and back."""

import copy
import math
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._backends import Backend
from ._libraries import library_of
from ._members import Integers, Members, Sizes, elements, integer_array, integers
from ._storage import Storage

Order = Literal["C", "F"]


def stacked(storage: Storage, rank: int) -> Members:
    if len(storage.shape) != rank + 1:
        needs = "rows and cols" if rank == 2 else "lengths"
        raise ValueError(
            f"a stack has {rank + 1} axes, not the shape {tuple(storage.shape)}; a flat array needs {needs}"
        )
    return Members._from_array(storage, rank)


def flat(
    storage: Storage,
    rows: Integers,
    cols: Integers,
    offsets: Integers | None = None,
    order: Order = "C",
    strides: tuple[Integers, Integers] | None = None,
) -> Members:
    """Members of an array with one axis. Offsets and strides count its elements."""
    if len(storage.shape) != 1:
        raise ValueError(f"sizes describe an array with one axis, not one of the shape {tuple(storage.shape)}")
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    if strides is not None and (offsets is None or order != "C"):
        raise ValueError("strides need offsets, and take the place of an order")
    length, step = storage.shape[0], storage.strides[0] if storage.shape[0] > 1 else 1
    heights, widths = integers(rows, "sizes"), integers(cols, "sizes")
    starts = None if offsets is None else integers(offsets, "offsets")
    steps = [integers(stride, "strides") for stride in strides or ()]
    count = _count(length, heights, widths, starts, *steps)
    if starts is None and elements(count, heights, widths) != length:
        raise ValueError(f"the sizes add up to {elements(count, heights, widths)} elements, but the array has {length}")

    if step != 1:
        if starts is None:
            areas = np.broadcast_to(heights * widths, count)
            starts = np.cumsum(areas) - areas
        starts = storage.origin + starts * step
        steps = [stride * step for stride in steps or ([widths, 1] if order == "C" else [1, heights])]
    row_strides, col_strides = steps or (None, None)
    members = storage.buffer.set(count, heights, widths, starts, row_strides, col_strides, order == "F")
    sizes = copy.copy(heights), copy.copy(widths)  # the caller's may change
    return Members._make(storage, members, sizes, is_packed=starts is None and order == "C")


def _count(length: int, rows: Sizes, cols: Sizes, *others: Sizes | None) -> int:
    counts = {len(column) for column in (rows, cols, *others) if isinstance(column, np.ndarray)}
    if len(counts) > 1:
        raise ValueError(f"the arrays of sizes, offsets and strides differ in length: {sorted(counts)}")
    if counts:
        return counts.pop()
    if others[0] is not None:
        return 1
    if rows <= 0 or cols <= 0:
        raise ValueError("sizes that hold for all members must be above 0")
    return int(length // (rows * cols))


def segments(values: Any, ptr: Integers | None, rank: int, backend: Backend | str | None) -> Members:
    """Member i is `values[ptr[i]:ptr[i + 1]]`. A jagged tensor brings its own ptr."""
    lengths = None
    if ptr is None:
        if not getattr(values, "is_nested", False) or not all(isinstance(size, int) for size in values.shape[2:]):
            raise TypeError("from_segments needs ptr, unless it is given a tensor that is jagged in its second axis")
        values, ptr, lengths = values.values(), values.offsets(), values.lengths()
    storage = Storage.of(values, backend)
    if len(storage.shape) != rank:
        raise ValueError(f"expected an array with {rank} axes, not one of the shape {tuple(storage.shape)}")
    bounds = integer_array(ptr, "ptr")
    if len(bounds) == 0 or bounds[0] < 0 or bounds[-1] > storage.shape[0] or (np.diff(bounds) < 0).any():
        raise ValueError(f"ptr must ascend within 0..{storage.shape[0]}, with one entry more than there are members")
    rows = np.diff(bounds) if lengths is None else integer_array(lengths, "lengths").copy()
    cols, col_stride = (storage.shape[1], storage.strides[1]) if rank == 2 else (1, 1)
    offsets = storage.origin + bounds[:-1] * storage.strides[0]
    is_packed = storage.strides[0] == cols and (col_stride == 1 or cols <= 1)
    row_strides, col_strides = (None, None) if is_packed else (storage.strides[0], col_stride)
    members = storage.buffer.set(len(rows), rows, cols, offsets, row_strides, col_strides)
    return Members._make(storage, members, (rows, cols))


def concatenated(arrays: Iterable[Any], rank: int, backend: Backend | str | None) -> Members:
    """Copies of the arrays, in one of their library's."""
    parts = [part if hasattr(part, "__dlpack__") else np.asarray(part) for part in arrays]
    for number, part in enumerate(parts):
        if len(part.shape) != rank:
            raise ValueError(f"entry {number} of the list has the shape {tuple(part.shape)}; it must have {rank} axes")
    sizes: NDArray[np.int64] = np.array([tuple(part.shape) for part in parts], np.int64).reshape(len(parts), rank)
    values = library_of(parts[0]).concat([part.reshape(-1) for part in parts]) if parts else np.empty(0)
    return flat(Storage.of(values, backend), sizes[:, 0], sizes[:, 1] if rank == 2 else 1)


def stack_layout(members: Members) -> tuple[list[int], list[int], int]:
    """The shape, strides and offset of the array whose first axis counts the members."""
    count = len(members._set)
    rows, cols = members._shapes
    if members._is_packed and isinstance(rows, int) and isinstance(cols, int):
        return [count, rows, cols], [rows * cols, cols, 1], 0
    if count == 0:
        return [0, *(size if isinstance(size, int) else 0 for size in (rows, cols))], [1, 1, 1], 0
    heights, widths, offsets, row_strides, col_strides = members._columns()
    if np.ptp(heights) or np.ptp(widths):
        raise ValueError("the members differ in size, so they make no stack")
    if np.diff(offsets, 2).any() or np.ptp(row_strides) or np.ptp(col_strides):
        raise ValueError("the members are not evenly spaced; use copy().to_stack()")
    shape = [count, int(heights[0]), int(widths[0])]
    strides = [int(offsets[min(1, count - 1)] - offsets[0]), int(row_strides[0]), int(col_strides[0])]
    return shape, strides, int(offsets[0]) if math.prod(shape) else 0
