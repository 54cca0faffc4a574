"""A shard's cuts, packed small and sorted by the hash bucket of their source side."""

from typing import NamedTuple

import numpy as np

from synmt.induction.buckets import BUCKETS, bucket_of
from synmt.induction.cuts import Cuts, all_cuts
from synmt.induction.phrases import (
    CODE,
    ORIENTATION,
    SENTENCE,
    SOURCE,
    START,
    STOP,
    TARGET,
    AlignedText,
    Limits,
    find_phrases,
)
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import lean
from synmt.runtime.rows import row_of
from synmt.runtime.shelf import Kept, Shelf
from synmt.runtime.tables import Interner, scramble

CUT = np.dtype(
    [
        ("sentence", np.int32),
        ("source", np.int32),  # Where the outer pair starts.
        ("target", np.int32),
        ("members", np.int16),  # The outer pair and its gaps.
        ("counts", np.bool_),
        ("orientation", np.int8),
    ]
)
_SPAN_COLUMNS = TARGET + STOP + 1


class Occurrences(NamedTuple):
    """Each column has a row for each bucket."""

    cuts: Ragged
    spans: Ragged  # By member: a phrase pair's first columns, counted from the outer pair's start.
    labels: Ragged  # By member: its row of the shard's `codes`.


class Extracted(NamedTuple):
    occurrences: Kept[Occurrences]
    sizes: Array  # Cuts in each bucket.
    codes: Array  # The distinct pairs of source and target label codes.
    uses: Array  # How many cuts each of those labels.


def extract_shard(shelf: Shelf, limits: Limits, text: AlignedText, sentences: range) -> Extracted:
    assert max(limits.source_span, limits.target_span) <= np.iinfo(np.int8).max
    phrases = find_phrases(text, sentences, limits)
    rows, cuts = phrases.values, all_cuts(phrases, limits)
    codes = Interner()
    labels = codes.add_columns(*rows[:, [SOURCE + CODE, TARGET + CODE]].copy().view(np.int32).T)

    buckets = np.empty(cuts.pairs.size, np.int16)
    sizes, uses = np.zeros((2, BUCKETS), np.int64), np.zeros(codes.size, np.int64)
    _find_buckets(text.source, rows, cuts.pairs, np.zeros(len(rows), np.int64), buckets, sizes)
    members = len(cuts.pairs.values)
    packed = Occurrences(
        Ragged(np.empty(len(buckets), CUT), offsets_of(sizes[0])),
        Ragged(np.zeros((members, _SPAN_COLUMNS), np.int8), offsets_of(sizes[1])),
        Ragged(np.empty(members, np.int32), offsets_of(sizes[1])),
    )
    _pack(rows, labels, cuts, buckets, np.cumsum(sizes, axis=1) - sizes, packed, uses)
    pairs = codes.rows.values.view(np.int64).reshape(-1, 2)
    return Extracted(shelf.put(packed), sizes[0], pairs, uses)


@lean
def _find_buckets(
    source: Ragged, rows: Array, cuts: Ragged, sums: Array, buckets: Array, sizes: Array
) -> None:
    """A cut's hash is its outer pair's less its gaps'. Count each bucket's cuts and members."""
    for index, row in enumerate(rows):
        for word in row_of(source, row[SENTENCE])[row[SOURCE + START] : row[SOURCE + STOP]]:
            sums[index] += scramble(word + 0)
    for index in range(len(buckets)):
        cut = row_of(cuts, index)
        code = sums[cut[0]] + len(cut)
        for gap in cut[1:]:
            code -= sums[gap]
        buckets[index] = bucket = bucket_of(code)
        sizes[0, bucket] += 1
        sizes[1, bucket] += len(cut)


@lean
def _pack(
    rows: Array,
    labels: Array,
    cuts: Cuts,
    buckets: Array,
    cursors: Array,
    out: Occurrences,
    uses: Array,
) -> None:
    for index, bucket in enumerate(buckets):
        cut = row_of(cuts.pairs, index)
        outer, record = rows[cut[0]], out.cuts.values[cursors[0, bucket]]
        record.sentence, record.orientation = outer[SENTENCE], outer[ORIENTATION]
        record.source, record.target = outer[SOURCE + START], outer[TARGET + START]
        record.members, record.counts = len(cut), cuts.counts[index]
        uses[labels[cut[0]]] += 1
        for place, member in enumerate(cut, cursors[1, bucket]):
            out.labels.values[place] = labels[member]
            for side in (SOURCE, TARGET):
                for end in (START, STOP):
                    out.spans.values[place, side + end] = (
                        rows[member, side + end] - outer[side + START]
                    )
        cursors[0, bucket] += 1
        cursors[1, bucket] += len(cut)
