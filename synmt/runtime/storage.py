"""Models on disk: a folder with a JSON manifest and one memory-mapped file of arrays.

A model is a tree of dataclasses and NamedTuples whose leaves are arrays and JSON values. Its
field names are the format: adding one with a default is safe, but any other change needs a new
`VERSION` and a migration. Loading builds
only the classes that the caller's type annotations name, so a file can never run code.
"""

import dataclasses
import json
import mmap
import os
import re
import secrets
import types
import typing
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import xxhash

from synmt.runtime.arrays import Array
from synmt.runtime.errors import ModelError
from synmt.runtime.files import PathLike, check_writable, replacing

Model = TypeVar("Model")

FORMAT = "synmt model"
VERSION = 1
MANIFEST = "manifest.json"
NOT_STORED = {"stored": False}  # The metadata of a field that saving leaves out.
_LOCK = ".lock"
_GENERATION = re.compile(r"arrays-[0-9a-f]{16}\.bin|\.[0-9a-f]{16}\.manifest\.json")
_ALIGNMENT = 64


def check_destination(path: PathLike) -> None:
    """Refuse a path that cannot be written, or that holds anything but a model."""
    folder = Path(path)
    if folder.is_dir():
        if any(not _GENERATION.fullmatch(name) and name != _LOCK for name in os.listdir(folder)):
            try:
                _read_manifest(folder)
            except ModelError as error:
                raise ModelError(f"{error}; saving there could overwrite other data") from None
    elif folder.exists():
        raise ModelError(f"{folder} is a file; a model is saved as a folder")
    check_writable(folder / MANIFEST)


def save(model: object, path: PathLike, kind: str) -> None:
    """Write a new generation of arrays, then swap the manifest: a kill leaves the old model."""
    from filelock import FileLock

    check_destination(path)
    folder = Path(path)
    folder.mkdir(parents=True, exist_ok=True)
    arrays = folder / f"arrays-{secrets.token_hex(8)}.bin"
    with FileLock(folder / _LOCK):
        try:
            with arrays.open("wb") as file:
                file.write(FORMAT.encode())
                body = {"kind": kind, "model": _pack(model, file), "bytes": file.tell()}
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            arrays.unlink(missing_ok=True)
            raise
        body["arrays"] = arrays.name
        _write_manifest(folder, body)
        for stale in folder.iterdir():
            if stale != arrays and _GENERATION.fullmatch(stale.name):
                with suppress(OSError):  # Windows keeps a file that is still mapped.
                    stale.unlink()


def amend(path: PathLike, **fields: Any) -> None:
    """Change some of a saved model's plain fields, and leave its arrays where they are."""
    from filelock import FileLock

    folder = Path(path)
    with FileLock(folder / _LOCK):
        body = _read_body(folder)
        body["model"] |= fields
        _write_manifest(folder, body)


def _write_manifest(folder: Path, body: dict[str, Any]) -> None:
    manifest = {"format": FORMAT, "version": VERSION, "checksum": _checksum(body), "body": body}
    with replacing(folder / MANIFEST) as scratch:
        scratch.write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def stored_kind(path: PathLike) -> str:
    return _read_body(Path(path))["kind"]


def load(path: PathLike, kinds: Mapping[str, type[Model]]) -> Model:
    """Map a model whose kind is one of `kinds`."""
    folder = Path(path)
    body = _read_body(folder)
    if body["kind"] not in kinds:
        raise ModelError(f"{folder} holds a model of kind {body['kind']}, not {' or '.join(kinds)}")
    try:
        with (folder / Path(body["arrays"]).name).open("rb") as file:
            if os.fstat(file.fileno()).st_size != body["bytes"]:
                raise ValueError(f"{body['arrays']} is truncated or padded")
            # Copy-on-write: read-only arrays are another Numba type, and would compile again.
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        return _unpack(kinds[body["kind"]], body["model"], memory)
    except FileNotFoundError:
        if _read_body(folder) != body:  # Another process has just saved over it.
            return load(path, kinds)
        raise ModelError(f"{folder} is damaged: {body['arrays']} is missing") from None
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{folder} is damaged: {error}") from None


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not folder.exists():
        raise ModelError(f"there is no model at {folder}")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise ModelError(f"{folder} is not a synmt model: it has no {MANIFEST}") from None
    except ValueError:
        raise ModelError(f"{folder / MANIFEST} is damaged, or not a synmt model's") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ModelError(f"{folder} is not a synmt model: its {MANIFEST} is another program's")
    return manifest


def _read_body(folder: Path) -> dict[str, Any]:
    manifest = _read_manifest(folder)
    version = manifest.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ModelError(
            f"{folder} has format version {version}, newer than this release can read "
            f"({VERSION}); upgrade synmt"
        )
    if version != VERSION:
        raise ModelError(f"{folder} is damaged: {MANIFEST} has the unknown version {version!r}")
    if manifest.get("checksum") != _checksum(manifest.get("body")):
        raise ModelError(f"{folder} is damaged: {MANIFEST} fails its checksum")
    return manifest["body"]


def _checksum(body: object) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(body).encode())


def _field_names(cls: Any) -> list[str]:
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if field.metadata != NOT_STORED]
    return list(getattr(cls, "_fields", ()))


def _pack(value: Any, file: IO[bytes]) -> Any:
    if isinstance(value, np.ndarray):
        data = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        file.write(bytes(-file.tell() % _ALIGNMENT))
        offset = file.tell()
        file.write(data.data)
        dtype = np.lib.format.dtype_to_descr(value.dtype)
        checksum = xxhash.xxh3_64_hexdigest(data.data)
        return {"dtype": dtype, "shape": value.shape, "offset": offset, "checksum": checksum}
    if names := _field_names(type(value)):
        return {name: _pack(getattr(value, name), file) for name in names}
    return value


def _unpack(cls: Any, packed: Any, memory: mmap.mmap) -> Any:
    if packed is None:
        return None
    if typing.get_origin(cls) in (types.UnionType, typing.Union):  # Some type, or None.
        cls = typing.get_args(cls)[0]
    if cls == Array:
        descr = packed["dtype"]
        dtype = np.dtype(descr if isinstance(descr, str) else [tuple(field) for field in descr])
        count = int(np.prod(packed["shape"]))
        array = np.frombuffer(memory, dtype, count, packed["offset"])  # Refuses object arrays.
        if xxhash.xxh3_64_hexdigest(array.view(np.uint8).data) != packed["checksum"]:
            raise ValueError("an array fails its checksum")
        return array.reshape(packed["shape"])
    if names := _field_names(cls):
        hints = typing.get_type_hints(cls)
        return cls(
            **{name: _unpack(hints[name], packed[name], memory) for name in names if name in packed}
        )
    return packed
