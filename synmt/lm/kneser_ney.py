"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), as KenLM defines it."""

import numpy as np

from synmt.corpus.vocabulary import BEGIN, END
from synmt.lm.ngrams import Level
from synmt.runtime.arrays import Array, Ragged

_FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


def estimate(sentences: Ragged, vocabulary_size: int, order: int) -> list[Level]:
    shapes, counts = _count(sentences, vocabulary_size, order)
    levels: list[Level] = []
    lower = np.array([1 / (vocabulary_size - 1)])  # Uniform over all but <s>.
    for (context, word, suffix), count in zip(shapes, counts, strict=True):
        discount = _discounts(count)[np.minimum(count, 3)]
        total = np.bincount(context, count, len(lower))
        freed = np.bincount(context, discount, len(lower))
        backoff = np.divide(freed, total, out=np.ones(len(lower)), where=total > 0)
        probability = (count - discount) / total[context] + backoff[context] * lower[suffix]
        if levels:
            levels[-1].backoff[:] = np.log10(backoff)
        levels.append(Level(context, word, suffix, np.log10(probability), np.zeros(len(word))))
        lower = probability
    return levels


def _count(
    sentences: Ragged, vocabulary_size: int, order: int
) -> tuple[list[tuple[Array, Array, Array]], list[Array]]:
    """Each level's (context, word, suffix), and its adjusted counts.

    Below the top level, an n-gram counts the distinct words before it, unless it starts with <s>.
    """
    gaps = np.repeat(sentences.offsets, 2)[1:-1]
    text = np.insert(sentences.values, gaps, np.tile([BEGIN, END], sentences.size))
    empty = np.zeros(vocabulary_size, np.int64)
    shapes = [(empty, np.arange(vocabulary_size), empty)]
    counts = [np.bincount(text[text != BEGIN], minlength=vocabulary_size)]
    ends, ids = np.arange(len(text)), text.astype(np.int64)  # The n-gram that ends at each place.
    for _ in range(1, order):
        grows = np.flatnonzero((np.diff(ends) == 1) & (text[ends[1:]] != BEGIN))
        ends, suffixes = ends[grows + 1], ids[grows + 1]
        keys = ids[grows] * vocabulary_size + text[ends]
        keys, ids, count = np.unique(keys, return_inverse=True, return_counts=True)
        suffix = np.empty(len(keys), np.int64)
        suffix[ids] = suffixes
        predecessors = np.bincount(suffix, minlength=len(counts[-1]))
        counts[-1] = np.where(predecessors > 0, predecessors, counts[-1])
        shapes.append((keys // vocabulary_size, keys % vocabulary_size, suffix))
        counts.append(count)
    return shapes, counts


def _discounts(counts: Array) -> Array:
    """What to take from counts of 0, 1, 2, and 3 or more. Tiny corpora get fixed amounts."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not seen[:3].all():
        return _FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
    return np.append(0.0, discounts) if (discounts > 0).all() else _FALLBACK_DISCOUNTS
