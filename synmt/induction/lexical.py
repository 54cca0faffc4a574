"""Lexical weights: how well a rule's words translate each other (Koehn et al. 2003)."""

from typing import NamedTuple

import numpy as np

from synmt.corpus.vocabulary import UNKNOWN
from synmt.grammar.table import Pooled
from synmt.induction.phrases import AlignedText
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, lean, wide
from synmt.runtime.rows import row_of
from synmt.runtime.tables import MISSING, find, new_table, pair_key, set_default

NULL = UNKNOWN  # No word of a training corpus has this id.
# The log weight by each word's links; by its likeliest partner in the rule; words with no link.
LINKED, BEST, UNLINKED = range(3)
_LEAST = 1e-300


class Lexicon(NamedTuple):
    table: Array  # (source word, target word) -> row
    probabilities: Array  # [row] -> target given source, source given target.


def count_lexicon(text: AlignedText) -> Lexicon:
    """Relative frequencies of linked words. A word with no link is linked to NULL."""
    owners = text.links.owners
    words, unlinked = [], []
    for side, (values, offsets) in enumerate((text.source, text.target)):
        places = offsets[owners] + text.links.values[:, side]
        words.append(values[places].astype(np.int64))
        unlinked.append(np.delete(values, places).astype(np.int64))
    keys = words[0] << 32 | words[1], unlinked[0] << 32 | NULL, NULL << 32 | unlinked[1]
    pairs, counts = np.unique(np.concatenate(keys), return_counts=True)
    given = [counts / np.bincount(word, counts)[word] for word in (pairs >> 32, pairs & 0xFFFFFFFF)]
    lexicon = Lexicon(new_table(len(pairs)), np.stack(given, axis=1))
    _fill(lexicon.table, pairs)
    return lexicon


def lexical_scores(lexicon: Lexicon, sources: Pooled, targets: Pooled, links: Pooled) -> Array:
    """Indexed by rule, direction (target given source first) and kind of score."""
    weights = np.zeros((len(sources.ids), 2, 3), np.float32)
    _weigh(lexicon, sources, targets, links, weights)
    return weights


@lean
def _fill(table: Array, keys: Array) -> None:
    for row in range(len(keys)):
        set_default(table, keys[row], row)


@inline
def _probability(lexicon: Lexicon, direction: int, given: int, word: int) -> float:
    row = find(lexicon.table, pair_key(word, given) if direction else pair_key(given, word))
    return 0.0 if row == MISSING else lexicon.probabilities[row, direction]


@lean
def _weigh(
    lexicon: Lexicon, sources: Pooled, targets: Pooled, alignments: Pooled, out: Array
) -> None:
    for rule in range(len(out)):
        source, target = (
            row_of(sources.pool, sources.ids[rule]),
            row_of(targets.pool, targets.ids[rule]),
        )
        links = row_of(alignments.pool, alignments.ids[rule])
        for direction in range(2):
            given, words = (target, source) if direction else (source, target)
            linked = best = 1.0
            for place, word in enumerate(words):
                if word < 0:
                    continue
                alone = likeliest = _probability(lexicon, direction, wide(NULL), word)
                total, count = 0.0, 0
                for other in range(len(given)):
                    if given[other] >= 0:
                        chance = _probability(lexicon, direction, wide(given[other]), word)
                        likeliest = max(likeliest, chance)
                        for link in range(0, len(links), 2):
                            if (
                                links[link + direction] == other
                                and links[link + 1 - direction] == place
                            ):
                                total, count = total + chance, count + 1
                linked, best = linked * (total / count if count else alone), best * likeliest
                out[rule, direction, UNLINKED] += count == 0
            out[rule, direction, LINKED] = np.log(linked + _LEAST)
            out[rule, direction, BEST] = np.log(best + _LEAST)
