"""Runs functions on threads and hands their results back in order."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import pairwise
from queue import SimpleQueue
from typing import TypeVar

import numpy as np

from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """`threads`, or by default every core that this process may use."""
    if threads is None:
        usable = getattr(os, "sched_getaffinity", None)
        return len(usable(0)) if usable else os.cpu_count() or 1
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return threads


def shards(costs: Array, budget: float) -> list[range]:
    """Cut items into runs that cost about `budget` each. The cuts depend on nothing else."""
    bins = (np.cumsum(costs) - costs) // budget
    cuts = [0, *(np.flatnonzero(np.diff(bins)) + 1).tolist(), len(costs)]
    return [range(start, stop) for start, stop in pairwise(cuts)]


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int | None = None,
    ahead: int = 2,
) -> Iterator[Result]:
    """Like `map`, with up to `ahead` items a thread under way."""
    threads = thread_count(threads)
    pool = ThreadPoolExecutor(threads)
    try:
        yield from in_order(lambda item: pool.submit(function, item), items, threads * ahead)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], most: int
) -> Iterator[Result]:
    """The results of submitting each item, with up to `most` of them under way.

    Items are drawn on a thread of their own, so a result never waits for later input, and the
    caller only ever waits in Python, where Ctrl-C reaches it.
    """
    room, stopped = threading.Semaphore(most), threading.Event()
    pending: SimpleQueue[Future[Result] | BaseException | None] = SimpleQueue()

    def feed() -> None:
        try:
            for item in items:
                if stopped.is_set():
                    break
                pending.put(submit(item))
                room.acquire()
            pending.put(None)
        except BaseException as error:
            pending.put(error)

    threading.Thread(target=copy_context().run, args=[feed], daemon=True).start()
    try:
        while (future := pending.get()) is not None:
            if isinstance(future, BaseException):
                raise future
            result = future.result()
            room.release()
            yield result
    finally:
        stopped.set()
        room.release()
