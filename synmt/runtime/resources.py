"""Where long work runs, and what it may use. None of it changes a result."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, check_writable

_SIZE = re.compile(r"\s*(\d+\.?\d*)\s*([kmgt])(i?)b?\s*", re.IGNORECASE)
_LEAST_MEMORY = 10**6


class Resources(NamedTuple):
    memory: int = 2 * 10**9  # Half is for finished shards, and half for those under way.
    client: Any = None  # Of a Dask cluster.
    folder: Path | None = None


_current = ContextVar("resources", default=Resources())  # noqa: B039
current_resources = _current.get


@contextmanager
def computing(
    *, memory: int | str | None = None, cluster: Any = None, folder: PathLike | None = None
) -> Iterator[None]:
    """Set the resources of the work inside this block.

    `memory`, in bytes or as "2GB", bounds the shards in memory; the rest go to disk. `cluster` is
    a `dask.distributed.Client` or a scheduler's address. `folder` takes those shards, and keeps
    training's finished stages for a later run. A cluster's workers must share it.
    """
    resources = _current.get()
    if memory is not None:
        resources = resources._replace(memory=_bytes(memory))
    if folder is not None:
        check_writable(Path(folder) / "stage")
        resources = resources._replace(folder=Path(folder).absolute())
    with ExitStack() as stack:
        if cluster is not None:
            from synmt.runtime.cluster import connected

            client = stack.enter_context(connected(cluster, resources.folder))
            resources = resources._replace(client=client)
        stack.callback(_current.reset, _current.set(resources))
        yield


def _bytes(memory: int | str) -> int:
    size = memory
    if isinstance(memory, str) and (match := _SIZE.fullmatch(memory)):
        size = int(
            float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2].lower())
        )
    if isinstance(size, str) or not _LEAST_MEMORY <= size < math.inf:
        raise InputError(f"memory must be 1MB or more, written as 500MB or 4GB, not {memory!r}")
    return int(size)
