"""Lexical weights: how well a rule's words translate each other (Koehn et al. 2003)."""

from typing import NamedTuple

import numpy as np

from synmt.corpus.vocabulary import UNKNOWN
from synmt.grammar.table import Pooled
from synmt.induction.phrases import AlignedText
from synmt.runtime.arrays import Array
from synmt.runtime.jit import lean
from synmt.runtime.rows import row_of
from synmt.runtime.tables import find, new_table, pair_key, set_default

NULL = UNKNOWN  # No word of a training corpus has this id.
# The log weight by each word's links; by its likeliest partner in the rule; words with no link.
LINKED, BEST, UNLINKED = range(3)
_LEAST = 1e-300
_WORD = np.dtype([(name, np.float64) for name in ("alone", "best", "total", "links")])


class Lexicon(NamedTuple):
    table: Array  # (source word, target word) -> row
    probabilities: Array  # [row] -> target given source, source given target. Zeros come last.
    unlinked: Array  # [direction, word]: its probability given NULL.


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
    sources, targets = pairs >> 32, pairs & 0xFFFFFFFF
    given = [counts / np.bincount(word, counts)[word] for word in (sources, targets)]
    alone = np.zeros((2, max(text.source.values.max(initial=0), targets.max(initial=0)) + 1))
    for direction, (other, word) in enumerate([(sources, targets), (targets, sources)]):
        alone[direction, word[other == NULL]] = given[direction][other == NULL]
    # Most look-ups miss, which is quickest in a sparse table.
    lexicon = Lexicon(
        new_table(2 * len(pairs)), np.vstack([np.stack(given, axis=1), [0, 0]]), alone
    )
    _fill(lexicon.table, pairs)
    return lexicon


def lexical_scores(lexicon: Lexicon, sources: Pooled, targets: Pooled, links: Pooled) -> Array:
    """Indexed by rule, direction (target given source first) and kind of score."""
    weights = np.zeros((len(sources.ids), 2, 3), np.float32)
    longest = max(side.pool.lengths.max(initial=0) for side in (sources, targets))
    _weigh(lexicon, sources, targets, links, weights, np.zeros((2, longest), _WORD))
    return weights


@lean
def _fill(table: Array, keys: Array) -> None:
    for row in range(len(keys)):
        set_default(table, keys[row], row)


@lean
def _weigh(
    lexicon: Lexicon, sources: Pooled, targets: Pooled, alignments: Pooled, out: Array, work: Array
) -> None:
    """`work[direction, place]` is about one target word, or in direction 1 one source word."""
    for rule in range(len(out)):
        source = row_of(sources.pool, sources.ids[rule])
        target = row_of(targets.pool, targets.ids[rule])
        for direction, words in enumerate((target, source)):
            for place, word in enumerate(words):
                state = work[direction, place]
                state.alone = state.best = lexicon.unlinked[direction, max(word, 0)]
                state.total, state.links = 0.0, 0
        links, link = row_of(alignments.pool, alignments.ids[rule]), 0  # Sorted.
        for i in range(len(source)):
            for j in range(len(target) if source[i] >= 0 else 0):
                row = find(lexicon.table, pair_key(source[i], max(target[j], 0)))
                is_linked = link < len(links) and (links[link] == i) & (links[link + 1] == j)
                link += 2 * is_linked
                for direction, place in enumerate((j, i)):
                    state, chance = work[direction, place], lexicon.probabilities[row, direction]
                    state.best = max(state.best, chance)
                    state.total += chance * is_linked
                    state.links += is_linked
        for direction, words in enumerate((target, source)):
            linked = best = 1.0
            for place, word in enumerate(words):
                state = work[direction, place]
                if word >= 0:
                    linked *= state.total / state.links if state.links else state.alone
                    best *= state.best
                    out[rule, direction, UNLINKED] += state.links == 0
            out[rule, direction, LINKED] = np.log(linked + _LEAST)
            out[rule, direction, BEST] = np.log(best + _LEAST)
