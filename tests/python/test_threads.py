"""Threads, signals, forks and exits."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import TEST_BACKENDS
from processes import output_of
from scipy import sparse

import sheaf

BUSY_THREADS = """
    import os, threading, time
    import numpy as np, sheaf

    a = sheaf.Matrices(np.ones((2000, 8, 8)))
    plan = sheaf.Batch().gemm(a, a, np.empty((2000, 8, 8))).prepare()
    matrix = sheaf.BlockSparse.identity([8] * 100)

    def work(started):
        while True:
            plan.run()
            (a @ np.ones((8, 8)))[0]
            matrix.add_to_diagonal(0)
            sheaf.Batch().cholesky(np.zeros((2, 2))).run(errors="report")
            try:
                a @ np.ones((3, 3))
            except ValueError:
                started.set()

    for started in [threading.Event() for _ in range(3)]:
        threading.Thread(target=work, args=[started], daemon=True).start()
        started.wait()
"""


@pytest.mark.parametrize("name", ["run", "prepare", "replay", "operator", "sparse"])
def test_calls_that_wait_release_the_gil(name):
    a = sheaf.Matrices(np.ones((20_000, 16, 16)))
    batch = sheaf.Batch().gemm(a, a, np.empty((20_000, 16, 16)))
    matrix = sheaf.BlockSparse.identity([16] * 5000)
    calls = {"run": batch.run, "prepare": batch.prepare, "replay": batch.prepare().run, "operator": lambda: a @ a}
    call, go, ran = calls.get(name, matrix.norm), threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so the other thread runs only if this one lets go
    try:
        other.start()
        go.set()
        kept = [call() for _ in range(200) if not ran]
        assert ran and kept
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_sets_and_a_batch(rng):
    stack, counts, batch = rng.normal(size=(50, 4, 4)), np.zeros(400), sheaf.Batch()
    a, expected = sheaf.Matrices(stack), np.linalg.inv(stack)

    def work(number):
        batch.fill(counts[number : number + 1], number).run()
        return np.allclose(sheaf.linalg.inv(a).to_stack(), expected)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(400)))
    assert len(batch) == 400 and np.array_equal(counts, np.arange(400))


def test_threads_may_change_and_read_one_sparse_matrix():
    matrix = sheaf.BlockSparse.from_scipy(sparse.csr_array((600, 600)), 3)

    def work(number):
        matrix.add_to_diagonal(1) if number % 2 else matrix.filter(1e9)
        return (matrix @ matrix).block_count()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(400))) <= {0, 200}


def test_ctrl_c_ends_a_loop_of_runs_and_leaves_the_plan_usable():
    program = """
        import os, signal, threading
        import numpy as np, sheaf
        signal.signal(signal.SIGINT, signal.default_int_handler)
        counts = np.zeros((1000, 8, 8))
        plan = sheaf.Batch().axpy(np.ones((8, 8)), counts).prepare()
        try:
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
            while True:
                plan.run()
        except KeyboardInterrupt:
            plan.run()
            print(np.ptp(counts))
    """
    assert output_of(program) == "0.0"


def test_a_child_uses_what_it_inherits_from_busy_threads():
    program = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads
        for _ in range(20):
            if (child := os.fork()) == 0:
                plan.run()
                os._exit(0 if (a @ np.ones((8, 8))).values.min() == 8 and matrix.trace() == 800 else 1)
            print(os.waitpid(child, 0)[1], end="")
    """
    assert output_of(BUSY_THREADS, program) == "0" * 20


@pytest.mark.parametrize("attempt", range(8))
def test_exit_with_busy_threads(attempt):
    assert output_of(BUSY_THREADS, f"time.sleep({attempt} / 300); print('bye')") == "bye"


@pytest.mark.parametrize("attempt", range(8))
def test_exit_while_threads_raise_errors(attempt):
    program = f"""
        import contextlib, sys, threading, time
        import numpy as np, sheaf
        batch = sheaf.Batch().cholesky(np.ones((2, 3)))
        def work():
            while True:
                with contextlib.suppress(ValueError):
                    batch.run()
        sys.setswitchinterval(1e-6)
        for _ in range(6):
            threading.Thread(target=work, daemon=True).start()
        time.sleep({attempt} / 300)
        print("bye")
    """
    assert output_of(program) == "bye"


LIVE_OBJECTS = """
    a = sheaf.Matrices(put(np.ones((5, 2, 2))))
    product = a @ a
    view, plan = product[0], sheaf.Batch().scale(product, 2).prepare()
    cycle = [plan.submit(), view, plan]
    cycle.append(cycle)
    sheaf.leaked = cycle
    print(a.backend.name)
"""


def test_exit_with_live_objects():
    assert output_of("import numpy as np, sheaf; put = np.asarray", LIVE_OBJECTS) == "cpu"


def test_exit_with_work_pending_on_a_gpu(gpu):
    start = f"import sys; sys.path.append({gpu.__file__.rpartition('/')[0]!r})"
    start += "\nimport numpy as np, sheaf; from emulated import asarray as put"
    variables = dict(SHEAF_BACKEND="cuda_emulated,cpu", SHEAF_BACKEND_PATH=TEST_BACKENDS)
    assert output_of(start, LIVE_OBJECTS, SHEAF_TEST_BACKENDS=TEST_BACKENDS, **variables) == "cuda_emulated"
