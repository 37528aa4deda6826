"""Opening backends, and choosing the one for an array's device."""

import functools
import importlib.util
import operator
import os
import warnings
from dataclasses import dataclass
from typing import Any

from . import _core
from ._errors import BackendError

Device = tuple[int, int]
"""DLPack's type and number of a device."""

HOST: Device = (1, 0)
HOST_TYPES = (1, 3, 11)  # plain memory, and CUDA's and ROCm's pinned memory
CUDA_TYPES = (2, 13)  # device memory, and managed memory


class Backend:
    """An open backend, from `sheaf.backend` or the `backend` of a set. Any thread may use it."""

    name: str
    """Such as "cpu"."""
    properties: dict[str, str]
    """What it says about itself, such as its "device" and "threads"."""

    def __init__(self, core: _core.Backend) -> None:
        self._core = core
        self.name = core.name
        self.properties = properties = core.properties
        self._on_host = core.host_addressable
        self._device: Device = HOST
        if "dlpack_device_type" in properties:
            self._device = int(properties["dlpack_device_type"]), int(properties.get("dlpack_device_id", 0))
        # To DLPack, CUDA's default stream is 1.
        self._stream = (int(properties["stream"]) or 1) if "stream" in properties else None

    def trim(self) -> None:
        """Gives the memory that is kept for later results back to the system."""
        self._core.trim()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Backend) and self._core.is_same(other._core)

    def __hash__(self) -> int:
        return hash((self.name, self._device))

    def __repr__(self) -> str:
        return f"<sheaf.Backend {self.name} on {self.properties.get('device', 'an unnamed device')}>"


@dataclass(frozen=True)
class BackendInfo:
    """A plugin that `sheaf.backends` found."""

    name: str
    path: str
    error: str | None
    """Why it cannot be used, or None if it can."""
    priority: int | None
    """Known if the file loads. A plugin with a negative one is chosen only by name."""
    devices: list[str]
    properties: dict[str, str]


def backends() -> list[BackendInfo]:
    """Every plugin, in search order, with the cause for each that cannot be used. It opens each one to ask."""
    return [
        BackendInfo(found.name, found.path, found.error or None, found.priority, found.devices, found.properties)
        for found in _core.list_backends(search_path())
    ]


def backend(name: str | None = None, *, threads: int | None = None, stream: Any = None, **options: object) -> Backend:
    """Opens a backend, for the `backend=` of a set. Equal requests give equal ones.

    `name` is such as "cpu" or "cuda:1". Without one, it is the backend of arrays on the host. `stream` is a CUDA stream
    to work in: PyTorch's, CuPy's, or an address. Other options go to the plugin.
    """
    if threads is not None:
        options["threads"] = operator.index(threads)
    if stream is not None:
        options["stream"] = _keep_stream(stream)
    texts = {key: str(value) for key, value in options.items()}
    try:
        return Backend(_core.load_backend(name or host_choice(), search_path(), texts, not name))
    except TypeError as error:  # it lacks what is needed, which for an op would be a matter of types
        raise BackendError(str(error)) from None


def opened(given: Backend | str | None) -> Backend | None:
    """What a `backend=` stands for."""
    if given is None or isinstance(given, Backend):
        return given
    if not isinstance(given, str):
        raise TypeError(f"backend must be a sheaf.Backend or a name, not {type(given).__name__}")
    return backend(given)


@functools.cache
def backend_for(device: Device) -> Backend:
    """The backend of arrays on this device. It stays open."""
    kind, number = device
    if kind in HOST_TYPES:
        return backend()
    cause = "sheaf.backends() lists those that there are"
    if kind in CUDA_TYPES:
        kind = CUDA_TYPES[0]
        try:
            return backend(f"cuda:{number}")
        except BackendError as error:
            cause = str(error)
    named = [choice.split(":")[0].strip() for choice in _chosen().split(",")]
    for found in sorted(backends(), key=lambda found: -(found.priority or 0)):
        may_be_chosen = found.error is None and ((found.priority or 0) >= 0 or found.name in named)
        if may_be_chosen and found.properties.get("dlpack_device_type") == str(kind):
            return backend(f"{found.name}:{number}")
    raise BackendError(f"no backend serves arrays on device {number} of DLPack's type {kind}: {cause}")


def host_choice() -> str:
    """`auto` would start CUDA only to pass it over, so it is used only where there may be other plugins."""
    choice = _chosen()
    return "cpu" if choice == "auto" and not search_path() else choice


def search_path() -> list[str]:
    """The folders that are searched before the package's own."""
    return [folder for folder in os.environ.get("SHEAF_BACKEND_PATH", "").split(":") if folder] + _plugin_folders()


def _chosen() -> str:
    return os.environ.get("SHEAF_BACKEND", "").strip().lower() or "auto"


@functools.cache
def _plugin_folders() -> list[str]:
    from importlib.metadata import entry_points  # which is slow to import

    folders: list[str] = []
    for entry in entry_points(group="sheaf.backends"):
        try:
            package = importlib.util.find_spec(entry.module)
        except ImportError:
            package = None
        if package is None or not package.submodule_search_locations:
            warnings.warn(f"the backend {entry.name!r} is left out: {entry.module} is no package", stacklevel=1)
        else:
            folders += package.submodule_search_locations
    return folders


_streams: dict[int, object] = {}


def _keep_stream(stream: Any) -> int:
    """Its address. A stream must outlive the backend, which any array that it made keeps open."""
    address = operator.index(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)))
    _streams.setdefault(address, stream)
    return address
