"""A parallel corpus: two sides of word ids, each perhaps with trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from synmt.corpus.terms import separator_of
from synmt.corpus.trees import Parse
from synmt.corpus.vocabulary import Vocabulary
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.errors import InputError

if TYPE_CHECKING:
    from nltk import Tree

LABEL, START, STOP = 0, 1, 2  # The columns of a tree node.


@dataclass(frozen=True, eq=False, repr=False)
class Side:
    """One language's sentences."""

    vocabulary: Vocabulary
    sentences: Ragged
    labels: list[str]
    nodes: Ragged  # Per sentence, its constituents in preorder; none without a tree.
    separator: str | None = None  # Between the arguments of logical forms; None for sentences.

    @classmethod
    def of(cls, parses: Sequence[Parse]) -> "Side":
        sentences = [parse.words for parse in parses]
        vocabulary = Vocabulary.of(chain.from_iterable(sentences))
        fields = list(chain.from_iterable(chain.from_iterable(parse.nodes for parse in parses)))
        labels = {label: index for index, label in enumerate(dict.fromkeys(fields[LABEL::3]))}
        fields[LABEL::3] = map(labels.__getitem__, fields[LABEL::3])
        offsets = offsets_of([len(parse.nodes) for parse in parses])
        nodes = Ragged(np.array(fields, np.int32).reshape(-1, 3), offsets)
        ids = vocabulary.encode_all(sentences)
        return cls(vocabulary, ids, list(map(str, labels)), nodes, separator_of(parses))

    @property
    def has_trees(self) -> bool:
        return bool(self.labels)

    def __len__(self) -> int:
        return self.sentences.size

    def words(self, index: int) -> list[str]:
        return self.vocabulary.decode(self.sentences.row(index))

    def parse(self, index: int) -> Parse:
        rows = self.nodes.row(index).tolist()
        return Parse(self.words(index), [(self.labels[label], i, j) for label, i, j in rows])

    def select(self, indices: ArrayLike) -> "Side":
        """Some sentences, under the same word and label ids."""
        chosen = np.asarray(indices)
        rows = np.arange(len(self))[chosen] if chosen.size else np.zeros(0, np.int64)
        return replace(self, sentences=self.sentences.take(rows), nodes=self.nodes.take(rows))


class SentencePair(NamedTuple):
    source: list[str]
    target: list[str]
    source_tree: "Tree | None"
    target_tree: "Tree | None"


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """A sequence of sentence pairs. A slice of it is a corpus too."""

    source: Side
    target: Side

    def __len__(self) -> int:
        return len(self.source)

    @overload
    def __getitem__(self, index: int) -> SentencePair: ...
    @overload
    def __getitem__(self, index: slice) -> "Corpus": ...
    def __getitem__(self, index: int | slice) -> "SentencePair | Corpus":
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return self.select(chosen)
        source, target = self.source.parse(chosen), self.target.parse(chosen)
        return SentencePair(source.words, target.words, source.to_tree(), target.to_tree())

    def __iter__(self) -> Iterator[SentencePair]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} pairs>"

    def select(self, indices: ArrayLike) -> "Corpus":
        return Corpus(self.source.select(indices), self.target.select(indices))

    def split(self, dev: float = 0.05, test: float = 0.05, seed: int = 0) -> tuple["Corpus", ...]:
        """Random train, dev and test parts. A size is a number of pairs, or below 1 a share."""
        return tuple(map(self.select, self.split_indices(dev, test, seed)))

    def split_indices(self, dev: float, test: float, seed: int) -> list[Array]:
        sizes = [round(size * len(self) if size < 1 else size) for size in (dev, test)]
        if min(sizes) < 0 or sum(sizes) >= len(self):
            raise InputError(
                f"cannot take {sizes[0]} dev and {sizes[1]} test pairs from {len(self)}"
            )
        *held_out, rest = np.split(
            np.random.default_rng(seed).permutation(len(self)), np.cumsum(sizes)
        )
        return [np.sort(part) for part in (rest, *held_out)]

    def reversed(self) -> "Corpus":
        """The same pairs, with source and target swapped."""
        return Corpus(self.target, self.source)
