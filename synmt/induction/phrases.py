"""Phrase pairs: spans of the two sentences that are linked to each other and to nothing else."""

from typing import NamedTuple

import numpy as np

from synmt.corpus.parallel import Corpus
from synmt.grammar.labels import FORM_SHIFT, SIBLINGS, name_spans
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import inline, kernel
from synmt.runtime.rows import row_of

# The columns of a phrase pair. A side's start, stop and label code are `side + ...`.
SOURCE, TARGET = 0, 3
START, STOP, CODE = 0, 1, 2
SENTENCE, LINKS, GRAMMATICAL, NESTS, ORIENTATION = range(6, 11)
_COLUMNS = 11

MONOTONE, SWAP, APART = range(3)  # ORIENTATION is 3 * (to what precedes) + (to what follows).


class AlignedText(NamedTuple):
    """Sentence pairs and their links. A side whose trees go unused has no nodes."""

    source: Ragged
    target: Ragged
    source_nodes: Ragged
    target_nodes: Ragged
    links: Ragged

    @classmethod
    def of(
        cls, corpus: Corpus, links: Ragged, source_trees: bool, target_trees: bool
    ) -> "AlignedText":
        source, target = corpus.source, corpus.target
        bare = Ragged(np.zeros((0, 3), np.int32), np.zeros(len(corpus) + 1, np.int64))
        nodes = source.nodes if source_trees else bare, target.nodes if target_trees else bare
        return cls(source.sentences, target.sentences, *nodes, links)


class Limits(NamedTuple):
    """Which phrase pairs and rules are kept.

    A pair is *tight* if the words at its four ends are linked, and *grammatical* if it is a
    constituent, or a node of the binarised tree, on every side that has trees.
    """

    source_span: int
    target_span: int
    symbols: int  # In the source of a composed rule.
    gaps: int  # Likewise.
    loose: bool = False  # Also keep pairs that are neither, as rules without gaps.
    strict: bool = False  # Where there are trees, keep only grammatical pairs. Add minimal rules.


def find_phrases(text: AlignedText, sentences: range, limits: Limits) -> Ragged:
    """Each sentence's pairs, sorted by source start and then stop."""
    rows = np.empty((256 * len(sentences), _COLUMNS), np.int64)
    while True:
        offsets = np.zeros(len(sentences) + 1, np.int64)
        _find_all(text, sentences.start, limits, Ragged(rows, offsets))
        if offsets[-1] <= len(rows):
            return Ragged(rows[: offsets[-1]], offsets)
        rows = np.empty((offsets[-1], _COLUMNS), np.int64)


@inline
def _is_grammatical(code: int) -> bool:
    return code >> FORM_SHIFT <= SIBLINGS


@inline
def _is_linked(links: Array, source: int, target: int) -> bool:
    found = False
    for link in range(len(links)):
        found |= links[link, 0] == source and links[link, 1] == target
    return found


@inline
def _orientation(links: Array, row: Array, length: int, target_length: int) -> int:
    """How the target words on either side relate to the pair in the source (Koehn et al. 2005)."""
    start, stop = row[SOURCE + START], row[SOURCE + STOP]
    before, after = row[TARGET + START] - 1, row[TARGET + STOP]
    backward = forward = APART
    if _is_linked(links, start - 1, before) or (start == 0 and before < 0):
        backward = MONOTONE
    elif _is_linked(links, stop, before):
        backward = SWAP
    if _is_linked(links, stop, after) or (stop == length and after == target_length):
        forward = MONOTONE
    elif _is_linked(links, start - 1, after):
        forward = SWAP
    return 3 * backward + forward


@kernel
def _find_all(text: AlignedText, first: int, limits: Limits, out: Ragged) -> None:
    """Rows past the end of `out` are counted but not written."""
    size = 0
    for index in range(len(out.offsets) - 1):
        sentence = first + index
        n = text.source.offsets[sentence + 1] - text.source.offsets[sentence]
        m = text.target.offsets[sentence + 1] - text.target.offsets[sentence]
        links = row_of(text.links, sentence)
        source_nodes, target_nodes = (
            row_of(text.source_nodes, sentence),
            row_of(text.target_nodes, sentence),
        )
        source_codes = name_spans(source_nodes, n, min(n, limits.source_span)).codes
        target_codes = name_spans(target_nodes, m, min(m, limits.target_span)).codes
        source_trees, target_trees = (
            len(text.source_nodes.values) > 0,
            len(text.target_nodes.values) > 0,
        )
        before, target_before = np.zeros(n + 1, np.int64), np.zeros(m + 1, np.int64)  # Links.
        for link in range(len(links)):
            before[links[link, 0] + 1] += 1
            target_before[links[link, 1] + 1] += 1
        for counts in (before, target_before):
            for place in range(1, len(counts)):
                counts[place] += counts[place - 1]

        for start in range(n):
            low, high = m, 0
            for stop in range(start + 1, min(n, start + limits.source_span) + 1):
                for link in range(before[stop - 1], before[stop]):
                    low, high = min(low, links[link, 1]), max(high, links[link, 1] + 1)
                count = before[stop] - before[start]
                if not count or target_before[high] - target_before[low] != count:
                    continue
                source_code = source_codes[start, stop - start - 1]
                source_tight = before[start + 1] > before[start] and before[stop] > before[stop - 1]
                for left in range(low, max(high - limits.target_span, 0) - 1, -1):
                    if target_before[left] != target_before[low]:
                        break
                    for right in range(high, min(m, left + limits.target_span) + 1):
                        if target_before[right] != target_before[high]:
                            break
                        target_code = target_codes[left, right - left - 1]
                        source_fits, target_fits = (
                            _is_grammatical(source_code),
                            _is_grammatical(target_code),
                        )
                        grammatical = source_fits == source_trees and target_fits == target_trees
                        nests = (stop - start == n and right - left == m) or (
                            (source_tight or source_fits)
                            and (right - left == high - low or target_fits)
                        )
                        if not (nests or limits.loose) or (limits.strict and not grammatical):
                            continue
                        size += 1
                        if size > len(out.values):
                            continue
                        row = out.values[size - 1]
                        row[SOURCE + START], row[SOURCE + STOP], row[SOURCE + CODE] = (
                            start,
                            stop,
                            source_code,
                        )
                        row[TARGET + START], row[TARGET + STOP], row[TARGET + CODE] = (
                            left,
                            right,
                            target_code,
                        )
                        row[SENTENCE], row[LINKS], row[NESTS] = sentence, count, nests
                        row[GRAMMATICAL] = grammatical and (source_trees or target_trees)
                        row[ORIENTATION] = _orientation(links, row, n, m)
        out.offsets[index + 1] = size
