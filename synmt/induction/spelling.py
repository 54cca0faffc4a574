"""Writes cuts out as the rows that a rule table stores."""

from typing import NamedTuple

import numpy as np

from synmt.corpus import parallel
from synmt.grammar.labels import is_wrapper
from synmt.grammar.table import GAP
from synmt.induction.cuts import symbol_at
from synmt.induction.phrases import SOURCE, START, STOP, TARGET
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import inline, kernel, wide
from synmt.runtime.rows import enlarged, row_of

_LABEL, _FIRST, _LAST = parallel.LABEL, parallel.START, parallel.STOP
_MEMBERS = np.arange(128)  # A cut's members are all the rows of its own spans.


class Spans(NamedTuple):
    """Packed cuts, and the spans of each one's members."""

    cuts: Array
    members: Ragged


@inline
def _gap_at(rows: Array, side: int, place: int) -> int:
    """The number of the gap that starts at a place, or 0."""
    found = 0
    for gap in range(1, len(rows)):
        found += gap * (rows[gap, side + START] == place)
    return found


@inline
def _symbol(rows: Array, side: int, place: int) -> int:
    return symbol_at(rows, _MEMBERS[: len(rows)], side, place)


@inline
def _first_from(rows: Array, column: int, least: int) -> int:
    """Bisect a sorted column."""
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rows[middle, column] < least else (low, middle)
    return low


@kernel
def spell_symbols(spans: Spans, side: int, sentences: Ragged) -> Ragged:
    offsets = np.zeros(len(spans.cuts) + 1, np.int64)
    values, size = np.empty(5 * len(spans.cuts), np.int32), 0
    for index, cut in enumerate(spans.cuts):
        rows = row_of(spans.members, index)
        first_word = sentences.offsets[cut.sentence] + (cut.target if side else cut.source)
        place, stop = 0, wide(rows[0, side + STOP])
        if size + stop > len(values):
            values = enlarged(values, size + stop)
        while place < stop:
            gap = _gap_at(rows, side, place)
            if gap:
                values[size], place = GAP if side == SOURCE else -gap, wide(rows[gap, side + STOP])
            else:
                values[size], place = sentences.values[first_word + place], place + 1
            size += 1
        offsets[index + 1] = size
    return Ragged(values[:size], offsets)


@kernel
def spell_links(spans: Spans, chosen: Array, all_links: Ragged) -> Ragged:
    values, offsets, size = np.empty(0, np.int32), np.zeros(len(chosen) + 1, np.int64), 0
    for index in range(len(chosen)):
        cut, rows = spans.cuts[chosen[index]], row_of(spans.members, chosen[index])
        links = row_of(all_links, cut.sentence)
        if size + 2 * len(links) > len(values):
            values = enlarged(values, size + 2 * len(links))
        for link in range(_first_from(links, wide(0), wide(cut.source)), len(links)):
            word = links[link, 0] - cut.source
            if word >= rows[0, SOURCE + STOP]:
                break
            values[size] = _symbol(rows, SOURCE, word)
            values[size + 1] = _symbol(rows, TARGET, links[link, 1] - cut.target)
            size += 2 * ((values[size] >= 0) & (_gap_at(rows, SOURCE, word) == 0))
        offsets[index + 1] = size
    return Ragged(values[:size], offsets)


@kernel
def spell_fragments(spans: Spans, chosen: Array, side: int, trees: Ragged) -> Ragged:
    """The nodes inside the outer pair, less those that are inside a gap or cross one."""
    values, offsets, size = np.empty(0, np.int32), np.zeros(len(chosen) + 1, np.int64), 0
    for index in range(len(chosen) if len(trees.values) else 0):
        cut, rows = spans.cuts[chosen[index]], row_of(spans.members, chosen[index])
        nodes, shift = row_of(trees, cut.sentence), wide(cut.target if side else cut.source)
        if size + 3 * len(nodes) > len(values):
            values = enlarged(values, size + 3 * len(nodes))
        for node in range(_first_from(nodes, wide(_FIRST), shift), len(nodes)):
            start, stop = nodes[node, _FIRST] - shift, nodes[node, _LAST] - shift
            if start >= rows[0, side + STOP]:
                break
            if stop <= rows[0, side + STOP]:
                first, last = _symbol(rows, side, start), _symbol(rows, side, stop)
                is_gap = last == first + 1 and _gap_at(rows, side, start)
                if first >= 0 and last >= 0 and not is_gap and not is_wrapper(nodes, node):
                    values[size] = nodes[node, _LABEL]
                    values[size + 1], values[size + 2] = first, last
                    size += 3
        offsets[index + 1] = size
    return Ragged(values[:size], offsets)
