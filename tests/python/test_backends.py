import importlib.metadata
import os
from pathlib import Path

import numpy as np
import pytest
from conftest import TEST_BACKENDS
from processes import output_of

import sheaf

HOST_BACKEND = """
    import numpy as np, sheaf
    try:
        a = sheaf.Matrices(np.ones((3, 2, 2)))
        print(a.backend.name, (a @ a).values.sum())
    except sheaf.BackendError as error:
        print(error)
"""


@pytest.fixture
def example_plugin():
    path = Path(TEST_BACKENDS, "libsheaf_backend_example.so")
    if not path.exists():
        pytest.skip("it needs the example plugin, in the folder SHEAF_TEST_BACKENDS")
    return path


def test_the_listing_gives_causes(tmp_path, monkeypatch):
    (tmp_path / "libsheaf_backend_broken.so").write_text("no plugin")
    monkeypatch.setenv("SHEAF_BACKEND_PATH", str(tmp_path))
    found = {info.name: info for info in sheaf.backends()}
    assert found["cpu"].error is None and "threads" in found["cpu"].properties and found["broken"].error


def test_options_open_another_backend():
    one = sheaf.backend("cpu", threads=1)
    assert one.properties["threads"] == "1" and one == sheaf.backend("cpu", threads=1) != sheaf.backend(threads=2)
    assert (sheaf.Matrices(np.ones((2, 2, 2)), backend=one) @ np.eye(2)).backend == one
    assert sheaf.Vectors(np.ones((1, 1)), backend="cpu").backend == sheaf.Batch(backend="cpu").backend != one
    with pytest.raises(sheaf.BackendError, match="nowhere"):
        sheaf.backend("nowhere")


def test_the_version_is_the_librarys():
    header = (Path(__file__).parents[2] / "api/include/sheaf/version.hpp").read_text()
    assert sheaf.__version__ == ".".join(x.split()[-1] for x in header.splitlines() if x.startswith("#define SHEAF_V"))


def test_host_arrays_never_start_cuda():
    assert output_of(HOST_BACKEND, "print('backend_cuda' in open('/proc/self/maps').read())") == "cpu 24.0\nFalse"


def test_the_variable_chooses_among_backends_on_host_memory(gpu, example_plugin):
    def chosen(choice):
        return output_of(HOST_BACKEND, SHEAF_BACKEND=choice, SHEAF_BACKEND_PATH=TEST_BACKENDS)

    assert chosen("cuda_emulated,example,cpu") == "example 24.0"
    assert "host" in chosen("cuda_emulated")


def test_an_entry_point_brings_a_plugin(tmp_path, example_plugin):
    (tmp_path / "extra").mkdir()
    (tmp_path / "extra" / example_plugin.name).symlink_to(example_plugin)
    (tmp_path / "extra-1.dist-info").mkdir()
    (tmp_path / "extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    (tmp_path / "extra-1.dist-info/entry_points.txt").write_text("[sheaf.backends]\nexample = extra\ngone = no.where\n")
    path = f"{tmp_path}:{os.environ.get('PYTHONPATH', '')}"
    show_warnings = "import warnings; warnings.showwarning = lambda message, *_: print(message)"
    assert output_of(show_warnings, HOST_BACKEND, SHEAF_BACKEND="example", PYTHONPATH=path).splitlines() == [
        "the backend 'gone' is left out: no.where is no package",
        "example 24.0",
    ]


@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_another_onetbb_may_be_loaded_first(mode):
    """In the build tree the plugin asks for the soname that the other has. .ci/check-wheel tries a renamed one."""
    try:
        other = next(file.locate() for file in importlib.metadata.files("tbb") if file.name == "libtbb.so.12")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("it needs the package tbb")
    program = f"""
        import ctypes, os
        ctypes.CDLL({str(other)!r}, os.{mode})
        import numpy as np, sheaf
        before = len(os.listdir("/proc/self/task"))
        stack = np.random.default_rng(0).normal(size=(20_000, 12, 12))
        product = sheaf.Matrices(stack) @ stack
        print(np.allclose(product.to_stack(), stack @ stack), len(os.listdir("/proc/self/task")) > before)
    """
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("oneTBB starts no thread on one core")
    assert output_of(program, SHEAF_NUM_THREADS="2") == "True True"
