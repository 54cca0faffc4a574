"""Words as integers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import numpy as np

from synmt.runtime.arrays import Array, Ragged, offsets_of

# Every vocabulary starts with these. No word maps to them: a user's `<s>` is a plain word.
BEGIN, END, UNKNOWN = 0, 1, 2
RESERVED = ("<s>", "</s>", "<unk>")


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """An immutable numbering of words, held as one array so that it can be mapped."""

    spelling: Array  # UTF-8, with a newline between words.

    @classmethod
    def of(cls, words: Iterable[str]) -> "Vocabulary":
        """Number the distinct words in order of first appearance."""
        text = "\n".join(chain(RESERVED, dict.fromkeys(words)))
        return cls(np.frombuffer(text.encode(), np.uint8))

    @cached_property
    def words(self) -> list[str]:
        """The spelling of each id."""
        return self.spelling.tobytes().decode().split("\n")

    @cached_property
    def ids(self) -> dict[str, int]:
        first = len(RESERVED)
        return dict(zip(self.words[first:], range(first, len(self)), strict=True))

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self.ids

    def encode(self, words: Iterable[str]) -> Array:
        """Each word's id, or `UNKNOWN`."""
        return np.fromiter(map(self.ids.get, words, repeat(UNKNOWN)), np.int32)

    def encode_all(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        lengths = [len(sentence) for sentence in sentences]
        return Ragged(self.encode(chain.from_iterable(sentences)), offsets_of(lengths))

    def decode(self, ids: Array) -> list[str]:
        words = self.words
        return [words[index] for index in ids.tolist()]

    def mapping_to(self, other: "Vocabulary") -> Array:
        """For each id here, the same word's id in `other`, or `UNKNOWN`."""
        mapping = other.encode(self.words)
        mapping[: len(RESERVED)] = BEGIN, END, UNKNOWN
        return mapping

    def extended(self, words: Iterable[str]) -> "Vocabulary":
        """A vocabulary with more words, in which these keep their ids."""
        return Vocabulary.of(chain(self.ids, words))
