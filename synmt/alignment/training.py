"""EM for the classical models, an iteration at a time.

>>> from synmt import read_corpus
>>> training = Training(read_corpus(["the house", "the book"], ["das Haus", "das Buch"]))
>>> [round(training.step("ibm1").log_likelihood, 2) for _ in range(3)]
[-4.39, -3.58, -3.47]
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from synmt.alignment.classical import ClassicalModel, Expectation
from synmt.alignment.fertility import FERTILITIES, add_rows, fertility_chances, smoothed
from synmt.alignment.grid import Grid, Shard, add_at
from synmt.alignment.hmm import BUCKETS, Weights
from synmt.alignment.tables import TINY, FertilityTable, PositionTable, TranslationTable
from synmt.corpus.parallel import Corpus
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.progress import track

SCHEDULES = {
    "ibm1": ["ibm1"] * 5,
    "ibm2": ["ibm1"] * 5 + ["ibm2"] * 5,
    "hmm": ["ibm1"] * 5 + ["hmm"] * 5,
    "ibm3": ["ibm1"] * 5 + ["ibm2"] * 5 + ["ibm3"] * 3,
    "hmm-ibm3": ["ibm1"] * 5 + ["hmm"] * 5 + ["ibm3"] * 3,
}


class Iteration(NamedTuple):
    before: ClassicalModel  # The tables that gave the fractional counts.
    log_likelihood: float  # Of the corpus under `before`; for Model III, of the neighbourhoods.
    model: ClassicalModel  # The tables that were estimated from those counts.


class Training:
    """Starts from a uniform Model I.

    `smoothing` adds that many pseudo-counts to each row of each table. Without it the estimates
    are the textbook's.
    """

    def __init__(self, corpus: Corpus, *, smoothing: float = 0, threads: int | None = None) -> None:
        if not smoothing >= 0:
            raise InputError(f"smoothing must be at least 0, not {smoothing}")
        self.grid, self.smoothing, self.threads = Grid.of(corpus, threads), smoothing, threads
        self.model = ClassicalModel(TranslationTable.uniform(corpus, self.grid))

    def run(self, schedule: str | Iterable[str]) -> ClassicalModel:
        """Step through some models, or through the schedule of that name."""
        names = SCHEDULES.get(schedule, [schedule]) if isinstance(schedule, str) else schedule
        for name in track(list(names), "Training the aligner"):
            self.step(name)
        return self.model

    def step(self, name: str = "ibm1") -> Iteration:
        """One iteration of `ibm1`, `ibm2`, `hmm` or `ibm3`, from the present tables."""
        before = self.model if name == self.model.name else self._converted(name)
        self.model, likelihood = self._iterate(before)
        return Iteration(before, likelihood, self.model)

    def _converted(self, name: str) -> ClassicalModel:
        translation = self.model.translation
        if name == "ibm1":
            return ClassicalModel(translation)
        if name == "hmm":
            return ClassicalModel(translation, jumps=np.full(BUCKETS, 1 / BUCKETS))
        distortion = PositionTable.uniform(self.grid, is_distortion=True)
        if name == "ibm2":
            positions = PositionTable.uniform(self.grid, is_distortion=False)
            return ClassicalModel(translation, positions, distortion=distortion)
        if name == "ibm3":  # Its first tables are counted from the simpler model's posteriors.
            return self._iterate(replace(self.model, distortion=distortion), transfer=True)[0]
        raise InputError(f"unknown model {name!r}; choose from ibm1, ibm2, hmm, ibm3")

    def _iterate(
        self, model: ClassicalModel, transfer: bool = False
    ) -> tuple[ClassicalModel, float]:
        counts, grid = _Counts(model), self.grid
        results = grid.map(partial(_expect, transfer), [model], self.threads)
        for shard, slots, (found, places) in zip(grid.shards, grid.slots, results, strict=True):
            counts.add(shard, slots(), found, places)
        return counts.maximize(self.smoothing, transfer), counts.log_likelihood


def _expect(
    transfer: bool, model: ClassicalModel, shard: Shard, slots: Array
) -> tuple[Expectation, Weights | None]:
    found = model.expect(shard, slots)
    if transfer:
        found = found._replace(fertilities=fertility_chances(shard, found.posteriors.links))
    return found, model.distortion.places(shard) if model.distortion else None


class _Counts:
    """The expected counts of one iteration."""

    def __init__(self, model: ClassicalModel) -> None:
        self.model, self.log_likelihood, self.words = model, 0.0, 0
        self.links = np.zeros(len(model.translation.keys))
        self.nulls = np.zeros(len(model.translation.nulls))
        self.positions = np.zeros(len(model.distortion.blocks.values) if model.distortion else 0)
        self.jumps = np.zeros(BUCKETS)
        self.fertilities = np.zeros((len(model.translation.source), FERTILITIES))

    def add(self, shard: Shard, slots: Array, found: Expectation, places: Weights | None) -> None:
        links, nulls = found.posteriors
        self.log_likelihood += float(found.log_likelihood)
        self.words += len(nulls)
        add_at(self.links, slots, links)
        add_at(self.nulls, shard.target.values, nulls)
        if places:
            add_at(self.positions, places.links, links)
            add_at(self.positions, places.nulls, nulls)
        if found.jumps is not None:
            self.jumps += found.jumps
        if found.fertilities is not None:
            add_rows(self.fertilities, shard.source.values, found.fertilities)

    def maximize(self, smoothing: float, transfer: bool) -> ClassicalModel:
        old = self.model
        model = replace(
            old,
            translation=old.translation.reestimated(self.links, self.nulls, smoothing),
            positions=old.positions and old.positions.reestimated(self.positions, smoothing),
            distortion=old.distortion and old.distortion.reestimated(self.positions, smoothing),
        )
        if self.jumps.any():
            model = replace(model, jumps=(self.jumps + TINY) / self.jumps.sum())
        if transfer or old.fertility:
            table = FertilityTable(old.translation.source, smoothed(self.fertilities, smoothing))
            p1 = self.nulls.sum() / max(self.words - self.nulls.sum(), TINY)
            model = replace(model, fertility=table, p1=float(np.clip(p1, 1e-9, 1 - 1e-9)))
        return model
