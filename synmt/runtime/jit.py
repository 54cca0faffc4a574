"""The project's Numba decorators. All of them release the GIL and cache on disk.

`kernel` may allocate arrays. `lean` may not, and in return counts no references, which makes
passing arrays and taking slices free. `inline` is `lean` for small helpers that only other
kernels call. A `macro` is pasted into its callers, so that it can return a view of an array.
"""

import functools
import hashlib
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba compiles a function anew for each integer width, and for each constant, that it is given.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]

_ROOT = Path(__file__).parents[2]
_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("synmt"))
_IMPORT = re.compile(rb"^from (synmt\.[\w.]+) import", re.MULTILINE)


@functools.cache
def _digest(module: str) -> str:
    """Hash a module with all that it imports: Numba's cache misses edits to callees."""
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_bytes() if path.exists() else b""
    parts = [_digest(name.decode()) for name in _IMPORT.findall(source)]
    settings = f"{parts} {numba.config.BOUNDSCHECK}"
    return hashlib.sha256(source + settings.encode()).hexdigest()[:16]


def _compile(function: Function, **options: object) -> Function:
    shared_cache = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_CACHE / _digest(function.__module__))
    try:  # Numba reads the folder when it decorates.
        decorate = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
        return decorate(function)
    finally:
        numba.config.CACHE_DIR = shared_cache


def kernel(function: Function) -> Function:
    return _compile(function, cache=True, _nrt=True)


def lean(function: Function) -> Function:
    return _compile(function, cache=True, _nrt=False)


def inline(function: Function) -> Function:
    return _compile(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def macro(function: Function) -> Function:
    return _compile(function, inline="always")


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Tells the user, once, why the first run is slow."""

    given = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].__module__ or ""  # Generated code has none.
        if not self.given and module.startswith("synmt."):
            self.given = True
            logging.getLogger(__name__).info("Compiling kernels; later runs will reuse them.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
