import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
import walk
from hypothesis import HealthCheck, configuration, settings

configuration.set_hypothesis_home_dir(Path(tempfile.gettempdir()) / f"sheaf-hypothesis-{os.getuid()}")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The build's folder of test plugins. The emulated GPU is chosen only by name.
TEST_BACKENDS = os.environ.get("SHEAF_TEST_BACKENDS", "")
HAS_EMULATION = Path(TEST_BACKENDS, "libsheaf_backend_cuda_emulated.so").exists()
if HAS_EMULATION:
    os.environ.update(SHEAF_BACKEND="cuda_emulated,cpu", SHEAF_BACKEND_PATH=TEST_BACKENDS)


@pytest.fixture
def rng():
    return np.random.default_rng(17)


@pytest.fixture
def gpu():
    """A small array library on the emulated GPU."""
    if not HAS_EMULATION:
        pytest.skip("it needs the emulated CUDA backend, in the folder SHEAF_TEST_BACKENDS")
    import emulated

    return emulated


@pytest.fixture(params=["numpy", "torch", "emulated"])
def library(request):
    if request.param == "emulated":
        gpu = request.getfixturevalue("gpu")
        return walk.Library(gpu.Array, gpu.asarray, gpu.Array.get)
    pytest.importorskip(request.param)
    return walk.LIBRARIES[request.param]()


def pytest_terminal_summary(terminalreporter):
    """CTest shows a skip if no case of a file could run."""
    if set(terminalreporter.stats) & {"passed", "failed", "error", "skipped"} == {"skipped"}:
        terminalreporter.write_line("SKIPPED: no case could run")
