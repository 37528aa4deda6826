"""An array's memory as a buffer, and a buffer's as an array."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._backends import HOST_TYPES, Backend, Device, backend_for, opened
from ._libraries import Array, Library, library_of


class Storage:
    """An array that a backend can use. One that Sheaf allocated is lent to its library only when it is asked for."""

    __slots__ = ("_array", "backend", "buffer", "library", "origin", "shape", "strides")

    def __init__(self, backend: Backend, library: Library, buffer: _core.Buffer) -> None:
        self.backend = backend
        self.library = library
        self.buffer = buffer
        self.shape = [buffer.length]
        self.strides = [1]
        self.origin = 0  # where the array's first element is in the buffer
        self._array: Any = None

    @classmethod
    def of(cls, array: Array, backend: Backend | str | None = None) -> Self:
        """The array's own memory, never a copy. By default its device picks the backend."""
        library = library_of(array)
        backend = opened(backend) or backend_for(device_of(array))
        capsule = _capsule_of(array, backend)
        taken = _core.Array.from_capsule(backend._core, capsule, library.is_immutable, library.legacy_is_writable)
        storage = cls(backend, library, taken.buffer)
        storage.shape, storage.strides, storage.origin = taken.shape, taken.strides, taken.offset
        storage._array = array
        return storage

    @property
    def array(self) -> Any:
        if self._array is None:
            self._array = self._lend(self.shape, self.strides, self.origin)
        return self._array

    def view(self, shape: Sequence[int], strides: Sequence[int], offset: int) -> Any:
        """Some of the buffer, as an array of the library."""
        self.expect_writes()
        return self._lend(shape, strides, offset)

    def _lend(self, shape: Sequence[int], strides: Sequence[int], offset: int) -> Any:
        if self.library.name == "torch" and min(strides, default=0) < 0:
            raise ValueError("PyTorch has no negative strides; call copy() on the set first")
        lent = _core.Array.in_buffer(self.buffer, shape, strides, offset)
        return self.library.from_dlpack(Loan(lent.packed_copy() if self.library.is_immutable else lent, self.backend))

    def expect_writes(self) -> None:
        """The library may write to a view, so `follow_producer` needs an array through which to ask it."""
        if self.backend._stream is not None:
            _ = self.array

    def follow_producer(self) -> None:
        """Makes the backend's stream wait for what the array's library has queued so far."""
        if self.backend._stream is not None and self._array is not None:
            _capsule_of(self._array, self.backend)

    def seal(self) -> None:
        """Ends the writing of a result, if its library's arrays never change."""
        if self.library.is_immutable:
            self.buffer.set_constant(True)

    @property
    def addresses(self) -> range:
        return range(self.buffer.address, self.buffer.address + self.buffer.length * self.buffer.element_size)

    def may_overlap(self, other: "Storage") -> bool:
        return self.addresses.start < other.addresses.stop and other.addresses.start < self.addresses.stop

    @property
    def is_dense(self) -> bool:
        """True if the array has as many elements as the range that it spans."""
        return math.prod(self.shape) == self.buffer.length

    @property
    def is_packed(self) -> bool:
        """True if the elements lie one after another, by rows."""
        step = 1
        for size, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            if size > 1 and stride != step:
                return False
            step *= size
        return True


class Loan:
    """Sheaf's memory, for a library's `from_dlpack`. Lending waits for the backend's work, so it suits any stream."""

    def __init__(self, array: _core.Array, backend: Backend) -> None:
        self._array = array
        self._device = backend._device

    def __dlpack_device__(self) -> Device:
        return self._device

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: Device | None = None,
        copy: bool | None = None,
    ) -> object:
        if dl_device is not None and tuple(dl_device) != self._device:
            raise BufferError(f"the array is on DLPack's device {self._device}, and is not moved to {dl_device}")
        array = self._array.packed_copy() if copy else self._array
        return array.to_capsule(max_version is not None and max_version[0] >= 1)


def device_of(array: Array) -> Device:
    kind, number = array.__dlpack_device__()
    return int(kind), number


def to_host(array: Any) -> NDArray[Any]:
    """Anything that NumPy takes, or a copy of an array on a device."""
    if not hasattr(array, "__dlpack__") or isinstance(array, np.ndarray):
        return np.asarray(array)
    if device_of(array)[0] in HOST_TYPES:
        return np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)
    there = Storage.of(array)
    dtype = np.dtype(there.buffer.type.name)
    strides = [stride * dtype.itemsize for stride in there.strides]
    return np.ndarray(there.shape, dtype, there.buffer.to_bytes(), there.origin * dtype.itemsize, strides)


def _capsule_of(array: Array, backend: Backend) -> Any:
    on_device = backend._stream is not None and device_of(array)[0] not in HOST_TYPES
    stream = backend._stream if on_device else None
    try:
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 1), copy=False)
        except TypeError:  # from a producer older than those options
            return array.__dlpack__(stream=stream)
    except BufferError as error:
        raise TypeError(f"this array cannot be shared: {error}") from error
