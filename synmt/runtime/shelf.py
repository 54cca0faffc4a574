"""Keeps shards between the steps of a job: in memory while there is room, and then on disk."""

import functools
import secrets
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from synmt.runtime.packing import pack, type_of, unpack
from synmt.runtime.resources import current_resources

Value = TypeVar("Value")
Kept = Callable[[], Value]  # Gives the value back. A cluster's are small enough to send.

SCRATCH = "synmt-scratch-"
_lock = threading.Lock()


class Shelf:
    """Its files last as long as it does. A copy that is sent to a worker adds to the same ones."""

    def __init__(self) -> None:
        memory, client, self._parent = current_resources()
        self._room = -1 if client else memory // 2
        self._folder: Path | None = None
        if client:
            self._made_folder()

    def put(self, value: Value) -> Kept[Value]:
        """Keep an array, or a NamedTuple of them."""
        with _lock:
            self._room -= _size(value)
            if self._room >= 0:
                return lambda: value
        return functools.partial(unpack, *self._written(value))

    def share(self, value: Value) -> Kept[Value]:
        """Keep a value that every job needs, so that a worker maps it only once."""
        return functools.partial(_mapped_once, *self._written(value))

    def _written(self, value: object) -> tuple[Any, Any, Path]:
        path = self._made_folder() / secrets.token_hex(16)
        with path.open("wb") as file:
            file.write(b"\0")  # An empty file cannot be mapped.
            return type_of(value), pack(value, file, whole=True), path

    def _made_folder(self) -> Path:
        with _lock:
            if self._folder is None:
                if self._parent:
                    self._parent.mkdir(parents=True, exist_ok=True)
                self._folder = Path(tempfile.mkdtemp(prefix=SCRATCH, dir=self._parent))
                weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
            return self._folder


_mapped: dict[Path, Any] = {}


def _mapped_once(cls: Any, layout: Any, path: Path) -> Any:
    with _lock:
        if path not in _mapped:
            for finished in [each for each in _mapped if not each.exists()]:
                del _mapped[finished]
            _mapped[path] = unpack(cls, layout, path)
        return _mapped[path]


def _size(value: Any) -> int:
    return value.nbytes if isinstance(value, np.ndarray) else sum(map(_size, value))
