#!/usr/bin/env python3
"""A walk through the package on one library's arrays, which needs no pytest: `walk.py [numpy|torch|torch-cuda|cupy]`.

gpu-check runs it on a real GPU, and .ci/check-wheel on each kind of install.
"""

import importlib.util
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import sheaf


class Library(NamedTuple):
    array_type: type
    put: Callable  # from NumPy
    get: Callable  # to NumPy


def torch_on(device):
    import torch

    return Library(torch.Tensor, lambda x: torch.from_numpy(x).to(device), lambda x: x.cpu().resolve_conj().numpy())


def cupy():
    import cupy

    return Library(cupy.ndarray, cupy.asarray, cupy.asnumpy)


LIBRARIES = {
    "numpy": lambda: Library(np.ndarray, np.asarray, np.asarray),
    "torch": lambda: torch_on("cpu"),
    "torch-cuda": lambda: torch_on("cuda"),
    "cupy": cupy,
}


def walk(library, count=200):
    _, put, get = library
    rng = np.random.default_rng(0)
    m, n = rng.integers(9, 20, count), rng.integers(1, 9, count)
    a = sheaf.Matrices(put(rng.normal(size=m @ n)), rows=put(m), cols=put(n))
    y = sheaf.Vectors(put(rng.normal(size=m.sum())), lengths=m)

    x = sheaf.linalg.lstsq(a, y)
    u, s, vh = sheaf.linalg.svd(a)
    assert all(type(array) is library.array_type for array in (a[0], x[0], x.values, sheaf.linalg.norm(a)))
    for i in (0, 17, count - 1):
        assert np.allclose(get(x[i]), np.linalg.lstsq(get(a[i]), get(y[i]))[0])
        assert np.allclose(get(u[i]) * get(s[i]) @ get(vh[i]), get(a[i]))

    gram, rhs = a.mT @ a, a.mT @ y
    assert np.allclose(get(sheaf.linalg.solve(gram, rhs).values), get(x.values))
    assert np.allclose(get((sheaf.linalg.inv(gram) @ rhs).values), get(x.values))
    assert np.allclose(get(sheaf.linalg.cholesky(gram)[17]), np.linalg.cholesky(get(gram[17])))
    gram[[5]] *= -1
    failed = sheaf.Batch().cholesky(gram).cholesky_solve(gram, rhs).run(errors="report")
    assert list(failed.index) == [5, 5] and np.allclose(get(rhs[17]), get(x[17]))

    host_blocks, totals, others = rng.normal(size=(6, 3, 3)), put(np.zeros((2, 3, 3))), put(np.zeros((2, 3, 3)))
    blocks, sums = sheaf.Matrices(put(host_blocks)), sheaf.Matrices(totals)
    plan = sheaf.Batch().gemm(blocks[:3], blocks[3:], out=sums[put(np.array([1, 0, 1]))], beta=1).prepare()
    plan.run()
    plan.submit().wait()
    plan.rebind((totals, others)).run()
    expected = host_blocks[0] @ host_blocks[3] + host_blocks[2] @ host_blocks[5]
    assert np.allclose(get(totals)[1], 2 * expected) and np.allclose(get(others)[1], expected)

    sparse = sheaf.BlockSparse.from_blocks(blocks[:2], [0, 1], [1, 0], [3, 3])
    dense = np.block([[np.zeros((3, 3)), host_blocks[0]], [host_blocks[1], np.zeros((3, 3))]])
    assert np.allclose(get((sparse @ sparse).to_dense()), dense @ dense)
    assert np.allclose(get(sparse @ put(np.arange(6.0))), dense @ np.arange(6.0))
    return a.backend


def race(library, stream):
    """Writes to the inputs behind much other work in the current stream, which a run must wait for."""
    values, load = library.put(np.zeros((1000, 4, 4))), library.put(np.ones((3000, 3000), np.float32))
    device = values.__dlpack_device__()[1]
    for backend in (None, sheaf.backend(f"cuda:{device}", stream=stream)):
        a, squares = sheaf.Matrices(values, backend=backend), library.put(np.zeros((1000, 4, 4)))
        plan = sheaf.Batch().gemm(a, a, squares).prepare()
        for value in range(1, 6):
            for _ in range(10):
                load @ load
            values[...] = value
            event = plan.submit()
            if backend is None:  # in the library's own stream, its reads come after the run anyway
                event.wait()
            assert (library.get(squares) == 4 * value**2).all()


def race_in_two_streams(name, library):
    module = sys.modules[name.removesuffix("-cuda")]
    if name == "cupy":
        race(library, module.cuda.get_current_stream())
        with module.cuda.Stream(non_blocking=True) as stream:
            race(library, stream)
    else:
        race(library, module.cuda.current_stream())
        with module.cuda.stream(module.cuda.Stream()):
            race(library, module.cuda.current_stream())


def use_device(name, number):
    if name == "cupy":
        sys.modules["cupy"].cuda.Device(number).use()
    else:
        sys.modules["torch"].cuda.set_device(number)


def main(name="numpy"):
    if importlib.util.find_spec(name.removesuffix("-cuda")) is None:
        return print(f"SKIPPED: python3 has no {name.removesuffix('-cuda')}")
    library = LIBRARIES[name]()
    if name == "torch-cuda" and not sys.modules["torch"].cuda.is_available():
        return print("SKIPPED: this PyTorch cannot use the GPU")
    is_on_gpu = name in ("torch-cuda", "cupy")
    if is_on_gpu:
        use_device(name, int(os.environ.get("SHEAF_BACKEND", "").partition(":")[2] or 0))
    backend = walk(library)
    if is_on_gpu:
        assert backend.name == "cuda"
        race_in_two_streams(name, library)
    print(f"{name}: ok on {backend.name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
