# Written by scripts/generate-python. Do not edit.
from collections.abc import Sequence

import sheaf._core

def library_version() -> str: ...
def make_grid(arg0: int, arg1: str, arg2: Sequence[str], arg3: bool, arg4: int, /) -> sheaf._core.Grid: ...
