"""What reranks translations: networks for each side given the other, and bilingual n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from synmt.corpus.parallel import Corpus, Side
from synmt.corpus.vocabulary import RESERVED, UNKNOWN
from synmt.rescoring.bilingual import BilingualModel
from synmt.rescoring.contexts import COLUMNS, contexts
from synmt.rescoring.network import Network, shared_hidden, word_scores
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.blas import one_blas_thread
from synmt.runtime.errors import InputError
from synmt.runtime.parallel import ordered_map
from synmt.runtime.progress import track
from synmt.runtime.tables import Interner

SCORES = "network_source_given_target", "network_target_given_source", "bilingual_ngrams"
REWEIGHTING = "reweighting"
FEATURES = *SCORES, REWEIGHTING

MOST_WORDS = 30_000  # A side's commonest. The rest, and those seen once, are all one word.
MOST_TOKENS = 4_000_000  # A larger corpus is sampled.
MOST_EPOCHS, USUAL_STEPS = 8, 6000  # Training is at least one epoch.
_BILINGUAL_PAIRS = 100_000
_HELD_OUT = 50  # One pair in this many measures a word's typical score.
_STEPS_A_TURN = 50
_ROWS_A_CALL = 2048
_WAYS = -1, 1  # To step through a sentence.


@dataclass(frozen=True, eq=False, repr=False)
class Direction:
    """Predicts one side."""

    ids: Array  # For each word of that side's vocabulary, the networks' id.
    backward: Network
    forward: Network
    typical: float = 0.0  # Taken from each word's score, so that rescoring favours no length.

    def scores(self, texts: Sequence[Ragged], links: Ragged, side: int) -> Array:
        """Each sentence's log probability: the mean of the two readings'."""
        starts = texts[side].offsets[:-1] + np.arange(links.size)
        total = np.zeros(links.size)
        for network, step in zip((self.backward, self.forward), _WAYS, strict=True):
            distinct = Interner()  # Translations of one sentence share most of their contexts.
            rows = contexts(texts[side], texts[1 - side], links, side, step)
            which = distinct.add(Ragged(rows.ravel(), np.arange(0, rows.size + 1, COLUMNS)))
            scores = _score(network, distinct.rows.values.reshape(-1, COLUMNS))
            total += np.add.reduceat(scores[which] - self.typical, starts)
        return total / len(_WAYS)


@dataclass(frozen=True, eq=False, repr=False)
class Rescorer:
    source: Direction
    target: Direction
    plain: BilingualModel
    syntactic: BilingualModel | None = None  # Takes its place where the input has a tree.
    # What reranking adds to the other features' weights. Search, which cannot see the networks,
    # finds better candidates under weights of its own.
    reweighting: dict[str, float] = field(default_factory=dict)

    @classmethod
    def train(
        cls, corpus: Corpus, alignments: Any, *, seed: int = 0, threads: int | None = None
    ) -> "Rescorer":
        """Learn from a corpus and its `synmt.align` result."""
        from synmt.rescoring.learning import BATCH, Learner

        sides, links = (corpus.source, corpus.target), alignments.links
        if links.size != len(corpus) or np.count_nonzero(links.lengths) < _HELD_OUT:
            raise InputError(f"a rescorer needs its corpus's links, for {_HELD_OUT} pairs or more")
        lengths = [side.sentences.lengths for side in sides]
        order = np.random.default_rng(seed).permutation(np.flatnonzero(links.lengths))
        order = order[: np.searchsorted(np.maximum(*lengths)[order].cumsum(), MOST_TOKENS)]
        held_out, rest = np.split(order, [len(order) // _HELD_OUT + 1])
        ids = [
            _common_words(side.sentences.take(rest).values, len(side.vocabulary)) for side in sides
        ]
        sizes = [int(each.max()) + 1 for each in ids]

        def texts(pairs: Array) -> list[Ragged]:
            parts = (side.sentences.take(pairs) for side in sides)
            return list(map(_renumbered, parts, ids))

        batches = max(int(each[rest].sum()) for each in lengths) // BATCH + 1
        steps = int(np.clip(USUAL_STEPS, batches, MOST_EPOCHS * batches))

        def direction(side: int) -> Direction:
            seen = texts(rest)
            learners: list[Learner] = []
            for step in _WAYS:
                rows = contexts(seen[side], seen[1 - side], links.take(rest), side, step)
                own_seed = 4 * seed + 2 * side + len(learners)
                learners.append(Learner(rows, sizes[side], sizes[1 - side], steps, own_seed))
            with one_blas_thread():
                for _ in track(range(0, steps, _STEPS_A_TURN), "Training the rescorer"):
                    list(ordered_map(lambda each: each.advance(_STEPS_A_TURN), learners, threads))
            raw = Direction(ids[side], learners[0].network, learners[1].network)
            total = raw.scores(texts(held_out), links.take(held_out), side).sum()
            return replace(raw, typical=float(total / (lengths[side][held_out] + 1).sum()))

        source, target = direction(0), direction(1)
        some = order[:_BILINGUAL_PAIRS]
        plain, *syntactic = _bilingual(corpus.select(some), ids, links.take(some), threads)
        return cls(source, target, plain, syntactic[0] if syntactic else None)

    def scores(
        self, source: Array, tree: Array, labels: list[str], outputs: Ragged, links: Ragged
    ) -> Array:
        """A row of `SCORES` for each translation of a sentence, from word ids and links.

        `tree` holds the source's nodes, if it has any, and `labels` their names.
        """
        copies = Ragged(np.tile(source, outputs.size), np.arange(outputs.size + 1) * len(source))
        texts = _renumbered(copies, self.source.ids), _renumbered(outputs, self.target.ids)
        columns = self.source.scores(texts, links, 0), self.target.scores(texts, links, 1)
        model = self.syntactic if self.syntactic and len(tree) else self.plain
        words, nodes = texts[0].row(0), tree if model.labels else tree[:0]
        return np.stack([*columns, model.score(words, nodes, labels, texts[1], links)], axis=1)


def _bilingual(
    corpus: Corpus, ids: list[Array], links: Ragged, threads: int | None
) -> list[BilingualModel]:
    source = replace(corpus.source, sentences=_renumbered(corpus.source.sentences, ids[0]))
    target, nodes = _renumbered(corpus.target.sentences, ids[1]), source.nodes
    bare = replace(source, labels=[], nodes=Ragged(nodes.values[:0], np.zeros_like(nodes.offsets)))

    def train(side: Side) -> BilingualModel:
        return BilingualModel.train(side, target, links, len(corpus) // _HELD_OUT + 1)

    return list(ordered_map(train, [bare, source][: 1 + source.has_trees], threads))


def _common_words(text: Array, size: int) -> Array:
    counts = np.bincount(text, minlength=size)
    kept = np.argsort(-counts, kind="stable")[: min(MOST_WORDS, np.count_nonzero(counts > 1))]
    ids = np.full(size, UNKNOWN, np.int32)
    ids[kept] = np.arange(len(kept)) + len(RESERVED)
    return ids


def _renumbered(text: Ragged, ids: Array) -> Ragged:
    """Words that joined the vocabulary after training, or pass through, are unknown."""
    return text.with_values(ids[np.where(text.values < len(ids), text.values, UNKNOWN)])


def _score(network: Network, rows: Array) -> Array:
    parts = (rows[start : start + _ROWS_A_CALL] for start in range(0, len(rows), _ROWS_A_CALL))
    with one_blas_thread():
        scores = [word_scores(network, shared_hidden(network, part), part) for part in parts]
    return np.concatenate(scores, dtype=np.float64)
