"""The MPI ranks that share a block-sparse matrix."""

from typing import Any

from ._backends import Backend, host_choice, search_path
from ._errors import BackendError


class Grid:
    """The ranks of an mpi4py communicator, laid out in rows and columns, for the `grid=` of a `BlockSparse`.

    Making one is collective. `backend` names what each rank opens, and is by default the backend of host arrays. Ranks
    that share cores divide them. `rows` must divide the number of ranks, and by default makes the grid nearly square.
    """

    def __init__(self, comm: Any, *, backend: str | None = None, rows: int | None = None) -> None:
        try:
            from . import _mpi
        except ImportError as error:
            raise BackendError("this Sheaf was built without MPI; install MPI, and build Sheaf from source") from error
        from mpi4py import MPI

        if not isinstance(comm, MPI.Intracomm):
            raise TypeError(f"expected an intracommunicator of mpi4py, not {type(comm).__name__}")
        if not MPI.Is_initialized() or MPI.Is_finalized() or comm == MPI.COMM_NULL:
            raise ValueError("a grid needs a communicator that is not null, while MPI is running")
        own, theirs = (text.strip("\0\n ") for text in (_mpi.library_version(), MPI.Get_library_version()))
        if own != theirs:
            raise BackendError(f"Sheaf was built with {own}, but mpi4py uses {theirs}")
        self._core = _mpi.make_grid(comm.py2f(), backend or host_choice(), search_path(), not backend, rows or 0)
        self.comm = comm
        self.backend = Backend(self._core.backend)
        self.rank = self._core.rank
        self.shape = self._core.rows, self._core.cols

    def __repr__(self) -> str:
        return f"<sheaf.Grid of {self.shape[0]} x {self.shape[1]} ranks, rank {self.rank} on {self.backend.name}>"
