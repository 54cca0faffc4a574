r"""Nonterminal labels, and how a tree names every span of its sentence.

A span takes the first of these that fits (Zollmann and Venugopal 2006):

    NP       a constituent
    @NP      the first or last few children of an NP: a node of the binarised tree
    DT+JJ    two constituents side by side
    S/NP     an S that lacks an NP at its end
    NP\S     an S that lacks an NP at its start
    X        anything else

A label whose two sides differ is written `SOURCE=>TARGET`.
"""

from typing import NamedTuple

import numpy as np

from synmt.corpus.parallel import LABEL, START, STOP
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, kernel, wide

CATCH_ALL = "X"
SENTENCE = "S"  # The root of a tree whose parts only glue holds together.
GLUE, GOAL, ANY = "<glue>", "<goal>", "<any>"  # Only in the rules that frame a sentence.
WILDCARD = -1  # The search state of ANY, a gap that takes every label for free.
_SIDES = "=>"

# A span's code holds its form and two treebank label ids. Lower forms are better.
CONSTITUENT, SIBLINGS, ADJACENT, LACKS_RIGHT, LACKS_LEFT, UNNAMED = range(6)
FORM_SHIFT, _ID_BITS = 40, 20
UNNAMED_CODE = UNNAMED << FORM_SHIFT
_SPELLINGS = ("{0}", "@{0}", "{0}+{1}", "{0}/{1}", "{1}\\{0}", CATCH_ALL)


def paired_label(source: str, target: str) -> str:
    return source if source == target else f"{source}{_SIDES}{target}"


def source_label(label: str) -> str:
    return label.partition(_SIDES)[0] or label


def target_label(label: str) -> str:
    return label.rpartition(_SIDES)[2] or label


def constituent_code(label: Array) -> Array:
    return CONSTITUENT << FORM_SHIFT | label << _ID_BITS | label


def spell(code: int, treebank_labels: list[str]) -> str:
    if code == UNNAMED_CODE:
        return CATCH_ALL
    first, second = divmod(code & ((1 << FORM_SHIFT) - 1), 1 << _ID_BITS)
    return _SPELLINGS[code >> FORM_SHIFT].format(treebank_labels[first], treebank_labels[second])


class SpanNames(NamedTuple):
    codes: Array  # [start, length - 1]
    enclosing: Array  # For each place between words, the lowest node around it, or -1.


@inline
def is_wrapper(nodes: Array, index: int) -> bool:
    """Whether a node is a root such as `(ROOT (S ...))`, which says nothing about its span."""
    return index == 0 and len(nodes) > 2 and nodes[1, STOP] - nodes[1, START] == nodes[0, STOP]


@inline
def _offer(codes: Array, start: int, stop: int, form: int, first: int, second: int) -> None:
    if 0 < stop - start <= codes.shape[1] and form < codes[start, stop - start - 1] >> FORM_SHIFT:
        codes[start, stop - start - 1] = form << FORM_SHIFT | first << _ID_BITS | second


@kernel
def name_spans(nodes: Array, length: int, width: int) -> SpanNames:
    """Name the spans of up to `width` words. A unary chain is named by its top."""
    codes = np.empty((length, width), np.int64)
    enclosing = np.empty(length + 1, np.int64)
    parents = np.empty(len(nodes), np.int64)
    codes.fill(UNNAMED_CODE)
    enclosing.fill(-1)
    for index in range(len(nodes)):
        label, start, stop = nodes[index, LABEL], nodes[index, START], nodes[index, STOP]
        above = index - 1
        while above >= 0 and nodes[above, STOP] <= start:
            above = parents[above]
        parents[index] = above
        if is_wrapper(nodes, index):
            continue
        _offer(codes, start, stop, wide(CONSTITUENT), label, label)
        for place in range(start + 1, stop):
            enclosing[place] = index
        while above >= 0 and not is_wrapper(nodes, above):
            outer, first, last = nodes[above, LABEL], nodes[above, START], nodes[above, STOP]
            if above == parents[index]:
                _offer(codes, first, stop, wide(SIBLINGS), outer, outer)
                _offer(codes, start, last, wide(SIBLINGS), outer, outer)
            if last == stop:
                _offer(codes, first, start, wide(LACKS_RIGHT), outer, label)
            if first == start:
                _offer(codes, stop, last, wide(LACKS_LEFT), outer, label)
            above = parents[above] if first == start or last == stop else -1
    for index in range(len(nodes)):
        start, middle = nodes[index, START], nodes[index, STOP]
        for other in range(index + 1, len(nodes)):
            if nodes[other, START] > middle or middle - start >= width:
                break
            if nodes[other, START] == middle:
                pair = nodes[index, LABEL], nodes[other, LABEL]
                _offer(codes, start, nodes[other, STOP], wide(ADJACENT), pair[0], pair[1])
    return SpanNames(codes, enclosing)
