"""Word aligners: trained on a corpus, saved, and used on new text."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from synmt.alignment.agreement import AgreedModel, Scorer, train_agreed
from synmt.alignment.classical import ClassicalModel, Sentence, pair_corpus
from synmt.alignment.decoding import POSTERIOR, decode_links
from synmt.alignment.grid import MAX_LENGTH, Grid, Shard
from synmt.alignment.heuristics import HEURISTICS
from synmt.alignment.hmm import Weights
from synmt.alignment.lexicon import Lexicon
from synmt.alignment.links import Alignment, Alignments
from synmt.alignment.training import SCHEDULES, Training
from synmt.corpus.parallel import Corpus
from synmt.runtime import storage
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike
from synmt.runtime.progress import track

KIND = "aligner"
AGREEMENT = "agreement"
MODELS = (AGREEMENT, *SCHEDULES)
METHODS = (POSTERIOR, *HEURISTICS)
THRESHOLD = 0.5
SMOOTHING = 20.0  # Pseudo-counts for each row of a classical model's tables.


class Decoding(NamedTuple):
    """How posteriors become links."""

    symmetrize: str
    threshold: float

    def overridden(self, symmetrize: str | None, threshold: float | None) -> "Decoding":
        if symmetrize is not None and symmetrize not in METHODS:
            raise InputError(f"unknown heuristic {symmetrize!r}; choose from {', '.join(METHODS)}")
        if threshold is None:
            return Decoding(symmetrize or self.symmetrize, self.threshold)
        if symmetrize not in (None, POSTERIOR):
            raise InputError(f"a threshold applies to {POSTERIOR} decoding, not to {symmetrize}")
        if not 0 < threshold <= 1:
            raise InputError(f"the threshold must be above 0 and at most 1, not {threshold}")
        return Decoding(POSTERIOR, float(threshold))


@dataclass(frozen=True, eq=False)
class Aligner:
    """Either the default model, or a classical model for each direction."""

    decoding: Decoding
    lexicon: Lexicon  # Counted from the training corpus's links.
    agreed: AgreedModel | None = None
    forward: ClassicalModel | None = None  # P(target | source).
    reverse: ClassicalModel | None = None  # P(source | target).

    @classmethod
    def train(
        cls,
        corpus: Corpus,
        *,
        model: str = AGREEMENT,
        symmetrize: str | None = None,
        threshold: float | None = None,
        threads: int | None = None,
    ) -> "Aligner":
        """Takes the options of `synmt.align`, and keeps them for later text."""
        return train_and_align(corpus, model, symmetrize, threshold, threads)[0]

    @classmethod
    def load(cls, path: PathLike) -> "Aligner":
        return storage.load(path, {KIND: cls})

    def save(self, path: PathLike) -> None:
        storage.save(self, path, KIND)

    def __repr__(self) -> str:
        name = self.forward.name if self.forward else AGREEMENT
        return f"<Aligner {name}, {self.decoding.symmetrize}>"

    def align(
        self,
        corpus: Corpus,
        *,
        symmetrize: str | None = None,
        threshold: float | None = None,
        threads: int | None = None,
    ) -> Alignments:
        """Align any text. A pair's links do not depend on the pairs around it."""
        decoding, grid = self.decoding.overridden(symmetrize, threshold), Grid.of(corpus, threads)
        if self.agreed:
            return _decode(corpus, grid, self.agreed.on(corpus, grid), decoding, threads)
        assert self.forward and self.reverse
        back = Grid.of(corpus.reversed(), threads)
        models = self.forward.on(corpus, grid), self.reverse.on(corpus.reversed(), back)
        return _decode(corpus, grid, _BothWays(*models), decoding, threads, back)

    def align_pair(
        self,
        source: Sentence,
        target: Sentence,
        *,
        symmetrize: str | None = None,
        threshold: float | None = None,
    ) -> Alignment:
        """Align two strings, token lists or trees."""
        corpus = pair_corpus(source, target)
        return self.align(corpus, symmetrize=symmetrize, threshold=threshold)[0]


def align(
    corpus: Corpus,
    *,
    model: str = AGREEMENT,
    symmetrize: str | None = None,
    threshold: float | None = None,
    threads: int | None = None,
) -> Alignments:
    """Train an aligner on a corpus, and give that corpus's links.

    `model` is one of `MODELS` and `symmetrize` one of `METHODS`. The default model keeps the
    links whose posterior reaches `threshold`, 0.5; the others use grow-diag-final-and.
    """
    return train_and_align(corpus, model, symmetrize, threshold, threads)[1]


def train_and_align(
    corpus: Corpus, model: str, symmetrize: str | None, threshold: float | None, threads: int | None
) -> tuple[Aligner, Alignments]:
    if model not in MODELS:
        raise InputError(f"unknown model {model!r}; choose from {', '.join(MODELS)}")
    usual = POSTERIOR if model == AGREEMENT else "grow-diag-final-and"
    decoding = Decoding(usual, THRESHOLD).overridden(symmetrize, threshold)
    if model == AGREEMENT:
        grid = Grid.of(corpus, threads)
        agreed, scorer = train_agreed(corpus, grid, threads)
        links = _decode(corpus, grid, scorer, decoding, threads)
        return Aligner(decoding, Lexicon.of(corpus, links), agreed), links
    forward, reverse = (
        Training(pairs, smoothing=SMOOTHING, threads=threads)
        for pairs in (corpus, corpus.reversed())
    )
    models = forward.run(model), reverse.run(model)
    links = _decode(corpus, forward.grid, _BothWays(*models), decoding, threads, reverse.grid)
    return Aligner(decoding, Lexicon.of(corpus, links), None, *models), links


class _BothWays(NamedTuple):
    forward: ClassicalModel
    reverse: ClassicalModel

    def posteriors(self, shard: Shard, slots: Array, back: Array) -> list[Weights]:
        found = self.forward.expect(shard, slots), self.reverse.expect(shard.reversed(), back)
        return [each.posteriors for each in found]


def _links(
    decoding: Decoding, model: Scorer | _BothWays, shard: Shard, *slots: Array
) -> tuple[Ragged, Array]:
    forward, reverse = model.posteriors(shard, *slots)
    return decode_links(shard, forward, reverse, *decoding)


def _decode(
    corpus: Corpus,
    grid: Grid,
    model: Scorer | _BothWays,
    decoding: Decoding,
    threads: int | None,
    *back: Grid,
) -> Alignments:
    lengths = np.stack([corpus.source.sentences.lengths, corpus.target.sentences.lengths], axis=1)
    if len(overlong := np.flatnonzero(lengths.max(axis=1) > MAX_LENGTH)):
        logging.getLogger(__name__).warning(
            f"Pairs with over {MAX_LENGTH:,} words on a side are left unaligned: "
            f"{len(overlong):,} of them, the first on line {overlong[0] + 1}."
        )
    parts = grid.map(partial(_links, decoding), [model], threads, *back)
    links, chances = zip(*track(parts, "Aligning", len(grid.shards)), strict=True)
    return Alignments(Ragged.concatenate(links), None, np.concatenate(chances), lengths)
