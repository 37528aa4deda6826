"""What differs between the libraries that arrays come from."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Protocol

import numpy as np

from ._backends import HOST_TYPES


class Array(Protocol):
    """An array of any library that speaks DLPack."""

    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[Any, int]: ...


@dataclass(frozen=True, slots=True)
class Library:
    name: str
    from_dlpack: Callable[[Array], Any]
    concat: Callable[[list[Any]], Any] = np.concat
    is_immutable: bool = False
    legacy_is_writable: bool = False
    """DLPack's older capsules cannot say that they are read-only, so only libraries that are known are trusted."""


NUMPY = Library("numpy", np.from_dlpack, legacy_is_writable=True)

# For a library that cannot import arrays. On a device, the result is only good for another library's `from_dlpack`.
UNKNOWN = Library("unknown", lambda lent: np.from_dlpack(lent) if lent.__dlpack_device__()[0] in HOST_TYPES else lent)

_by_type: dict[type, Library] = {np.ndarray: NUMPY}


def library_of(array: Any) -> Library:
    """Raises TypeError for what is no array, or one whose memory does not hold its values."""
    library = _by_type.get(type(array)) or _by_type.setdefault(type(array), _find_library(array))
    if library.name == "torch" and array.is_neg():
        raise TypeError("this tensor is negated lazily, which DLPack does not tell; call resolve_neg() on it")
    return library


def _find_library(array: Any) -> Library:
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"expected an array that supports DLPack, not {type(array).__name__}")
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError("a masked array would lose its mask; call filled() on it")
    packages = [base.__module__.partition(".")[0] for base in type(array).__mro__]
    if "numpy" in packages:
        return NUMPY
    for name in ("torch", "cupy"):
        if name in packages:
            module = sys.modules[name]
            return Library(name, module.from_dlpack, module.concatenate, legacy_is_writable=True)
    namespace: ModuleType | None = sys.modules.get(packages[0])
    if hasattr(array, "__array_namespace__"):
        namespace = array.__array_namespace__()
    if namespace is None or not hasattr(namespace, "from_dlpack"):
        return UNKNOWN
    is_jax = "jax" in packages or "jaxlib" in packages
    return Library(packages[0], namespace.from_dlpack, getattr(namespace, "concat", np.concat), is_immutable=is_jax)
