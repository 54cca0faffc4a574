"""IBM Models I, II and III (Brown et al. 1993) and the HMM, as P(target | source)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from synmt.alignment.fertility import FERTILITIES
from synmt.alignment.grid import MAX_LENGTH, Grid, Shard
from synmt.alignment.hmm import Weights, independent_posteriors, markov_posteriors
from synmt.alignment.links import Alignment
from synmt.alignment.neighbourhood import Climb, explore, log_gain, start
from synmt.alignment.tables import FertilityTable, PositionTable, TranslationTable
from synmt.corpus.parallel import Corpus, Side
from synmt.corpus.trees import parse_of
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError

Sentence = str | Iterable[str]  # Or an nltk.Tree.

HMM_NULL = 0.2  # The HMM's chance of NULL.
_FLOOR = 1e-12  # The least P(t | s) while aligning, so that unseen words do not stop it.


def pair_corpus(source: Sentence, target: Sentence) -> Corpus:
    return Corpus(Side.of([parse_of(source)]), Side.of([parse_of(target)]))


class Expectation(NamedTuple):
    """What a model expects of one shard."""

    posteriors: Weights
    log_likelihood: float
    jumps: Array | None = None
    fertilities: Array | None = None


@dataclass(frozen=True, eq=False)
class ClassicalModel:
    """A model is the tables that it has. Model III keeps those of the model that seeds it."""

    translation: TranslationTable
    positions: PositionTable | None = None  # Model II.
    jumps: Array | None = None  # The HMM: jumps from -7 to 7, then longer ones back and ahead.
    distortion: PositionTable | None = None  # Model III; Model II derives one too.
    fertility: FertilityTable | None = None  # Model III.
    p1: float = 0.0  # Model III: the chance that NULL inserts a word after a real one.

    @property
    def name(self) -> str:
        if self.fertility:
            return "ibm3"
        return "hmm" if self.jumps is not None else "ibm2" if self.positions else "ibm1"

    def __repr__(self) -> str:
        return f"<ClassicalModel {self.name}, {len(self.translation.keys):,} word pairs>"

    def fractional_counts(self, source: Sentence, target: Sentence) -> Array:
        """Each link's posterior, by source word and target word. The last row is NULL's."""
        model, shard, slots = self._on_pair(source, target)
        links, nulls = model.expect(shard, slots).posteriors
        return np.vstack([links.reshape(len(nulls), -1).T, nulls])

    def probability(self, source: Sentence, target: Sentence, alignment: Any) -> float:
        """P(target, alignment | source). Unlinked target words come from NULL."""
        return float(np.exp(self.log_probability(source, target, alignment)))

    def log_probability(self, source: Sentence, target: Sentence, alignment: Any) -> float:
        model, shard, slots = self._on_pair(source, target)
        width, height = len(shard.source.values), len(shard.target.values)
        chosen = np.zeros((height, width), np.float32)
        for i, j in Alignment.of(alignment):
            if i >= width or j >= height:
                raise InputError(f"link {i}-{j} is outside a pair of {width} and {height} words")
            chosen[j, i] = 1
        if chosen.sum(axis=1).max() > 1:
            return -np.inf  # No model gives a target word two sources.
        mask = Weights(chosen.ravel(), 1 - chosen.sum(axis=1))
        weights = model._emissions(shard, slots, floor=0).times(mask)
        if sum(map(np.count_nonzero, weights)) < height:
            return -np.inf
        if not model.fertility:
            likelihood = model._expect_simply(shard, weights).log_likelihood
            return -np.inf if np.isnan(likelihood) else likelihood
        if 2 * mask.nulls.sum() > height or chosen.sum(axis=0).max() >= FERTILITIES:
            return -np.inf
        climb, weights = Climb.with_room(width, height), model._distorted(shard, weights)
        empty = start(climb, shard, 0, weights, mask, model.fertility.probabilities, model.p1)
        return empty + log_gain(climb, width, height)

    def on(self, corpus: Corpus, grid: Grid) -> "ClassicalModel":
        """The model under another corpus's word ids, with just the entries that it needs."""
        return replace(
            self,
            translation=self.translation.on(corpus, grid),
            positions=self.positions and self.positions.on(grid),
            distortion=self.distortion and self.distortion.on(grid),
            fertility=self.fertility and self.fertility.on(corpus.source.vocabulary),
        )

    def expect(self, shard: Shard, slots: Array) -> Expectation:
        """The E step, for a shard of the grid that this model is on."""
        emissions = self._emissions(shard, slots, _FLOOR)
        simple = self._expect_simply(shard, emissions)
        if not self.fertility:
            return simple
        weights = self._distorted(shard, emissions)
        np.maximum(weights.links, _FLOOR**2, out=weights.links)
        found = explore(shard, weights, simple.posteriors, self.fertility.probabilities, self.p1)
        return Expectation(found.posteriors, found.log_likelihood, fertilities=found.fertilities)

    def _on_pair(self, source: Sentence, target: Sentence) -> tuple["ClassicalModel", Shard, Array]:
        corpus = pair_corpus(source, target)
        grid = Grid.of(corpus)
        if not len(grid.keys):
            raise InputError(f"each side must have between 1 and {MAX_LENGTH:,} words")
        return self.on(corpus, grid), grid.shards[0], grid.slots[0]()

    def _emissions(self, shard: Shard, slots: Array, floor: float) -> Weights:
        table = self.translation
        chances = table.probabilities.take(slots), table.nulls[shard.target.values]
        return Weights(*(np.maximum(each, floor, dtype=np.float32) for each in chances))

    def _expect_simply(self, shard: Shard, emissions: Weights) -> Expectation:
        """Without fertility, where the sum over all alignments is tractable."""
        if self.jumps is not None:
            weights = Weights(emissions.links * (1 - HMM_NULL), emissions.nulls * HMM_NULL)
            classes = np.zeros_like(shard.source.values)
            posteriors, total, jumps = markov_posteriors(shard, weights, self.jumps[None], classes)
            return Expectation(posteriors, total, jumps[0])
        if self.positions:
            weights = emissions.times(self.positions.weights(shard))
            return Expectation(*independent_posteriors(shard, weights))
        posteriors, total = independent_posteriors(shard, emissions)
        return Expectation(posteriors, total - np.log(shard.widths + 1).sum())

    def _distorted(self, shard: Shard, emissions: Weights) -> Weights:
        assert self.distortion
        return Weights(emissions.links * self.distortion.weights(shard).links, emissions.nulls)
