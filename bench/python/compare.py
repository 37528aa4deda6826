"""Times one call of the Python package beside NumPy and PyTorch, on one thread, and prints a table in Markdown.

    scripts/python bench/python/compare.py [--shrink N] [--rounds N] [--filter TEXT]

Every way starts from flat arrays of values and arrays of sizes, and allocates its result. So Sheaf's time includes
making its sets, and a peer's includes sorting and gathering. A peer may leave its results in its own stacks. PyTorch is
used if it is installed.
"""

import argparse
import functools
import importlib.util
import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

os.environ.update(SHEAF_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import sheaf

Array = NDArray[Any]
Members = Callable[[int], Any]
"""Gives a member of a result."""

LOOPED = 20_000
"""A loop is timed on this many members, and scaled."""


@dataclass
class Operand:
    values: Array
    rows: Array
    cols: Array

    def set(self) -> sheaf.Matrices:
        return sheaf.Matrices(self.values, self.rows, self.cols)

    def starts(self) -> Array:
        sizes = self.rows * self.cols
        starts: Array = np.cumsum(sizes) - sizes
        return starts

    def members(self, count: int) -> Iterator[Array]:
        start = 0
        for rows, cols in zip(self.rows[:count].tolist(), self.cols[:count].tolist(), strict=True):
            yield self.values[start : (start := start + rows * cols)].reshape(rows, cols)

    def stack(self, starts: Array, rows: int, cols: int) -> Array:
        """Copies whole members, which is quicker than an index for each element."""
        return sliding_window_view(self.values, rows * cols)[starts].reshape(-1, rows, cols)

    def padded(self, part: slice, start: int, diagonal: float) -> Array:
        """Some members in the corners of a stack, whose diagonals go on with this value."""
        rows, cols = self.rows[part], self.cols[part]
        stack = np.zeros((len(rows), rows.max(), cols.max()))
        if diagonal:
            stack[:] = diagonal * np.eye(*stack.shape[1:])
        in_rows, in_cols = np.arange(rows.max()) < rows[:, None], np.arange(cols.max()) < cols[:, None]
        stack[in_rows[:, :, None] & in_cols[:, None, :]] = self.values[start : start + rows @ cols]
        return stack


@dataclass
class Case:
    name: str
    target: float
    ways: dict[str, Callable[[], Members]]
    """Sheaf's is the first."""
    count: int


def loop(function: Callable[..., Any], operands: Sequence[Operand], convert: Callable[[Array], Any]) -> Members:
    members = zip(*(map(convert, operand.members(LOOPED)) for operand in operands), strict=True)
    return [function(*arguments) for arguments in members].__getitem__


def by_size(function: Callable[..., Any], operands: Sequence[Operand], convert: Callable[[Array], Any]) -> Members:
    sides = [operands[0].rows, operands[0].cols, operands[-1].cols]
    keys = ((sides[0] * 17 + sides[1]) * 17 + sides[2]).astype(np.uint16)  # which NumPy sorts by radix
    order = np.argsort(keys, kind="stable")
    starts = [operand.starts() for operand in operands]
    results = {}
    for group in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        first = group[0]
        stacks = (x.stack(at[group], x.rows[first], x.cols[first]) for x, at in zip(operands, starts, strict=True))
        results[keys[first]] = group, function(*map(convert, stacks))
    return lambda i: results[keys[i]][1][np.searchsorted(results[keys[i]][0], i)]


def padded(
    function: Callable[..., Any], operands: Sequence[Operand], convert: Callable[[Array], Any], diagonal: float
) -> Members:
    """In pieces that stay in the cache."""
    piece, starts = 256, [operand.starts() for operand in operands]
    results = []
    for first in range(0, len(starts[0]), piece):
        part, diagonals = slice(first, first + piece), [diagonal, 0]
        stacks = (x.padded(part, at[first], d) for x, at, d in zip(operands, starts, diagonals, strict=False))
        results.append(function(*map(convert, stacks)))
    return lambda i: results[i // piece][i % piece]


def libraries() -> dict[str, tuple[Any, Callable[[Array], Any]]]:
    found: dict[str, tuple[Any, Callable[[Array], Any]]] = {"NumPy": (np, lambda array: array)}
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        found["PyTorch"] = torch, torch.from_numpy
    return found


def function_of(library: Any, name: str) -> Callable[..., Any]:
    """All of a decomposition is computed, and its values are compared."""
    linalg = library.linalg
    functions: dict[str, Callable[..., Any]] = {
        "product": lambda a, b: a @ b,
        "solve": linalg.solve,
        "eigh": lambda a: linalg.eigh(a)[0],
        "svd": lambda a: linalg.svd(a, full_matrices=False)[1],
        "lstsq": linalg.lstsq if library is sheaf else lambda a, b: linalg.lstsq(a, b)[0],
    }
    if library is np:  # whose lstsq takes no stacks
        functions["lstsq"] = lambda a, b: linalg.lstsq(a, b)[0] if a.ndim == 2 else linalg.pinv(a) @ b
    return functions[name]


def with_sheaf(name: str, operands: Sequence[Operand]) -> Members:
    result = function_of(sheaf, name)(*(operand.set() for operand in operands))
    assert len(result.values) > 0
    return lambda i: result[i]


def ragged_case(name: str, count: int, least: int, most: int, rng: np.random.Generator) -> Case:
    m, k, n = rng.integers(least, most + 1, (3, count))
    one, tall, narrow = np.ones_like(m), np.maximum(m, k), np.minimum(m, k)
    shapes = {
        "product": [(m, k), (k, n)],
        "solve": [(m, m), (m, one)],
        "lstsq": [(tall, narrow), (tall, one)],
        "eigh": [(m, m)],
        "svd": [(m, k)],
    }
    operands = [Operand(rng.normal(size=rows @ cols), rows, cols) for rows, cols in shapes[name]]
    ways: dict[str, Callable[[], Members]] = {"Sheaf": functools.partial(with_sheaf, name, operands)}
    for peer, (library, convert) in libraries().items():
        arguments = function_of(library, name), operands, convert
        ways[f"{peer}, loop"] = functools.partial(loop, *arguments)
        ways[f"{peer}, a stack for each size"] = functools.partial(by_size, *arguments)
        ways[f"{peer}, padded"] = functools.partial(padded, *arguments, {"solve": 1, "eigh": 1000}.get(name, 0))
    return Case(f"{name}, {count:,} of sides {least}..{most}", 3, ways, count)


def stack_case(name: str, count: int, rng: np.random.Generator) -> Case:
    a, b = rng.normal(size=(count, 8, 8)), rng.normal(size=(count, 8, 8 if name == "product" else 1))

    def on_stacks(library: Any, convert: Callable[[Array], Any]) -> Members:
        result = function_of(library, name)(convert(a), convert(b))
        stack = result.to_stack() if library is sheaf else result
        return lambda i: stack[i]

    ways: dict[str, Callable[[], Members]] = {"Sheaf": lambda: on_stacks(sheaf, sheaf.Matrices)}
    ways |= {peer: functools.partial(on_stacks, *library) for peer, library in libraries().items()}
    return Case(f"{name}, a stack of {count:,} of 8 × 8", 1.5, ways, count)


def check(case: Case, way: str, own: Members, theirs: Members) -> None:
    for i in range(0, min(case.count, LOOPED), 97):
        expected = own(i)
        actual = np.asarray(theirs(i))[tuple(map(slice, expected.shape))]  # without padding
        if np.abs(actual - expected).max() > 1e-6 * np.abs(expected).max():
            raise SystemExit(f"{case.name}: member {i} differs between Sheaf and {way}")


def compare(case: Case, rounds: int) -> str:
    """Medians of interleaved rounds. A way that takes twice as long as the best peer is timed only once."""
    times: dict[str, list[float]] = {way: [] for way in case.ways}
    own = case.ways["Sheaf"]()
    expected = {i: own(i).copy() for i in range(0, min(case.count, LOOPED), 97)}
    del own
    for turn in range(rounds):
        best = min((min(times[way]) for way in times if way != "Sheaf" and turn), default=0)
        for way, call in case.ways.items():
            if turn and way != "Sheaf" and min(times[way]) > 2 * best:
                continue
            start = time.perf_counter()
            result = call()
            scale = max(1, case.count / LOOPED) if way.endswith("loop") else 1
            times[way].append((time.perf_counter() - start) * scale)
            check(case, way, expected.__getitem__, result)
            del result
    medians = {way: statistics.median(seconds) for way, seconds in times.items()}
    own_time = medians.pop("Sheaf")
    peer = min(medians, key=medians.__getitem__)
    ratio = medians[peer] / own_time
    return f"| {case.name} | {own_time * 1e3:.1f} | {peer} | {medians[peer] * 1e3:.1f} | {ratio:.2f} | {case.target} |"


def tiny_calls(rng: np.random.Generator, repeats: int) -> Iterator[str]:
    sides = rng.integers(2, 5, 10)
    values, vector = rng.normal(size=sides @ sides), rng.normal(size=sides.sum())
    a, b = sheaf.Matrices(values, sides, sides), sheaf.Vectors(vector, sides)
    calls: dict[str, Callable[[], object]] = {
        "a @ a": lambda: a @ a,
        "(a @ a).values": lambda: (a @ a).values,
        "linalg.solve(a, b)": lambda: sheaf.linalg.solve(a, b),
        "Matrices(values, sides, sides)": lambda: sheaf.Matrices(values, sides, sides),
        "plan.run()": sheaf.Batch().gemm(a, a, a.copy()).prepare().run,
    }
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(15):
        for name, call in calls.items():
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            times[name].append((time.perf_counter() - start) / repeats)
    return (f"| `{name}` | {statistics.median(seconds) * 1e6:.1f} |" for name, seconds in times.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shrink", type=int, default=1, help="divide the number of members by this")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--filter", default="", help="only cases with this in their names, such as 'ragged svd'")
    options = parser.parse_args()
    rng, many = np.random.default_rng(0), 300_000 // options.shrink
    cases = {"ragged product": functools.partial(ragged_case, "product", 1_000_000 // options.shrink, 1, 16)}
    cases |= {f"ragged {x}": functools.partial(ragged_case, x, many, 2, 12) for x in ("solve", "lstsq", "eigh", "svd")}
    cases |= {f"stack {x}": functools.partial(stack_case, x, many) for x in ("product", "solve")}

    print("| Work | Sheaf, ms | Best peer | Its ms | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for name, make in cases.items():
        if options.filter in name:
            print(compare(make(rng), options.rounds), flush=True)
    if options.filter in "tiny":
        print(
            "\n| On ten matrices of sides 2..4 | µs |\n|---|--:|",
            *tiny_calls(rng, 1000 // options.shrink + 1),
            sep="\n",
        )


if __name__ == "__main__":
    main()
