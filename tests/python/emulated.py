"""An array library for the emulated GPU. It works in a stream of its own, and records what DLPack asks of it."""

import ctypes
import os
import sys
from pathlib import Path

import numpy as np

import sheaf
from sheaf import _core
from sheaf._storage import Loan, Storage, to_host

backend = sheaf.backend("cuda_emulated")
runtime = ctypes.CDLL(str(Path(os.environ["SHEAF_TEST_BACKENDS"]).parent / "libsheaf_cuda_emulation.so"))
NON_BLOCKING, HOST_TO_DEVICE = 1, 1


def cuda(function, *numbers):
    assert getattr(runtime, function)(*(ctypes.c_void_p(x) if isinstance(x, int) else x for x in numbers)) == 0


def made_by(function, argument):
    handle = ctypes.c_void_p()
    cuda(function, ctypes.byref(handle), argument)
    return handle.value


stream = made_by("cudaStreamCreateWithFlags", NON_BLOCKING)


class Array:
    def __init__(self, core):
        self._core = core
        self.shape = tuple(core.shape)
        self.dtype = np.dtype(core.buffer.type.name)
        self.requests = []

    def __array_namespace__(self):
        return sys.modules[__name__]

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, **request):
        self.requests.append(request)
        if request.get("stream") not in (None, -1, stream):
            event = made_by("cudaEventCreateWithFlags", 2)
            cuda("cudaEventRecord", event, stream)
            cuda("cudaStreamWaitEvent", request["stream"], event, 0)
            cuda("cudaEventDestroy", event)
        return Loan(self._core, backend).__dlpack__(**request)

    def get(self):
        return to_host(self)

    def write_later(self, values):
        """The emulation holds a stream's work back until something waits for it."""
        values = np.ascontiguousarray(values, self.dtype)
        pinned = made_by("cudaMallocHost", values.nbytes)
        ctypes.memmove(pinned, values.ctypes.data, values.nbytes)
        address = self._core.buffer.address + self._core.offset * self.dtype.itemsize
        cuda("cudaMemcpyAsync", address, pinned, values.nbytes, HOST_TO_DEVICE, stream)


def asarray(values):
    host = Storage.of(values, sheaf.backend("cpu"))
    buffer = _core.Buffer.allocate(backend._core, host.buffer.type, host.buffer.length)
    buffer.assign(host.buffer)
    return Array(_core.Array.in_buffer(buffer, host.shape, host.strides, host.origin))


def from_dlpack(lent):
    return Array(_core.Array.from_capsule(backend._core, lent.__dlpack__(max_version=(1, 1)), False, False))
