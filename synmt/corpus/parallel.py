"""A parallel corpus: two sides of word ids, each perhaps with trees."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, count, islice, pairwise
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from synmt.corpus.terms import Term, commonest_separator
from synmt.corpus.trees import Parse
from synmt.corpus.vocabulary import RESERVED, Vocabulary
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.errors import InputError

if TYPE_CHECKING:
    from nltk import Tree

LABEL, START, STOP = 0, 1, 2  # The columns of a tree node.
_BATCH = 32  # Sentences. So few are freed before the garbage collector has to look at them.


@dataclass(frozen=True, eq=False, repr=False)
class Side:
    """One language's sentences."""

    vocabulary: Vocabulary
    sentences: Ragged
    labels: list[str]
    nodes: Ragged  # Per sentence, its constituents in preorder; none without a tree.
    separator: str | None = None  # Between the arguments of logical forms; None for sentences.

    @classmethod
    def of(cls, parses: Iterable[Parse]) -> "Side":
        """Pack sentences as they come, numbering words and labels in order of first appearance."""
        word_ids = defaultdict[str, int](count(len(RESERVED)).__next__)
        label_ids = defaultdict[str, int](count().__next__)
        words, lengths, fields, sizes = (array("I") for _ in range(4))  # These grow in place.
        separators, unread = Counter[str](), iter(parses)
        while batch := list(islice(unread, _BATCH)):
            sentences, trees = zip(*batch, strict=True)
            words.fromlist(list(map(word_ids.__getitem__, chain.from_iterable(sentences))))
            lengths.extend(map(len, sentences))
            flat = list(chain.from_iterable(chain.from_iterable(trees)))
            flat[LABEL::3] = map(label_ids.__getitem__, flat[LABEL::3])
            fields.fromlist(flat)
            sizes.extend(map(len, trees))
            separators.update(parse.separator for parse in batch if isinstance(parse, Term))
        return cls(
            Vocabulary.of(word_ids),
            Ragged(np.frombuffer(words, np.int32), offsets_of(lengths)),
            list(map(str, label_ids)),
            Ragged(np.frombuffer(fields, np.int32).reshape(-1, 3), offsets_of(sizes)),
            commonest_separator(separators),
        )

    @property
    def has_trees(self) -> bool:
        return bool(self.labels)

    def __len__(self) -> int:
        return self.sentences.size

    def words(self, index: int) -> list[str]:
        return self.vocabulary.decode(self.sentences.row(index))

    def all_words(self) -> Iterator[list[str]]:
        """Each sentence's words."""
        values, offsets = self.sentences
        for first in range(0, len(self), _BATCH):
            bounds = offsets[first : first + _BATCH + 1]
            words = self.vocabulary.decode(values[bounds[0] : bounds[-1]])
            yield from (words[i:j] for i, j in pairwise((bounds - bounds[0]).tolist()))

    def parse(self, index: int) -> Parse:
        rows = self.nodes.row(index).tolist()
        return Parse(self.words(index), [(self.labels[label], i, j) for label, i, j in rows])

    def select(self, indices: ArrayLike) -> "Side":
        """Some sentences, under the same word and label ids."""
        chosen = np.asarray(indices)
        rows = np.arange(len(self))[chosen] if chosen.size else np.zeros(0, np.int64)
        return replace(self, sentences=self.sentences.take(rows), nodes=self.nodes.take(rows))

    def without_blanks(self, blanks: Iterable[int]) -> "Side":
        """The side less these sentences, which have no words. The rest are not copied."""
        rows = list(blanks)
        sentences, nodes = (
            Ragged(values, np.delete(offsets, rows))
            for values, offsets in (self.sentences, self.nodes)
        )
        return replace(self, sentences=sentences, nodes=nodes)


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
