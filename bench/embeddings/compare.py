#!/usr/bin/env python3
"""Times EmbeddingBag and ScatterAdd beside PyTorch, on the same tensors, and prints a Markdown table."""

import argparse
import ctypes
import functools
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

# Tensors get huge pages, and PyTorch's outputs reuse memory instead of faulting in new pages. Its workers spin between
# calls, but stop before the other side's turn.
ENVIRONMENT = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x100000000",
    "KMP_BLOCKTIME": "2",
    "GOMP_SPINCOUNT": "100000",
}
FLOATS = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
TYPE_NUMBERS = {torch.int32: 4, torch.int64: 5, torch.float16: 10, torch.bfloat16: 11, torch.float32: 12}  # abi.h
MODES = ["sum", "mean", "max"]
INDEX_COUNT = 1 << 19

Run = Callable[[], torch.Tensor]


@dataclass(frozen=True)
class Case:
    op: str  # a mode, "weighted sum", "scatter" or "reverse of sum"
    type: str = "f32"
    rows: int = 1_000_000
    width: int = 64

    def __str__(self) -> str:
        return f"{self.op}, {self.type}, {self.rows:,} × {self.width}"


CASES = [
    *(Case("sum", name) for name in FLOATS),
    *(Case(op) for op in ["weighted sum", "mean", "max"]),
    *(Case("sum", width=width) for width in [16, 100]),
    *(Case("sum", name, 250_000, 512) for name in ["f32", "bf16"]),
    *(Case("sum", name, 1000) for name in FLOATS),
    Case("sum", rows=1000, width=16),
    *(Case("scatter", name) for name in ["f32", "bf16"]),
    Case("scatter", rows=1000),
]

# A GPU's time is scarce, and its cache would hold the small tables.
GPU_CASES = [
    Case("sum"),
    Case("reverse of sum"),
    Case("scatter"),
    Case("sum", "bf16"),
    *(Case(op) for op in ["weighted sum", "mean", "max"]),
    Case("sum", width=16),
    Case("sum", rows=250_000, width=512),
]


class Sheaf:
    def __init__(self, build: Path, backend: str) -> None:
        self.backend = backend
        self._run_item = ctypes.CDLL(str(build / "lib/libsheaf_bench_embeddings.so")).run_item
        self._run_item.argtypes = [ctypes.c_char_p, ctypes.c_bool, ctypes.c_void_p, ctypes.c_int, ctypes.c_int]
        self._run_item.restype = ctypes.c_bool

    def item(self, operands: list[torch.Tensor | None], mode: int = 0, scatter: bool = False) -> Run:
        """The operands are the table, indices, offsets, output or values, and weights."""
        fields = (ctypes.c_int64 * 20)(*(field for tensor in operands for field in fields_of(tensor)))
        backend = self.backend.encode()

        def run() -> torch.Tensor:
            written = operands[0 if scatter else 3]
            if written is None or not self._run_item(backend, scatter, fields, mode, torch.get_num_threads()):
                sys.exit("Sheaf failed")
            return written

        return run


def fields_of(tensor: torch.Tensor | None) -> list[int]:
    if tensor is None:
        return [0, 0, 0, 0]
    return [tensor.data_ptr(), len(tensor), tensor[0].numel(), TYPE_NUMBERS[tensor.dtype]]


@functools.lru_cache(maxsize=2)
def small_integers(rows: int, width: int, dtype: torch.dtype) -> torch.Tensor:
    """Sums of these are exact in any order, so that results can be compared closely."""
    return torch.randint(-1, 2, (rows, width), dtype=torch.int8).to(dtype)


def require(agree: bool) -> None:
    if not agree:
        sys.exit("Sheaf and PyTorch give different results")


def random_bags(rows: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Their sizes, offsets and indices."""
    sizes = torch.randint(1, 64, (INDEX_COUNT // 32,))
    offsets = torch.cat([torch.zeros(1, dtype=torch.int64), sizes.cumsum(0)])
    return sizes, offsets, torch.randint(rows, (int(offsets[-1]),))


def bag_runs(case: Case, sheaf: Sheaf) -> tuple[list[Run], list[Run]]:
    table = small_integers(case.rows, case.width, FLOATS[case.type])
    sizes, offsets, indices = random_bags(case.rows)
    weights = torch.randint(-2, 3, indices.shape).to(table.dtype) if case.op == "weighted sum" else None
    mode = MODES.index(case.op.removeprefix("weighted "))

    output = torch.empty(len(sizes), case.width, dtype=table.dtype)

    def both(index_type: torch.dtype) -> tuple[Run, Run]:
        lists = [indices.to(index_type), offsets.to(index_type)]
        own = sheaf.item([table, *lists, output, weights], mode)

        def peer() -> torch.Tensor:
            return torch.embedding_bag(table, lists[0], lists[1], False, mode, False, weights, True)[0]

        require(torch.allclose(own(), peer(), rtol=1e-6, atol=0))  # a mean may multiply instead of dividing
        return own, peer

    pairs = [both(torch.int32), both(torch.int64)]
    return [own for own, _ in pairs], [peer for _, peer in pairs]


def scatter_runs(case: Case, sheaf: Sheaf) -> tuple[list[Run], list[Run]]:
    table = torch.zeros(case.rows, case.width, dtype=FLOATS[case.type])
    values = small_integers(INDEX_COUNT, case.width, table.dtype)
    indices = torch.randint(case.rows, (INDEX_COUNT,))
    spread = indices[:, None].expand_as(values)
    ours = sheaf.item([table, indices, None, values, None], scatter=True)
    peers: list[Run] = [lambda: table.index_add_(0, indices, values), lambda: table.scatter_add_(0, spread, values)]
    require_same_table(table, ours, peers)
    return [ours], peers


def reverse_runs(case: Case, sheaf: Sheaf) -> tuple[list[Run], list[Run]]:
    """Adds each bag's gradient to its rows. PyTorch is given the bag of each index, as its forward pass leaves it."""
    table = torch.zeros(case.rows, case.width, dtype=FLOATS[case.type])
    sizes, offsets, indices = random_bags(case.rows)
    gradients = small_integers(len(sizes), case.width, table.dtype)
    bags = torch.repeat_interleave(sizes)
    ours = sheaf.item([table, indices, offsets, gradients, None], scatter=True)
    peers: list[Run] = [lambda: table.index_add_(0, indices, gradients.index_select(0, bags))]
    require_same_table(table, ours, peers)
    return [ours], peers


def require_same_table(table: torch.Tensor, ours: Run, peers: list[Run]) -> None:
    expected = ours().clone()
    for run in peers:
        table.zero_()
        require(torch.equal(run(), expected))


def waiting(run: Run, device: str) -> Run:
    """PyTorch returns before a GPU has finished, and Sheaf's `run` does not."""

    def run_and_wait() -> torch.Tensor:
        result = run()
        torch.cuda.synchronize(device)
        return result

    return run_and_wait


def mean_seconds(run: Run, duration: float) -> float:
    start = time.perf_counter()
    count = 0
    while (spent := time.perf_counter() - start) < duration:
        run()
        count += 1
    return spent / count


def time_interleaved(runs: list[Run], rounds: int) -> list[float]:
    """Each run's median. A sample is a pause, a warm-up that also wakes the workers, and the timed calls."""
    duration = 0.03 if torch.get_num_threads() > 1 else 0.005
    samples: list[list[float]] = [[] for _ in runs]
    for first in range(rounds):
        for turn in range(first, first + len(runs)):
            which = turn % len(runs)
            time.sleep(0.004)
            mean_seconds(runs[which], duration)
            samples[which].append(mean_seconds(runs[which], duration))
    return [statistics.median(times) for times in samples]


def measure(case: Case, sheaf: Sheaf, thread_counts: list[int], rounds: int) -> list[str]:
    torch.manual_seed(1)
    make_runs = {"scatter": scatter_runs, "reverse of sum": reverse_runs}.get(case.op, bag_runs)
    with torch.device(sheaf.backend):
        ours, peers = make_runs(case, sheaf)
    if sheaf.backend != "cpu":
        peers = [waiting(run, sheaf.backend) for run in peers]
    digits = 1 if sheaf.backend == "cpu" else 3
    cells = []
    for threads in thread_counts:
        torch.set_num_threads(threads)
        times = [seconds * 1e9 / INDEX_COUNT for seconds in time_interleaved(ours + peers, rounds)]
        own, peer = min(times[: len(ours)]), min(times[len(ours) :])
        cells += [f"{own:.{digits}f}", f"{peer:.{digits}f}", f"{peer / own:.2f}"]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build/release")
    parser.add_argument("--backend", default="cpu", help="cpu, cuda or cuda:N, for both sides")
    parser.add_argument("--filter", nargs="+", default=[""], help="only the cases whose names contain one of these")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], help="on the CPU")
    parser.add_argument("--rounds", type=int, default=7, help="samples per contender")
    options = parser.parse_args()
    on_gpu = options.backend != "cpu"
    thread_counts = [1] if on_gpu else options.threads
    cases = [case for case in (GPU_CASES if on_gpu else CASES) if any(text in str(case) for text in options.filter)]
    if not cases or min(options.rounds, *options.threads) < 1:
        parser.error("a case must match the filter, and rounds and threads must be at least 1")
    if on_gpu and not torch.cuda.is_available():
        print(f"SKIPPED: PyTorch {torch.__version__} cannot use a GPU here")
        return
    if not on_gpu and not ENVIRONMENT.keys() <= os.environ.keys():
        os.execve(sys.executable, [sys.executable, *sys.argv], {**ENVIRONMENT, **os.environ})
    try:
        sheaf = Sheaf(options.build, options.backend)
    except OSError as error:
        sys.exit(f"{error}; build the targets sheaf_bench_embeddings and sheaf_backend_cpu first")

    print(f"Nanoseconds per index, beside the fastest form of PyTorch {torch.__version__}\n")
    places = [options.backend] if on_gpu else thread_counts
    print("| Case |", *(f"Sheaf, {place} | PyTorch, {place} | Ratio |" for place in places))
    print("|---|" + "---:|" * 3 * len(places))
    with torch.inference_mode():
        for case in cases:
            print(f"| {case} |", " | ".join(measure(case, sheaf, thread_counts, options.rounds)), "|", flush=True)


if __name__ == "__main__":
    main()
