"""Models on disk: a folder with a JSON manifest and one memory-mapped file of arrays.

A model is anything that `packing` takes. Its field names are the format: adding one with a
default is safe, but any other change needs a new `VERSION` and a migration.
"""

import json
import os
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import xxhash

from synmt.runtime.errors import ModelError
from synmt.runtime.files import PathLike, check_writable, replacing
from synmt.runtime.packing import is_intact, pack, unpack

Model = TypeVar("Model")

FORMAT = "synmt model"
VERSION = 1
MANIFEST = "manifest.json"
UNFINISHED = "unfinished-training"  # A folder inside the model's.
_LOCK = ".lock"
_GENERATION = re.compile(r"arrays-[0-9a-f]{16}\.bin|\.[0-9a-f]{16}\.manifest\.json")


def check_destination(path: PathLike) -> None:
    """Refuse a path that cannot be written, or that holds anything but a model."""
    folder = Path(path)
    if folder.is_dir():
        if not all(map(_GENERATION.fullmatch, {*os.listdir(folder)} - {_LOCK, UNFINISHED})):
            try:
                _read_manifest(folder)
            except ModelError as error:
                raise ModelError(f"{error}; saving there could overwrite other data") from None
    elif folder.exists():
        raise ModelError(f"{folder} is a file; a model is saved as a folder")
    check_writable(folder / MANIFEST)


def save(model: object, path: PathLike, kind: str, durable: bool = True) -> None:
    """Write a new generation of arrays, then swap the manifest: a kill leaves the old model.

    So does a power cut, if `durable`.
    """
    from filelock import FileLock

    check_destination(path)
    folder = Path(path)
    folder.mkdir(parents=True, exist_ok=True)
    arrays = folder / f"arrays-{secrets.token_hex(8)}.bin"
    with FileLock(folder / _LOCK):
        try:
            with arrays.open("wb") as file:
                file.write(FORMAT.encode())
                body = {"kind": kind, "model": pack(model, file), "bytes": file.tell()}
                file.flush()
                if durable:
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
        arrays = folder / Path(body["arrays"]).name
        if arrays.stat().st_size != body["bytes"]:
            raise ValueError(f"{body['arrays']} is truncated or padded")
        if not is_intact(body["model"], arrays):
            raise ValueError("an array fails its checksum")
        return unpack(kinds[body["kind"]], body["model"], arrays)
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
        if (folder / UNFINISHED).exists():
            raise ModelError(f"{folder} is not trained yet; the same command carries on") from None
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
