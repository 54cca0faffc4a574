"""The n-best lists that tuning accumulates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synmt.forest.kbest import kbest
from synmt.grammar.table import FeatureRows
from synmt.grammar.translation import TranslationForest, copy_ids
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.tuning.bleu import statistics

_NOT_PRODUCED = -1  # A reference word that no output can have.


class Candidates(NamedTuple):
    """Translations, sentence by sentence."""

    bounds: Array  # Sentence `s` has those from `bounds[s]` to `bounds[s + 1]`.
    features: FeatureRows
    statistics: Array

    @classmethod
    def of(cls, forest: TranslationForest, references: Sequence[list[str]], n: int) -> "Candidates":
        """One sentence's `n` best strings."""
        found, model, source = kbest(forest.graph, n, True), forest.model, forest.source.words
        known = model.table.target_vocabulary.ids
        copies = dict(zip(source, copy_ids(model, source).tolist(), strict=True))
        encoded = Ragged.of(
            [[known.get(w) or copies.get(w, _NOT_PRODUCED) for w in words] for words in references]
        )
        bounds = np.array([0, len(found.scores)])
        return cls(bounds, forest.features(found), statistics(found.words, encoded))

    @classmethod
    def concatenate(cls, parts: Sequence["Candidates"]) -> "Candidates":
        bounds = offsets_of(np.concatenate([np.diff(part.bounds) for part in parts]))
        features = FeatureRows.concatenate([part.features for part in parts])
        return cls(bounds, features, np.concatenate([part.statistics for part in parts]))

    def merged(self, more: "Candidates", feature_count: int) -> "Candidates":
        """The distinct candidates of two lists for the same sentences."""
        both = Candidates.concatenate([self, more])
        sentences = np.repeat(np.tile(np.arange(len(self.bounds) - 1), 2), np.diff(both.bounds))
        probe = np.random.default_rng(0).random(feature_count)  # Equal sums mean equal features.
        prints = both.features.dot(probe).round(7)
        order = np.lexsort((prints, sentences))
        kept = order[
            np.append(True, (np.diff(prints[order]) != 0) | (np.diff(sentences[order]) != 0))
        ]
        bounds = offsets_of(np.bincount(sentences[kept]))
        return Candidates(bounds, both.features.take(kept), both.statistics[kept])
