"""A bilingual lexicon: how often each pair of words was linked."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synmt.alignment.grid import pair_keys, split_keys
from synmt.alignment.links import Alignments
from synmt.corpus.parallel import Corpus
from synmt.corpus.vocabulary import Vocabulary
from synmt.runtime.arrays import Array
from synmt.runtime.files import normalized


class Entry(NamedTuple):
    """It prints as a line of tab-separated values."""

    source: str
    target: str
    forward: float  # P(target | source).
    reverse: float  # P(source | target).
    links: int

    def __str__(self) -> str:
        return "{}\t{}\t{:.4g}\t{:.4g}\t{}".format(*self)


@dataclass(frozen=True, eq=False, repr=False)
class Lexicon:
    """`lexicon[word]` maps a source word's translations to their probabilities, best first."""

    source: Vocabulary
    target: Vocabulary
    keys: Array  # Sorted; source id << 32 | target id.
    counts: Array

    @classmethod
    def of(cls, corpus: Corpus, alignments: Alignments) -> "Lexicon":
        pairs, sides = alignments.links.owners, (corpus.source, corpus.target)
        words = [
            side.sentences.values[side.sentences.offsets[pairs] + positions]
            for side, positions in zip(sides, alignments.links.values.T, strict=True)
        ]
        keys, counts = np.unique(pair_keys(*words), return_counts=True)
        return cls(corpus.source.vocabulary, corpus.target.vocabulary, keys, counts)

    def __getitem__(self, word: str) -> dict[str, float]:
        source = self.source.ids.get(normalized(word), -1)
        row = slice(*np.searchsorted(self.keys, [source << 32, (source + 1) << 32]))
        targets, counts = split_keys(self.keys[row])[1], self.counts[row]
        order = np.argsort(-counts, kind="stable")
        chances = counts[order] / counts.sum()
        return dict(zip(self.target.decode(targets[order]), chances.tolist(), strict=True))

    def __iter__(self) -> Iterator[Entry]:
        return self.entries()

    def entries(self, min_count: int = 1, min_probability: float = 0.0) -> Iterator[Entry]:
        """The commonest pairs first. `min_probability` applies to P(target | source)."""
        sources, targets = split_keys(self.keys)
        forward, reverse = (
            self.counts / np.bincount(words, self.counts)[words] for words in (sources, targets)
        )
        kept = np.flatnonzero((self.counts >= min_count) & (forward >= min_probability))
        kept = kept[np.argsort(-self.counts[kept], kind="stable")]
        words = self.source.decode(sources[kept]), self.target.decode(targets[kept])
        numbers = (column[kept].tolist() for column in (forward, reverse, self.counts))
        return map(Entry, *words, *numbers)
