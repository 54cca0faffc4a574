"""Reaches a Dask cluster, and checks that its workers can do synmt's work."""

import os
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from synmt.runtime.errors import InputError, SynmtError
from synmt.runtime.release import source_digest

try:
    from distributed import Client, KilledWorker
except ImportError:
    raise SynmtError("a cluster needs Dask: install synmt with its extra, [cluster]") from None

_PATIENCE = 15  # Seconds.


@contextmanager
def connected(cluster: Any, folder: Path | None) -> Iterator[Client]:
    """`cluster` is a client, which stays open, or an address."""
    with ExitStack() as stack:
        try:
            if not isinstance(cluster, Client):
                cluster = stack.enter_context(Client(cluster, timeout=_PATIENCE))
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {cluster}: {error}") from None
        _check_workers(cluster, folder)
        try:
            yield cluster
        except KilledWorker:
            raise SynmtError("one shard killed several workers; give them more memory") from None


def thread_total(client: Client) -> int:
    return max(sum(client.nthreads().values()), 1)


def submit(client: Client, job: Callable[[], Any]) -> Any:
    """A future. If a worker dies, Dask runs its jobs again on another."""
    return client.submit(job, key=f"synmt-{secrets.token_hex(16)}")


def _check_workers(client: Client, folder: Path | None) -> None:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError:
        raise InputError("the cluster has no workers; start some with `dask worker`") from None
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as probe:
        for worker, can_write in client.run(os.access, probe, os.W_OK).items():
            if not can_write:
                raise InputError(
                    f"the worker {worker} cannot write in {Path(probe).parent}; "
                    "name a folder that all share, with --work"
                )
    for worker, found in client.run(source_digest, on_error="return").items():
        if found != source_digest():
            raise InputError(f"the worker {worker} does not have this version of synmt")
