"""Writes cuts out as the rows that a rule table stores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from synmt.corpus import parallel
from synmt.grammar.labels import is_wrapper
from synmt.grammar.table import GAP
from synmt.induction.cuts import symbol_at
from synmt.induction.phrases import SOURCE, START, STOP, TARGET
from synmt.runtime.arrays import Array, Ragged, grown
from synmt.runtime.jit import inline, lean, wide
from synmt.runtime.rows import row_of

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


def spell_symbols(spans: Spans, side: int, sentences: Ragged) -> Ragged:
    return _spelt(_symbols, spans, np.arange(len(spans.cuts)), side, sentences)


def spell_links(spans: Spans, chosen: Array, links: Ragged) -> Ragged:
    return _spelt(_links, spans, chosen, links)


def spell_fragments(spans: Spans, chosen: Array, side: int, trees: Ragged) -> Ragged:
    """The nodes inside the outer pair, less those that are inside a gap or cross one."""
    return _spelt(_fragments, spans, chosen, side, trees)


def _spelt(write: Callable[..., int], spans: Spans, chosen: Array, *arguments: object) -> Ragged:
    """`write` goes on from one cut until `out` may be too small, and says how far it came."""
    out = Ragged(np.empty(8 * len(chosen), np.int32), np.zeros(len(chosen) + 1, np.int64))
    done = 0
    while (done := write(spans, chosen, *arguments, out, done)) < len(chosen):
        out = out.with_values(grown(out.values, len(out.values) + 1))
    return out.with_values(out.values[: out.offsets[-1]])


@lean
def _symbols(
    spans: Spans, chosen: Array, side: int, sentences: Ragged, out: Ragged, first: int
) -> int:
    values, size = out.values, out.offsets[first]
    for index in range(first, len(chosen)):
        cut, rows = spans.cuts[chosen[index]], row_of(spans.members, chosen[index])
        first_word = sentences.offsets[cut.sentence] + (cut.target if side else cut.source)
        place, stop = 0, wide(rows[0, side + STOP])
        if size + stop > len(values):
            return index
        while place < stop:
            gap, word = _gap_at(rows, side, place), sentences.values[first_word + place]
            values[size] = word if not gap else GAP if side == SOURCE else -gap
            place = wide(rows[gap, side + STOP]) if gap else place + 1
            size += 1
        out.offsets[index + 1] = size
    return len(chosen)


@lean
def _links(spans: Spans, chosen: Array, all_links: Ragged, out: Ragged, first: int) -> int:
    values, size = out.values, out.offsets[first]
    for index in range(first, len(chosen)):
        cut, rows = spans.cuts[chosen[index]], row_of(spans.members, chosen[index])
        links = row_of(all_links, cut.sentence)
        if size + 2 * len(links) > len(values):
            return index
        link, word, symbol = _first_from(links, wide(0), wide(cut.source)), 0, 0
        while word < rows[0, SOURCE + STOP]:
            gap = _gap_at(rows, SOURCE, word)
            word = wide(rows[gap, SOURCE + STOP]) if gap else word + 1
            while link < len(links) and links[link, 0] < cut.source + word:
                if not gap:
                    values[size] = symbol
                    values[size + 1] = _symbol(rows, TARGET, links[link, 1] - cut.target)
                    size += 2
                link += 1
            symbol += 1
        out.offsets[index + 1] = size
    return len(chosen)


@lean
def _fragments(
    spans: Spans, chosen: Array, side: int, trees: Ragged, out: Ragged, first: int
) -> int:
    values, size = out.values, out.offsets[first]
    for index in range(first, len(chosen) if len(trees.values) else 0):
        cut, rows = spans.cuts[chosen[index]], row_of(spans.members, chosen[index])
        nodes, shift = row_of(trees, cut.sentence), wide(cut.target if side else cut.source)
        if size + 3 * len(nodes) > len(values):
            return index
        for node in range(_first_from(nodes, wide(_FIRST), shift), len(nodes)):
            start, stop = nodes[node, _FIRST] - shift, nodes[node, _LAST] - shift
            if start >= rows[0, side + STOP]:
                break
            before, after = _symbol(rows, side, start), _symbol(rows, side, stop)
            is_gap = (after == before + 1) & (_gap_at(rows, side, start) > 0)
            fits = (stop <= rows[0, side + STOP]) & (before >= 0) & (after >= 0)
            values[size], values[size + 1], values[size + 2] = nodes[node, _LABEL], before, after
            size += 3 * (fits & (not is_gap) & (not is_wrapper(nodes, node)))
        out.offsets[index + 1] = size
    return len(chosen)
