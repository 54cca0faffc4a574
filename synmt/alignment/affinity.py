"""One score for both directions: how much likelier two words are to be linked than by chance.

It is the mean of P(s, t) / P(s) P(t) over whole words and their prefixes, all without case,
which lets the forms of a word share their evidence. Similar spelling raises it for rare words.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from synmt.alignment.grid import Grid, add_at, look_up, pair_keys, split_keys
from synmt.alignment.spelling import romanized, similarities
from synmt.corpus.parallel import Corpus
from synmt.corpus.vocabulary import Vocabulary
from synmt.runtime.arrays import Array
from synmt.runtime.parallel import ordered_map

PREFIXES = (None, 5, 3)  # None is the whole word.
FLOOR = 1e-3
SMOOTHING = 0.3  # Added to each word's count of links.
LEFT_OUT = 0.8  # The share of one co-occurrence that a word pair cannot count as evidence.
ONE_UNSEEN, BOTH_UNSEEN = 0.03, 3.0  # The floors for words that training never saw.
CHANCE_SIMILARITY, SPELLING_WEIGHT = 0.4, 5.0
SHORT_WORDS = 3  # Unmatched letters added to each pair, as short words often match by chance.
RARE = 50  # The count at which spelling has half its weight.


class Stems(NamedTuple):
    """One language's words and prefixes."""

    vocabulary: Vocabulary
    counts: Array  # Of each whole word.

    @classmethod
    def of(cls, words: list[str], tokens: Array) -> "Stems":
        vocabulary = Vocabulary.of(_stems(words))
        ids = vocabulary.encode(_stems(words)[: len(words)])
        return cls(vocabulary, np.bincount(ids[tokens], minlength=len(vocabulary)))

    def encode(self, words: list[str]) -> Array:
        """A row of ids for each of `PREFIXES`."""
        return self.vocabulary.encode(_stems(words)).reshape(len(PREFIXES), -1)


@dataclass(frozen=True, eq=False, repr=False)
class Affinities:
    """The scores of pairs of stems, where they exceed `FLOOR`."""

    source: Stems
    target: Stems
    keys: Array
    scores: Array

    def on(self, corpus: Corpus, grid: Grid) -> Array:
        """The score of each slot."""
        pairs = _WordPairs(corpus, grid, self.source, self.target)
        levels = [look_up(self.keys, self.scores, pairs.keys(k)) for k in range(len(PREFIXES))]
        return (sum(levels) + pairs.floors()) * pairs.spelling()


class AffinityEstimator:
    """Turns expected link counts into `Affinities`."""

    def __init__(self, corpus: Corpus, grid: Grid, threads: int | None) -> None:
        sides = corpus.source, corpus.target
        self._stems = [Stems.of(side.vocabulary.words, side.sentences.values) for side in sides]
        self._size = sum(len(side.sentences.values) for side in sides) / 2
        self._threads = threads
        pairs = _WordPairs(corpus, grid, *self._stems)
        met = np.zeros(len(grid.keys), np.float32)  # It stops at 2²⁴, which is as good as more.
        for shard, slots in zip(grid.shards, grid.slots, strict=True):
            add_at(met, slots(), np.ones(shard.cells[-1], np.float32))

        def levels() -> list[_Level]:  # One at a time, as sorting takes much memory.
            return [_Level.of(pairs.keys(k), met) for k in range(len(PREFIXES))]

        jobs: list[Callable[[], Any]] = [levels, pairs.spelling]
        self._levels, self.spelling = ordered_map(operator.call, jobs, threads)
        self._scores = [np.zeros(len(level.sources), np.float32) for level in self._levels]

    def update(self, counts: Array) -> Array:
        """Re-estimate from each slot's count, and give each slot's score."""

        def estimate(level: _Level) -> tuple[Array, Array]:
            scores = level.scores(counts, self._size)
            return scores, scores.take(level.members)

        results = ordered_map(estimate, self._levels, self._threads)
        total = np.zeros_like(counts)
        for level, (scores, slot_scores) in enumerate(results):
            self._scores[level] = scores
            total += slot_scores
        total += FLOOR
        total *= self.spelling
        return total

    @property
    def affinities(self) -> Affinities:
        keys = [
            pair_keys(level.sources[scores > 0], level.targets[scores > 0])
            for level, scores in zip(self._levels, self._scores, strict=True)
        ]
        kept = np.concatenate([scores[scores > 0] for scores in self._scores])
        source, target = self._stems
        return Affinities(source, target, np.concatenate(keys), kept)


class _WordPairs:
    """What is known of a grid's slots before any links are counted."""

    def __init__(self, corpus: Corpus, grid: Grid, source: Stems, target: Stems) -> None:
        self._ids = split_keys(grid.keys)
        self._words = corpus.source.vocabulary.words, corpus.target.vocabulary.words
        self._stems = source.encode(self._words[0]), target.encode(self._words[1])
        self._counts = source.counts[self._stems[0][0]], target.counts[self._stems[1][0]]

    def keys(self, level: int) -> Array:
        sources, targets = (self._stems[side][level].take(self._ids[side]) for side in (0, 1))
        return pair_keys(sources, targets)

    def floors(self) -> Array:
        unseen = sum((self._counts[side] == 0)[self._ids[side]] for side in (0, 1))
        return np.array([FLOOR, ONE_UNSEEN, BOTH_UNSEEN], np.float32)[unseen]

    def spelling(self) -> Array:
        (first, second), (sources, targets) = map(romanized, self._words), self._ids
        shares = similarities(first, second, sources, targets, SHORT_WORDS)
        alike = np.flatnonzero(shares > CHANCE_SIMILARITY)
        excess = (shares[alike] - CHANCE_SIMILARITY) / (1 - CHANCE_SIMILARITY)
        rarer = np.minimum(self._counts[0][sources[alike]], self._counts[1][targets[alike]])
        factors = np.ones_like(shares)
        factors[alike] = np.exp(SPELLING_WEIGHT * excess * RARE / (RARE + rarer))
        return factors


class _Level(NamedTuple):
    """The pairs of stems of one length."""

    members: Array  # Each slot's pair.
    sources: Array
    targets: Array
    credit: Array  # The share of each pair's count that is evidence.

    @classmethod
    def of(cls, keys: Array, meetings: Array) -> "_Level":
        order = np.argsort(keys)  # As `np.unique` would, in a third of its memory.
        keys.sort()
        first = np.append(np.ones(min(len(keys), 1), bool), keys[1:] != keys[:-1])
        members = np.empty(len(keys), np.int32)
        members[order] = np.cumsum(first, dtype=np.int32) - 1
        return cls(members, *split_keys(keys[first]), 1 - LEFT_OUT / _totals(members, meetings))

    def scores(self, slot_counts: Array, size: float) -> Array:
        counts = _totals(self.members, slot_counts)
        scores = counts * self.credit * (size / len(PREFIXES))
        for stems in (self.sources, self.targets):
            scores /= (_totals(stems, counts) + SMOOTHING).take(stems)
        return scores * (scores > FLOOR)


def _totals(groups: Array, amounts: Array) -> Array:
    totals = np.zeros(groups.max(initial=-1) + 1)
    add_at(totals, groups, amounts)
    return totals.astype(np.float32)


def _stems(words: list[str]) -> list[str]:
    """Level by level, so that the keys of one level all come before those of the next."""
    folded = [word.casefold() for word in words]
    return [f"{size} {word[:size]}" for size in PREFIXES for word in folded]
