"""Regroups records: each shard sorts its own by hash bucket, and a partition takes some buckets.

Shards and partitions depend on the corpus alone.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import inline
from synmt.runtime.parallel import shards
from synmt.runtime.shelf import Kept
from synmt.runtime.tables import scramble

BUCKETS = 4096
USUAL_PARTS = 48  # Small parts fit the processor's cache, but each meets every other.
_PARTITION_SIZES = 100_000, 1_500_000


@inline
def bucket_of(code: int) -> int:
    return scramble(code) & (BUCKETS - 1)


def partitions(sizes: Iterable[Array]) -> list[tuple[range, int]]:
    """From each shard's bucket sizes, runs of buckets and how many records they hold."""
    totals = sum(sizes, np.zeros(BUCKETS, np.int64))
    runs = shards(totals, np.clip(totals.sum() // USUAL_PARTS, *_PARTITION_SIZES))
    return [(run, int(totals[run.start : run.stop].sum())) for run in runs]


def gathered(parts: Sequence[Kept[tuple[Ragged, ...]]], buckets: range) -> list[Ragged]:
    """Some buckets of each column, with a row for each shard."""
    start, stop = buckets.start, buckets.stop
    pieces = [  # Copies, so that only one shard's file is open at a time.
        [values[offsets[start] : offsets[stop]].copy() for values, offsets in part()]
        for part in parts
    ]
    return [
        Ragged(np.concatenate(column), offsets_of([len(piece) for piece in column]))
        for column in zip(*pieces, strict=True)
    ]
