"""Cuts inner phrase pairs out of outer ones. Each cut is one occurrence of a rule.

Composed rules cut any few pairs out (Chiang 2007). Minimal rules cut a pair's children out, in
a nested choice of the pairs (Galley et al. 2004).
"""

from typing import NamedTuple

import numpy as np

from synmt.grammar.labels import FORM_SHIFT
from synmt.induction.phrases import (
    CODE,
    GRAMMATICAL,
    LINKS,
    NESTS,
    SENTENCE,
    SOURCE,
    START,
    STOP,
    TARGET,
    Limits,
)
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import inline, kernel, lean
from synmt.runtime.rows import row_of
from synmt.runtime.tables import scramble

MAX_SCOPE = 3  # Hopkins and Langmead 2010: parsing then takes cubic time.
NOT_CHOSEN, NO_PARENT = -2, -1
_USUAL_MEMBERS = 40  # More than most corpora's cuts have, for each phrase pair.


class Cuts(NamedTuple):
    pairs: Ragged  # The outer pair, then those cut out of it, in source order.
    # A rule's words can be cut with wider or narrower gaps. Only the first such cut counts
    # towards its frequency; the others are kept only for their labels.
    counts: Array


def all_cuts(phrases: Ragged, limits: Limits) -> Cuts:
    rows = phrases.values
    spans = rows[:, SOURCE + STOP] - rows[:, SOURCE + START]
    order = np.lexsort((spans, rows[:, SENTENCE]))
    composed = _composed(phrases, order, limits, _USUAL_MEMBERS * len(rows))
    if not limits.strict:
        return composed
    minimal = minimal_cuts(nest(phrases))
    minimal = minimal.take(np.flatnonzero(_beyond_composed(rows, minimal, limits)))
    counts = np.append(composed.counts, np.ones(minimal.size, np.bool_))
    return Cuts(Ragged.concatenate([composed.pairs, minimal]), counts)


def _composed(phrases: Ragged, order: Array, limits: Limits, room: int) -> Cuts:
    out = Cuts(Ragged(np.empty(room, np.int32), np.zeros(room + 1, np.int64)), np.empty(room, bool))
    seen = np.zeros(1 << 16, np.int64)  # Fingerprints. A collision at worst counts a cut twice.
    total, size = _compose(phrases, order, limits, np.empty(limits.gaps + 2, np.int32), seen, out)
    if size > room:
        return _composed(phrases, order, limits, size)
    return Cuts(out.pairs.run(range(total)), out.counts[:total])


def nest(phrases: Ragged) -> Array:
    """Choose pairs that nest, the grammatical and the long first, and give each its parent."""
    rows = phrases.values
    forms = (rows[:, SOURCE + CODE] >> FORM_SHIFT) + (rows[:, TARGET + CODE] >> FORM_SHIFT)
    spans = [rows[:, side + START] - rows[:, side + STOP] for side in (TARGET, SOURCE)]
    order = np.lexsort((*spans, forms, rows[:, SENTENCE]))
    parents = np.full(len(rows), NOT_CHOSEN)
    _choose(phrases, order, parents, np.empty(len(rows), np.int64))
    return parents


def minimal_cuts(parents: Array) -> Ragged:
    chosen, children = np.flatnonzero(parents != NOT_CHOSEN), np.flatnonzero(parents >= 0)
    owners = np.append(chosen, parents[children])
    members = np.append(chosen, children)[np.argsort(owners, kind="stable")]
    return Ragged(members.astype(np.int32), offsets_of(np.bincount(owners)[chosen]))


@inline
def _holds(outer: Array, inner: Array, side: int) -> bool:
    starts_inside = outer[side + START] <= inner[side + START]
    return starts_inside & (inner[side + STOP] <= outer[side + STOP])


@inline
def _overlaps(one: Array, other: Array, side: int) -> bool:
    return (one[side + START] < other[side + STOP]) & (other[side + START] < one[side + STOP])


@inline
def _encloses(outer: Array, inner: Array) -> bool:
    longer = not _holds(inner, outer, SOURCE)
    return longer & _holds(outer, inner, SOURCE) & _holds(outer, inner, TARGET)


@lean
def _choose(phrases: Ragged, order: Array, parents: Array, chosen: Array) -> None:
    rows = phrases.values
    for sentence in range(len(phrases.offsets) - 1):
        count = 0
        for new in order[phrases.offsets[sentence] : phrases.offsets[sentence + 1]]:
            fits = rows[new, NESTS] != 0
            for old in chosen[:count]:
                if _overlaps(rows[old], rows[new], SOURCE) or _overlaps(
                    rows[old], rows[new], TARGET
                ):
                    fits &= _encloses(rows[old], rows[new]) or _encloses(rows[new], rows[old])
            chosen[count] = new
            count += fits
        for inner in chosen[:count]:
            parents[inner] = NO_PARENT
            for outer in chosen[:count]:
                lower = parents[inner] == NO_PARENT or _encloses(rows[parents[inner]], rows[outer])
                if lower and _encloses(rows[outer], rows[inner]):
                    parents[inner] = outer


@inline
def _measure(rows: Array, cut: Array) -> tuple[int, int, bool, bool]:
    """A cut's source symbols and scope; whether it is grammatical; whether it is anchored.

    An anchored rule keeps a link of its own, and has no two gaps side by side in its source.
    """
    outer = rows[cut[0]]
    symbols, links = outer[SOURCE + STOP] - outer[SOURCE + START], outer[LINKS]
    grammatical, scope, apart, reached = outer[GRAMMATICAL] != 0, 0, True, outer[SOURCE + START]
    for gap in range(1, len(cut)):
        inner = rows[cut[gap]]
        symbols -= inner[SOURCE + STOP] - inner[SOURCE + START] - 1
        links -= inner[LINKS]
        grammatical &= inner[GRAMMATICAL] != 0
        scope += inner[SOURCE + START] == reached
        apart &= gap == 1 or inner[SOURCE + START] != reached
        reached = inner[SOURCE + STOP]
    return symbols, scope + (reached == outer[SOURCE + STOP]), grammatical, apart and links > 0


@kernel
def _beyond_composed(rows: Array, cuts: Ragged, limits: Limits) -> Array:
    """Which minimal rules are within scope, and too large to have been found as composed ones."""
    beyond = np.empty(len(cuts.offsets) - 1, np.bool_)
    for index in range(len(beyond)):
        cut = row_of(cuts, index)
        symbols, scope, _, _ = _measure(rows, cut)
        beyond[index] = scope <= MAX_SCOPE and (
            symbols > limits.symbols or len(cut) > limits.gaps + 1
        )
    return beyond


@inline
def symbol_at(rows: Array, cut: Array, side: int, place: int) -> int:
    """How many of a rule's symbols precede a place between words; -1 inside a gap."""
    symbols, inside = place - rows[cut[0], side + START], False
    for gap in range(1, len(cut)):
        start, stop = rows[cut[gap], side + START], rows[cut[gap], side + STOP]
        inside |= (start < place) & (place < stop)
        symbols -= (stop - start - 1) * (stop <= place)
    return -1 if inside else symbols


@inline
def _fingerprint(rows: Array, cut: Array) -> int:
    """Equal for cuts of one sentence that keep the same words and put gaps in the same places."""
    code = 0
    for member in range(len(cut)):
        for side in (SOURCE, TARGET):
            start, stop = rows[cut[member], side + START], rows[cut[member], side + STOP]
            words = scramble(stop * 8 + side + 1) - scramble(start * 8 + side + 1)
            code += -words if member else words
            code += scramble(~((symbol_at(rows, cut, side, start) * 64 + member) * 8 + side))
    if len(cut) > 2 and rows[cut[1], SOURCE + STOP] == rows[cut[2], SOURCE + START]:
        code += rows[cut[1], SOURCE + STOP]  # No word may be left to tell two such cuts apart.
    return scramble(scramble(code) + rows[cut[0], SENTENCE])


@inline
def _next_gap(rows: Array, cut: Array, candidate: int, last: int, limits: Limits) -> int:
    """The first pair from `candidate` on that can be one more gap of a cut; else `last`."""
    if candidate >= last:
        return last
    outer = rows[cut[0]]
    reached = rows[cut[-1], SOURCE + STOP] if len(cut) > 1 else outer[SOURCE + START]
    spare = limits.symbols - symbol_at(rows, cut, SOURCE, reached) - 1
    least = outer[SOURCE + STOP] - reached - spare if len(cut) == limits.gaps else 0  # Words.
    for index in range(candidate, last):
        inner = rows[index]
        if inner[SOURCE + START] > min(reached + spare, outer[SOURCE + STOP] - 1):
            break
        fits = (inner[NESTS] != 0) & (inner[SOURCE + START] >= reached) & _encloses(outer, inner)
        fits &= inner[SOURCE + STOP] - inner[SOURCE + START] >= least
        for gap in range(1, len(cut)):
            fits &= not _overlaps(rows[cut[gap]], inner, TARGET)
        if fits:
            return index
    return last


@lean
def _compose(
    phrases: Ragged, order: Array, limits: Limits, path: Array, seen: Array, out: Cuts
) -> tuple[int, int]:
    """Walk depth first through the gaps of each pair, taking pairs in `order`.

    Gives the number of cuts and of their members. Those that do not fit `out` are only counted.
    """
    rows, (members, offsets) = phrases.values, out.pairs
    size = total = 0
    for sentence in range(len(phrases.offsets) - 1):
        first, last = phrases.offsets[sentence], phrases.offsets[sentence + 1]
        for outer in order[first:last]:
            start, nearby = rows[outer, SOURCE + START], outer
            while nearby > first and rows[nearby - 1, SOURCE + START] == start:
                nearby -= 1
            path[0], depth = outer, 1
            while depth:
                cut = path[:depth]
                symbols, scope, grammatical, anchored = _measure(rows, cut)
                if symbols <= limits.symbols and scope <= MAX_SCOPE and (grammatical or anchored):
                    code = _fingerprint(rows, cut)
                    slot = code & (len(seen) - 1)
                    is_new, seen[slot] = seen[slot] != code, code
                    if is_new or grammatical:
                        if size + depth <= len(members):
                            for member in range(depth):
                                members[size + member] = cut[member]
                            offsets[total + 1], out.counts[total] = size + depth, is_new
                        size, total = size + depth, total + 1
                candidate = nearby if depth == 1 else path[depth - 1] + 1
                if depth > limits.gaps or not rows[outer, NESTS]:
                    candidate = last
                while depth:  # Add a gap, or else replace the last one by its next alternative.
                    path[depth] = _next_gap(rows, path[:depth], candidate, last, limits)
                    if path[depth] < last:
                        depth += 1
                        break
                    depth -= 1
                    candidate = path[depth] + 1
    return total, size
