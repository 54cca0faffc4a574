"""Values as a JSON layout and a file of arrays.

A value is a tree of dataclasses and NamedTuples whose leaves are arrays and JSON values.
Unpacking builds only the classes that the caller's type annotations name, so it never runs code.
"""

import dataclasses
import functools
import json
import mmap
import types
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import xxhash

from synmt.runtime.arrays import Array
from synmt.runtime.parallel import ordered_map

NOT_STORED = {"stored": False}  # The metadata of a field that packing leaves out.
_ALIGNMENT = 64
_BLOCK = 1 << 18  # Bytes that are checked while they are in the processor's cache.

_hints = functools.cache(typing.get_type_hints)


def type_of(value: object) -> Any:
    """What `unpack` needs to know of a value."""
    return Array if isinstance(value, np.ndarray) else type(value)


def pack(value: Any, file: IO[bytes], whole: bool = False) -> Any:
    """Write a value's arrays, and give its layout. If `whole`, that need not be JSON."""

    def write(data: memoryview) -> int:
        file.write(bytes(-file.tell() % _ALIGNMENT))
        file.write(data)
        return file.tell() - len(data)

    return _layout(value, write, whole)


def digest(*values: Any) -> str:
    """A hash of all that packing would keep."""
    layouts = [(type(value).__name__, _layout(value, len, False)) for value in values]
    return xxhash.xxh3_128_hexdigest(json.dumps(layouts).encode())


def unpack(cls: Any, layout: Any, path: Path) -> Any:
    """The value, with its arrays mapped from the file."""
    with path.open("rb") as file:
        # Copy-on-write: read-only arrays are another Numba type, and would compile again.
        return _built(cls, layout, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))


def is_intact(layout: Any, path: Path) -> bool:
    """Whether every array has its checksum. Reading, unlike mapping, leaves none in memory."""

    def check(array: dict[str, Any]) -> bool:
        size = _dtype(array).itemsize * int(np.prod(array["shape"]))
        checksum, block = xxhash.xxh3_64(), memoryview(bytearray(_BLOCK))
        with path.open("rb", buffering=0) as file:
            file.seek(array["offset"])
            while count := file.readinto(block[:size]):
                checksum.update(block[:count])
                size -= count
        return bool(checksum.hexdigest() == array["checksum"])

    return all(ordered_map(check, _arrays(layout), ahead=64))


def _field_names(cls: Any, whole: bool = True) -> list[str]:
    if dataclasses.is_dataclass(cls):
        return [
            each.name for each in dataclasses.fields(cls) if whole or each.metadata != NOT_STORED
        ]
    return list(getattr(cls, "_fields", ()))


def _layout(value: Any, place: Callable[[memoryview], int], whole: bool) -> Any:
    if isinstance(value, np.ndarray):
        data = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
        return {
            "dtype": np.lib.format.dtype_to_descr(value.dtype),
            "shape": value.shape,
            "offset": place(data),
            "checksum": xxhash.xxh3_64_hexdigest(data),
        }
    if names := _field_names(type(value), whole):
        return {name: _layout(getattr(value, name), place, whole) for name in names}
    return value


def _arrays(layout: Any) -> Iterator[dict[str, Any]]:
    if isinstance(layout, dict) and "dtype" in layout and isinstance(layout.get("checksum"), str):
        yield layout
    elif isinstance(layout, dict):
        for part in layout.values():
            yield from _arrays(part)


def _dtype(array: dict[str, Any]) -> np.dtype[Any]:
    descr = array["dtype"]
    return np.dtype(descr if isinstance(descr, str) else [tuple(field) for field in descr])


def _built(cls: Any, layout: Any, memory: mmap.mmap) -> Any:
    if layout is None:
        return None
    if typing.get_origin(cls) in (types.UnionType, typing.Union):  # Some type, or None.
        cls = typing.get_args(cls)[0]
    if cls == Array:
        count = int(np.prod(layout["shape"]))
        array = np.frombuffer(memory, _dtype(layout), count, layout["offset"])  # Refuses objects.
        return array.reshape(layout["shape"])
    if names := _field_names(cls):
        stored = [name for name in names if name in layout]
        return cls(**{name: _built(_hints(cls)[name], layout[name], memory) for name in stored})
    return layout
