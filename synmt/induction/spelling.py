"""Writes cuts out as the rows that a rule table stores."""

import numpy as np

from synmt.corpus import parallel
from synmt.grammar.labels import is_wrapper
from synmt.grammar.table import GAP
from synmt.induction.cuts import symbol_at
from synmt.induction.phrases import SENTENCE, SOURCE, START, STOP, TARGET
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import inline, kernel
from synmt.runtime.rows import enlarged, row_of

_LABEL, _FIRST, _LAST = parallel.LABEL, parallel.START, parallel.STOP


@inline
def _gap_at(rows: Array, cut: Array, side: int, place: int) -> int:
    """The number of the gap that starts at a place, or 0."""
    for gap in range(1, len(cut)):
        if rows[cut[gap], side + START] == place:
            return gap
    return 0


@kernel
def spell_symbols(rows: Array, cuts: Ragged, side: int, sentences: Ragged) -> Ragged:
    values, offsets, size = np.empty(0, np.int32), np.zeros(len(cuts.offsets), np.int64), 0
    for index in range(len(offsets) - 1):
        cut = row_of(cuts, index)
        place, stop = rows[cut[0], side + START], rows[cut[0], side + STOP]
        first_word = sentences.offsets[rows[cut[0], SENTENCE]]
        if size + stop - place > len(values):
            values = enlarged(values, size + stop - place)
        while place < stop:
            gap = _gap_at(rows, cut, side, place)
            if gap:
                values[size], place = GAP if side == SOURCE else -gap, rows[cut[gap], side + STOP]
            else:
                values[size], place = sentences.values[first_word + place], place + 1
            size += 1
        offsets[index + 1] = size
    return Ragged(values[:size], offsets)


@kernel
def spell_links(rows: Array, cuts: Ragged, all_links: Ragged) -> Ragged:
    values, offsets, size = np.empty(0, np.int32), np.zeros(len(cuts.offsets), np.int64), 0
    for index in range(len(offsets) - 1):
        cut = row_of(cuts, index)
        links = row_of(all_links, rows[cut[0], SENTENCE])
        if size + 2 * len(links) > len(values):
            values = enlarged(values, size + 2 * len(links))
        for link in range(len(links)):
            word = links[link, 0]
            if rows[cut[0], SOURCE + START] <= word < rows[cut[0], SOURCE + STOP]:
                values[size] = symbol_at(rows, cut, SOURCE, word)
                if values[size] >= 0 and not _gap_at(rows, cut, SOURCE, word):
                    values[size + 1] = symbol_at(rows, cut, TARGET, links[link, 1])
                    size += 2
        offsets[index + 1] = size
    return Ragged(values[:size], offsets)


@kernel
def spell_fragments(rows: Array, cuts: Ragged, side: int, trees: Ragged) -> Ragged:
    """The nodes inside the outer pair, less those that are inside a gap or cross one."""
    values, offsets, size = np.empty(0, np.int32), np.zeros(len(cuts.offsets), np.int64), 0
    for index in range(len(offsets) - 1):
        cut = row_of(cuts, index)
        nodes = row_of(trees, rows[cut[0], SENTENCE])
        if size + 3 * len(nodes) > len(values):
            values = enlarged(values, size + 3 * len(nodes))
        for node in range(len(nodes)):
            start, stop = nodes[node, _FIRST], nodes[node, _LAST]
            if rows[cut[0], side + START] <= start and stop <= rows[cut[0], side + STOP]:
                first, last = symbol_at(rows, cut, side, start), symbol_at(rows, cut, side, stop)
                is_gap = last == first + 1 and _gap_at(rows, cut, side, start)
                if first >= 0 and last >= 0 and not is_gap and not is_wrapper(nodes, node):
                    values[size], values[size + 1], values[size + 2] = (
                        nodes[node, _LABEL],
                        first,
                        last,
                    )
                    size += 3
        offsets[index + 1] = size
    return Ragged(values[:size], offsets)
