"""The second pass of counting: totals by target side, across the partitions by source."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from synmt.induction.buckets import BUCKETS, bucket_of, gathered, partitions
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.grouping import sorted_by
from synmt.runtime.jit import lean
from synmt.runtime.rows import row_of
from synmt.runtime.sharding import shard_map
from synmt.runtime.shelf import Kept, Shelf
from synmt.runtime.tables import Interner, scramble

_DROPPED = -1
_BYTES_A_TARGET = 150


class _Columns(NamedTuple):
    """One partition's distinct targets. Each column has a row for each bucket."""

    symbols: Ragged
    lengths: Ragged
    totals: Ragged
    numbers: Ragged  # Among the targets of the rules that the partition kept.


class Tally(NamedTuple):
    columns: Kept[_Columns]
    sizes: Array  # Targets in each bucket.
    kept: int


class Targets(NamedTuple):
    pool: Ragged  # The distinct targets of all kept rules.
    totals: Array  # How often each was counted, with any source.
    ids: Ragged  # By partition and its own number, a row of the pool.


def tally(shelf: Shelf, targets: Ragged, totals: Array, is_kept: Array) -> Tally:
    buckets = np.empty(targets.size, np.int32)
    _find_buckets(targets, buckets)
    order, sizes = sorted_by(buckets), np.bincount(buckets, minlength=BUCKETS)
    numbers = np.where(is_kept, np.cumsum(is_kept, dtype=np.int32) - 1, _DROPPED)
    rows, offsets = targets.take(order), offsets_of(sizes)
    plain = rows.lengths.astype(np.int8), totals[order].astype(np.int32), numbers[order]
    columns = _Columns(
        Ragged(rows.values, rows.offsets[offsets]), *(Ragged(each, offsets) for each in plain)
    )
    return Tally(shelf.put(columns), sizes, int(is_kept.sum()))


def total_targets(tallies: Sequence[Tally], threads: int | None) -> Targets:
    firsts = offsets_of([each.kept for each in tallies])
    runs, sizes = zip(*partitions(each.sizes for each in tallies), strict=True)
    total = partial(_total, [each.columns for each in tallies], firsts)
    ids, pools, totals, size = np.empty(firsts[-1], np.int32), [], [], 0
    for pool, counts, numbers, rows in shard_map(
        total, [], runs, threads, bytes_each=max(sizes) * _BYTES_A_TARGET
    ):
        ids[numbers] = rows + size
        pools.append(pool)
        totals.append(counts)
        size += pool.size
    return Targets(Ragged.concatenate(pools), np.concatenate(totals), Ragged(ids, firsts))


def _total(
    parts: list[Kept[_Columns]], firsts: Array, buckets: range
) -> tuple[Ragged, Array, Array, Array]:
    """Some buckets' kept targets and their totals; then the partitions' numbers, and their rows."""
    symbols, lengths, totals, numbers = gathered(parts, buckets)
    distinct = Interner()
    ids = distinct.add(Ragged(symbols.values, offsets_of(lengths.values)))
    kept = numbers.values != _DROPPED
    used = np.zeros(distinct.size, np.bool_)
    used[ids[kept]] = True
    return (
        distinct.rows.take(np.flatnonzero(used)),
        np.bincount(ids, totals.values)[used].astype(np.float32),
        (numbers.values + np.repeat(firsts[:-1], numbers.lengths))[kept],
        (np.cumsum(used, dtype=np.int32) - 1)[ids[kept]],
    )


@lean
def _find_buckets(targets: Ragged, buckets: Array) -> None:
    for index in range(len(buckets)):
        code = 0
        for symbol in row_of(targets, index):
            code = scramble(code) + symbol
        buckets[index] = bucket_of(code)
