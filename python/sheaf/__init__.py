"""Linear algebra on many small matrices of different sizes, with no loop and no copy.

`Matrices` and `Vectors` are views of NumPy, PyTorch or CuPy arrays. Their operators and `sheaf.linalg` run at once and
allocate their results, while a `Batch` works in place and can be prepared as a `Plan` to replay.
"""

from . import _core, linalg
from ._backends import Backend, BackendInfo, backend, backends
from ._batch import Batch
from ._errors import BackendError, Failures, LinAlgError
from ._grid import Grid
from ._matrices import Matrices, Vectors
from ._plan import Event, Plan, PlanStats
from ._sparse import BlockSparse

__version__ = _core.version()

__all__ = [
    "Backend",
    "BackendError",
    "BackendInfo",
    "Batch",
    "BlockSparse",
    "Event",
    "Failures",
    "Grid",
    "LinAlgError",
    "Matrices",
    "Plan",
    "PlanStats",
    "Vectors",
    "backend",
    "backends",
    "linalg",
]
