"""The default model: both directions trained to agree (Liang et al. 2006).

Model I and then an HMM count a link by the product of its two posteriors. The commonest words
have jumps of their own. Model III's fertility is learnt from the last counts, and reweights the
HMM when it aligns.
"""

from dataclasses import dataclass
from functools import partial
from math import factorial
from typing import NamedTuple

import numpy as np

from synmt.alignment.affinity import Affinities, AffinityEstimator
from synmt.alignment.fertility import (
    FERTILITIES,
    add_rows,
    fertility_chances,
    fertility_messages,
    smoothed,
)
from synmt.alignment.grid import Grid, Shard, add_at
from synmt.alignment.hmm import (
    BUCKETS,
    NEAR,
    REACH,
    Weights,
    independent_posteriors,
    markov_posteriors,
)
from synmt.corpus.parallel import Corpus, Side
from synmt.corpus.vocabulary import Vocabulary
from synmt.runtime.arrays import Array
from synmt.runtime.progress import track

MODEL1_ITERATIONS, HMM_ITERATIONS = 3, 3
NULL_WEIGHT = 0.04  # For an average word, against the affinities.
JUMP_CLASSES = 100
NULL_PRIOR, JUMP_PRIOR, FERTILITY_PRIOR = 1.0, 5.0, 3.0  # Pseudo-counts towards the average word.
_FACTORIALS = np.array([factorial(min(n, 4)) for n in range(FERTILITIES)])

# A mild liking for the next word, which decides on the smallest corpora.
_FIRST_JUMPS = np.append(np.exp(-0.3 * abs(np.arange(NEAR) - REACH - 1)), [0.5, 0.5])


class Direction(NamedTuple):
    """What one direction does not share with the other."""

    nulls: Array  # Per target word.
    classes: Array  # Per source word.
    jumps: Array  # Per class.
    factors: Array  # Per source word, n! P(n | word) for each fertility n.

    @classmethod
    def untrained(cls, source: Side, target: Side) -> "Direction":
        counts = np.bincount(source.sentences.values, minlength=len(source.vocabulary))
        common = np.argsort(-counts, kind="stable")[: min(JUMP_CLASSES, np.count_nonzero(counts))]
        classes = np.zeros(len(counts), np.int32)
        classes[common] = np.arange(1, len(common) + 1)
        nulls = np.full(len(target.vocabulary), NULL_WEIGHT, np.float32)
        jumps = np.tile(_FIRST_JUMPS, (len(common) + 1, 1))
        return cls(nulls, classes, jumps, np.ones((len(counts), FERTILITIES), np.float32))

    def renumbered(self, sources: Array, targets: Array) -> "Direction":
        return Direction(
            self.nulls[targets], self.classes[sources], self.jumps, self.factors[sources]
        )

    def expect(self, shard: Shard, scores: Array, markov: bool) -> tuple[Weights, Array]:
        """Posteriors and jump counts, under the HMM or else Model I."""
        nulls = self.nulls[shard.target.values]
        if not markov:
            weights = Weights(scores, nulls * shard.widths.astype(np.float32))
            return independent_posteriors(shard, weights)[0], np.zeros_like(self.jumps)
        classes = self.classes[shard.source.values]
        posteriors, _, jumps = markov_posteriors(shard, Weights(scores, nulls), self.jumps, classes)
        return posteriors, jumps

    def posteriors(self, shard: Shard, scores: Array) -> Weights:
        """Under the HMM with fertility."""
        first, _ = self.expect(shard, scores, markov=True)
        messages = fertility_messages(shard, first.links, self.factors)
        return self.expect(shard, scores * messages, markov=True)[0]


class Scorer(NamedTuple):
    """A model under the word ids and slots of one grid."""

    scores: Array
    forward: Direction
    reverse: Direction

    def views(self, shard: Shard, slots: Array) -> list[tuple[Direction, Shard, Array]]:
        """A shard and its cells' scores, as each direction sees them."""
        scores = self.scores.take(slots)
        return [
            (self.forward, shard, scores),
            (self.reverse, shard.reversed(), shard.transposed(scores)),
        ]

    def posteriors(self, shard: Shard, slots: Array) -> list[Weights]:
        return [each.posteriors(view, scores) for each, view, scores in self.views(shard, slots)]


@dataclass(frozen=True, eq=False, repr=False)
class AgreedModel:
    source: Vocabulary
    target: Vocabulary
    affinities: Affinities
    forward: Direction
    reverse: Direction

    def on(self, corpus: Corpus, grid: Grid) -> Scorer:
        """Unseen words take the row of `UNKNOWN`, which holds only the priors."""
        sources = corpus.source.vocabulary.mapping_to(self.source)
        targets = corpus.target.vocabulary.mapping_to(self.target)
        return Scorer(
            self.affinities.on(corpus, grid),
            self.forward.renumbered(sources, targets),
            self.reverse.renumbered(targets, sources),
        )


def train_agreed(corpus: Corpus, grid: Grid, threads: int | None) -> tuple[AgreedModel, Scorer]:
    """The model, and the same model on its training grid."""
    estimator = AffinityEstimator(corpus, grid, threads)
    scorer = Scorer(
        estimator.spelling,
        Direction.untrained(corpus.source, corpus.target),
        Direction.untrained(corpus.target, corpus.source),
    )
    iterations = range(MODEL1_ITERATIONS + HMM_ITERATIONS)
    for iteration in track(iterations, "Training the aligner"):
        expect = partial(_expect, iteration >= MODEL1_ITERATIONS, iteration == iterations[-1])
        counts, tallies = np.zeros(len(grid.keys)), [_Tally(scorer.forward), _Tally(scorer.reverse)]
        found = grid.map(expect, [scorer], threads)
        for shard, slots, (agreed, parts) in zip(grid.shards, grid.slots, found, strict=True):
            add_at(counts, slots(), agreed)
            for tally, view, part in zip(tallies, (shard, shard.reversed()), parts, strict=True):
                tally.add(view, part)
        counts = counts.astype(np.float32)
        scorer = Scorer(estimator.update(counts), *(tally.maximize() for tally in tallies))
    vocabularies = corpus.source.vocabulary, corpus.target.vocabulary
    return AgreedModel(*vocabularies, estimator.affinities, scorer.forward, scorer.reverse), scorer


class _Expectation(NamedTuple):
    """One direction's counts in one shard."""

    nulls: Array
    jumps: Array
    fertilities: Array | None


def _expect(
    markov: bool, fertile: bool, scorer: Scorer, shard: Shard, slots: Array
) -> tuple[Array, list[_Expectation]]:
    views = scorer.views(shard, slots)
    found = [direction.expect(view, scores, markov) for direction, view, scores in views]
    shards = [view for _, view, _ in views]
    agreed = found[0][0].links * shards[1].transposed(found[1][0].links)
    fertilities: list[Array | None] = [None, None]
    if fertile:
        fertilities = list(map(fertility_chances, shards, (agreed, shards[0].transposed(agreed))))
    return agreed, [
        _Expectation(posteriors.nulls, jumps, chances)
        for (posteriors, jumps), chances in zip(found, fertilities, strict=True)
    ]


class _Tally:
    """One direction's counts in the whole corpus."""

    def __init__(self, direction: Direction) -> None:
        self.classes = direction.classes
        self.words, self.nulls = np.zeros((2, len(direction.nulls)))
        self.jumps = np.zeros((len(direction.jumps), BUCKETS))
        self.fertilities = np.zeros(direction.factors.shape)

    def add(self, shard: Shard, part: _Expectation) -> None:
        add_at(self.words, shard.target.values, np.ones_like(part.nulls))
        add_at(self.nulls, shard.target.values, part.nulls)
        self.jumps += part.jumps
        if part.fertilities is not None:
            add_rows(self.fertilities, shard.source.values, part.fertilities)

    def maximize(self) -> Direction:
        usual = (self.nulls.sum() + 1) / (self.words.sum() + 1)
        nulls = NULL_WEIGHT * (self.nulls / usual + NULL_PRIOR) / (self.words + NULL_PRIOR)
        pooled = self.jumps.sum(axis=0) + JUMP_PRIOR * _FIRST_JUMPS
        jumps = self.jumps + JUMP_PRIOR * pooled / pooled.sum()
        factors = (smoothed(self.fertilities, FERTILITY_PRIOR) + 1e-5) * _FACTORIALS
        return Direction(nulls.astype(np.float32), self.classes, jumps, factors.astype(np.float32))
