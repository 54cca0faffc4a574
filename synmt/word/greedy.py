"""Greedy search (Germann et al. 2001): start from a gloss, and edit it while that helps.

As in Germann 2003, only short and nearby segments are swapped, and one pass over the sentence
makes many improvements: at each word, the best edit that starts there.
"""

from typing import NamedTuple

import numpy as np

from synmt.lm.automaton import Automaton, new_join_cache
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, lean, wide
from synmt.word.hypothesis import HYPOTHESIS, NULL, Hypothesis, insert, relink, remove, swap
from synmt.word.scoring import Problem, weigh

_LONGEST_SEGMENT = 4
_FURTHEST_SWAP = 10  # Words between the two segments.
_FILLERS_BESIDE = 8  # How many of the commonest are tried beside each new translation.
_CURRENT, _TRIAL = 0, 1


class _Search(NamedTuple):
    problem: Problem
    lm: Automaton
    joins: Array
    work: Array  # The current hypothesis, and an edited copy.
    kept: Array  # The best that were seen, best first.


def climb(problem: Problem, lm: Automaton, count: int) -> Array:
    """Up to `count` hypotheses, best first. No single edit improves on the first."""
    kept = np.zeros(count, HYPOTHESIS)
    kept["score"] = -np.inf
    _climb(_Search(problem, lm, new_join_cache(13), np.zeros(2, HYPOTHESIS), kept))
    return kept[np.isfinite(kept["score"])]


@lean
def _climb(search: _Search) -> None:
    firsts, gloss = search.problem.first_candidates, _copy(search)
    gloss["length"] = inputs = len(firsts) - 1
    for j in range(len(gloss["links"])):
        gloss["links"][j] = j if j < inputs else NULL
    for j in range(inputs):
        gloss["words"][j], gloss["fertilities"][j] = firsts[j], 1
    _offer(search)
    before = -np.inf
    while inputs and search.kept[0].score > before:
        before = search.kept[0].score
        for j in range(inputs):
            search.work[_CURRENT] = search.kept[0]
            _retranslate(search, j)
            _realign(search, j)
        position = wide(0)
        while position <= search.kept[0].length:
            search.work[_CURRENT] = search.kept[0]
            _change_fillers(search, position)
            _swap_segments(search, position)
            position += 1


@inline
def _copy(search: _Search) -> Hypothesis:
    """A fresh trial, to be edited and then offered."""
    search.work[_TRIAL] = search.work[_CURRENT]
    return search.work[_TRIAL]


@lean
def _offer(search: _Search) -> None:
    """Keep the trial if it is among the best. One with a known score is taken for a repeat."""
    trial, kept = search.work[_TRIAL], search.kept
    if not weigh(search.problem, search.lm, search.joins, trial):
        return
    rank = len(kept)
    while rank and kept[rank - 1].score < trial.score:
        rank -= 1
    if rank < len(kept) and not (rank and kept[rank - 1].score == trial.score):
        for later in range(len(kept) - 1, rank, -1):
            kept[later] = kept[later - 1]
        kept[rank] = trial


@lean
def _retranslate(search: _Search, j: int) -> None:
    """Change input word `j`'s translation: alone, with the next word's, or beside a new filler."""
    firsts, links = search.problem.first_candidates, search.work[_CURRENT]["links"]
    position, fillers = wide(links[j]), firsts[-1]
    if position == NULL:
        return
    for word in range(firsts[j], firsts[j + 1]):
        _copy(search)["words"][position] = word
        _offer(search)
        if j + 2 < len(firsts) and links[j + 1] != NULL and links[j + 1] != position:
            for other in range(firsts[j + 1], firsts[j + 2]):
                trial = _copy(search)
                trial["words"][position], trial["words"][links[j + 1]] = word, other
                _offer(search)
        for filler in range(fillers, min(fillers + _FILLERS_BESIDE, len(search.problem.lm_ids))):
            for side in range(2):
                trial = _copy(search)
                trial["words"][position] = word
                insert(trial, position + side, filler)
                _offer(search)


@lean
def _realign(search: _Search, j: int) -> None:
    """Join input word `j` to another output word or to NULL, or give it a new word anywhere."""
    firsts, length = search.problem.first_candidates, search.work[_CURRENT].length
    for position in range(NULL, length):
        _copy(search)
        _offer_relinked(search, j, position)
    for word in range(firsts[j], firsts[j + 1]):
        for position in range(length + 1):
            insert(_copy(search), position, word)
            _offer_relinked(search, j, position)


@lean
def _offer_relinked(search: _Search, j: int, position: int) -> None:
    """Relink the trial's input word `j`. An output word that loses its last link may stay or go."""
    trial = search.work[_TRIAL]
    old = relink(trial, j, position)
    _offer(search)
    if old != NULL and not trial["fertilities"][old]:
        remove(trial, old)
        _offer(search)


@lean
def _change_fillers(search: _Search, position: int) -> None:
    """Insert, replace or remove a word of fertility zero."""
    current = search.work[_CURRENT]
    is_filler = position < current.length and not current["fertilities"][position]
    for filler in range(search.problem.first_candidates[-1], len(search.problem.lm_ids)):
        insert(_copy(search), position, filler)
        _offer(search)
        if is_filler:
            _copy(search)["words"][position] = filler
            _offer(search)
    if is_filler:
        remove(_copy(search), position)
        _offer(search)


@lean
def _swap_segments(search: _Search, start: int) -> None:
    """Exchange a segment that begins at `start` with a later one. Either may be empty."""
    length = search.work[_CURRENT].length
    for stop in range(start, min(start + _LONGEST_SEGMENT, length) + 1):
        for next_start in range(stop + 1, min(stop + _FURTHEST_SWAP, length) + 1):
            for next_stop in range(next_start, min(next_start + _LONGEST_SEGMENT, length) + 1):
                swap(_copy(search), start, stop, next_start, next_stop)
                _offer(search)
