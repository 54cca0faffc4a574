"""Sorting and grouping by small integer keys, in linear time."""

import numpy as np

from synmt.runtime.arrays import Array, offsets_of
from synmt.runtime.jit import lean


@lean
def _distribute(order: Array, keys: Array, cursors: Array, result: Array) -> None:
    for index in range(len(order)):
        result[cursors[keys[index]]] = order[index]
        cursors[keys[index]] += 1


def sorted_by(*columns: Array, order: Array | None = None) -> Array:
    """The rows' order by non-negative columns, the first the most significant.

    Ties keep `order`, which by default is every row in place.
    """
    order = np.arange(len(columns[0])) if order is None else order
    for column in reversed(columns):
        keys = column[order].astype(np.int32, copy=False)
        result = np.empty(len(order), np.int64)
        _distribute(order, keys, offsets_of(np.bincount(keys)), result)
        order = result
    return order


def sort_runs(order: Array, starts: Array, keys: Array) -> None:
    """Within each run, put `order` in place by its rows' keys, and then by the rows themselves."""
    _shell_sort(order, np.flatnonzero(np.append(starts, True)), keys[order].astype(np.float64))


@lean
def _shell_sort(order: Array, bounds: Array, keys: Array) -> None:
    for run in range(len(bounds) - 1):
        first, stop = bounds[run], bounds[run + 1]
        step = (stop - first) // 2
        while step:
            for index in range(first + step, stop):
                row, key, place = order[index], keys[index], index
                while place - step >= first and (keys[place - step], order[place - step]) > (
                    key,
                    row,
                ):
                    order[place], keys[place] = order[place - step], keys[place - step]
                    place -= step
                order[place], keys[place] = row, key
            step = 1 if step == 2 else step * 5 // 11


def run_starts(*columns: Array) -> Array:
    """Which rows differ from the row before."""
    starts = np.zeros(len(columns[0]), np.bool_)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def distinct(values: Array) -> Array:
    """`np.unique` by sorting, which is many times quicker where most values differ."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def run_ids(starts: Array) -> Array:
    """The number of each row's run."""
    return np.cumsum(starts, dtype=np.int32) - 1


def rank_in_run(starts: Array) -> Array:
    """How far into its run each row is."""
    return np.arange(len(starts)) - np.flatnonzero(starts)[run_ids(starts)]
