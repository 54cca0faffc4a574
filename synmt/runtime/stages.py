"""Keeps training's finished stages, so that a run that was killed can carry on."""

import logging
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from synmt.runtime import storage
from synmt.runtime.errors import InputError, ModelError
from synmt.runtime.memory import release_memory
from synmt.runtime.packing import digest
from synmt.runtime.release import source_digest
from synmt.runtime.resources import current_resources
from synmt.runtime.shelf import SCRATCH

Result = TypeVar("Result")

_STAGE = re.compile(r"[a-z-]+-[0-9a-f]{32}")
_LOCK = ".lock"


def staged(
    name: str, cls: type[Result], function: Callable[..., Result], *inputs: Any, **neutral: Any
) -> Result:
    """`function(*inputs, **neutral)`, or its result from an earlier run of this very source.

    `inputs` must be all that the result depends on. `neutral` arguments, such as threads, do not
    count.
    """
    release_memory()
    folder = current_resources().folder
    if folder is None:
        return function(*inputs, **neutral)
    path = folder / f"{name.replace(' ', '-')}-{digest(source_digest(), *inputs)}"
    with suppress(ModelError):  # It is missing, unfinished or damaged.
        result = storage.load(path, {name: cls})
        logging.getLogger(__name__).info(f"Reusing the {name} from an earlier run.")
        return result
    shutil.rmtree(path, ignore_errors=True)
    storage.save(function(*inputs, **neutral), path, name, durable=False)
    release_memory()
    return storage.load(path, {name: cls})  # Mapped, it takes memory only while it is read.


@contextmanager
def stages_for(model: Path) -> Iterator[Path]:
    """A folder inside a model's, for the stages of one run at a time. Success removes it."""
    from filelock import FileLock, Timeout

    folder, is_new = model / storage.UNFINISHED, not model.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK, blocking=False).acquire()
    except Timeout:
        raise InputError(f"another process is training {model}") from None
    try:
        with lock:
            _remove(folder, lambda name: name.startswith(SCRATCH))
            yield folder
            _remove(folder, lambda name: name.startswith(SCRATCH) or _STAGE.fullmatch(name))
    finally:
        with suppress(OSError):  # Stages remain.
            (folder / _LOCK).unlink(missing_ok=True)
            folder.rmdir()
            if is_new:
                model.rmdir()


def _remove(folder: Path, is_ours: Callable[[str], object]) -> None:
    for path in folder.iterdir():
        if is_ours(path.name):
            shutil.rmtree(path, ignore_errors=True)
