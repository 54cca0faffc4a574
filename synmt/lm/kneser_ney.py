"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), as KenLM defines it."""

from typing import NamedTuple

import numpy as np

from synmt.corpus.vocabulary import BEGIN, END
from synmt.lm.ngrams import Level
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.grouping import run_ids, run_starts, sorted_by

_FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


class _Counted(NamedTuple):
    """The n-grams of one length, as in a `Level`."""

    context: Array
    word: Array
    suffix: Array
    counts: Array


def estimate(sentences: Ragged, vocabulary_size: int, order: int) -> list[Level]:
    levels: list[Level] = []
    lower = np.array([1 / (vocabulary_size - 1)])  # Uniform over all but <s>.
    for context, word, suffix, count in _count(sentences, vocabulary_size, order):
        discount = _discounts(count)[np.minimum(count, 3)]
        total = np.bincount(context, count, len(lower))
        freed = np.bincount(context, discount, len(lower))
        backoff = np.divide(freed, total, out=np.ones(len(lower)), where=total > 0)
        lower = (count - discount) / total[context] + backoff[context] * lower[suffix]
        if levels:
            levels[-1].backoff[:] = np.log10(backoff)
        logprob = np.log10(lower).astype(np.float32)
        levels.append(Level(context, word, suffix, logprob, np.zeros(len(word), np.float32)))
    return levels


def _count(sentences: Ragged, vocabulary_size: int, order: int) -> list[_Counted]:
    """Each level's n-grams in lexicographic order, with adjusted counts.

    Below the top level, an n-gram counts the distinct words before it, unless it starts with <s>.
    """
    gaps = np.repeat(sentences.offsets, 2)[1:-1]
    text = np.insert(sentences.values, gaps, np.tile([BEGIN, END], sentences.size))
    empty, count = np.zeros(vocabulary_size, np.int32), np.bincount(text, minlength=vocabulary_size)
    count[BEGIN] = 0
    levels = [_Counted(empty, np.arange(vocabulary_size, dtype=np.int32), empty, count)]
    # The n-gram that starts at each place, and those places in the order of their n-grams.
    ids, places = text.copy(), sorted_by(text)
    for _ in range(1, order):
        # Sorted by the word before, the places of (n - 1)-grams become those of n-grams.
        places = sorted_by(text, order=places[text[places] != BEGIN] - 1)
        suffixes = ids[1:][places]
        is_new = run_starts(text[places], suffixes)
        firsts = np.flatnonzero(is_new)
        context, suffix, shorter = ids[places[firsts]], suffixes[firsts], levels[-1]
        ids[places] = run_ids(is_new)
        predecessors = np.bincount(suffix, minlength=len(shorter.counts))
        np.copyto(shorter.counts, predecessors, where=predecessors > 0)
        count = np.diff(firsts, append=len(places)).astype(np.int32)
        levels.append(_Counted(context, shorter.word[suffix], suffix, count))
    return levels


def _discounts(counts: Array) -> Array:
    """What to take from counts of 0, 1, 2, and 3 or more. Tiny corpora get fixed amounts."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not seen[:3].all():
        return _FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
    return np.append(0.0, discounts) if (discounts > 0).all() else _FALLBACK_DISCOUNTS
