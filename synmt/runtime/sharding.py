"""Runs pure shard functions in order: on a cluster if there is one, else on threads."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from synmt.runtime.parallel import in_order, ordered_map, thread_count
from synmt.runtime.resources import current_resources
from synmt.runtime.shelf import Kept, Shelf

Result = TypeVar("Result")


def shard_map(
    function: Callable[..., Result],
    shared: Sequence[Any],
    items: Iterable[Any],
    threads: int | None,
    *,
    ahead: int = 2,
    batch: int = 1,
    bytes_each: int = 1,
) -> Iterator[Result]:
    """`function(*shared, item)` for each item. The function must be importable by its name.

    A cluster gets `shared` through files, and `batch` items to a job. Fewer threads run where the
    memory budget cannot give `bytes_each` to all.
    """
    memory, client, _ = current_resources()
    if isinstance(items, Sized) and len(items) == 1:  # Not worth a thread.
        return map(partial(function, *shared), items)
    if client:
        return _on_cluster(client, Shelf(), function, shared, iter(items), ahead, batch)
    threads = min(thread_count(threads), max(memory // 2 // max(bytes_each, 1), 1))
    return ordered_map(partial(function, *shared), items, threads, ahead)


def _on_cluster(
    client: Any,
    shelf: Shelf,
    function: Callable[..., Result],
    shared: Sequence[Any],
    items: Iterator[Any],
    ahead: int,
    batch: int,
) -> Iterator[Result]:
    from synmt.runtime.cluster import submit, thread_total

    kept = [shelf.share(value) for value in shared]
    batches = iter(lambda: list(islice(items, batch)), [])
    jobs = (partial(_run, function, kept, each) for each in batches)
    for results in in_order(partial(submit, client), jobs, ahead * thread_total(client)):
        yield from results


def _run(function: Callable[..., Result], kept: list[Kept[Any]], items: list[Any]) -> list[Result]:
    shared = [value() for value in kept]
    return [function(*shared, item) for item in items]
