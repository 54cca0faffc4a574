"""The language model that users hold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synmt.corpus.readers import Sentences, read_side
from synmt.corpus.trees import parse_of
from synmt.corpus.vocabulary import RESERVED, UNKNOWN, Vocabulary
from synmt.lm import kneser_ney
from synmt.lm.arpa import format_arpa, parse_arpa
from synmt.lm.automaton import Automaton, build_automaton, levels_of, score_words
from synmt.lm.ngrams import check_order
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, read_lines, write_lines
from synmt.runtime.grouping import run_starts

DEFAULT_ORDER = 5


class Perplexity(NamedTuple):
    all_words: float
    known_words: float
    unknown: int  # How many words the model lacks.


@dataclass(frozen=True, eq=False, repr=False)
class LanguageModel:
    """An immutable back-off n-gram model. Scores are log10 probabilities."""

    vocabulary: Vocabulary
    automaton: Automaton

    @classmethod
    def train(cls, *texts: Sentences, order: int = DEFAULT_ORDER) -> "LanguageModel":
        """Estimate a Kneser-Ney model from paths, NLTK readers or lists, less blank lines."""
        check_order(order)
        sides = [read_side(text) for text in texts]
        vocabulary = Vocabulary.of(
            word
            for side in sides
            for word in side.vocabulary.decode(np.flatnonzero(np.bincount(side.sentences.values)))
        )
        if len(vocabulary) == len(RESERVED):
            raise InputError("there are no words to train a language model on")
        sentences = Ragged.concatenate(
            side.sentences.with_values(
                side.vocabulary.mapping_to(vocabulary)[side.sentences.values]
            )
            for side in sides
        )
        sentences = Ragged(sentences.values, sentences.offsets[run_starts(sentences.offsets)])
        return cls(
            vocabulary, build_automaton(kneser_ney.estimate(sentences, len(vocabulary), order))
        )

    @classmethod
    def read_arpa(cls, path: PathLike) -> "LanguageModel":
        vocabulary, levels = parse_arpa(read_lines(path), path)
        return cls(vocabulary, build_automaton(levels))

    def write_arpa(self, path: PathLike) -> None:
        write_lines(path, format_arpa(self.vocabulary, levels_of(self.automaton)))

    @property
    def order(self) -> int:
        return int(self.automaton.ngrams["length"][-1])

    def __len__(self) -> int:
        """The number of n-grams."""
        return len(self.automaton.ngrams) - 1

    def __repr__(self) -> str:
        return f"<LanguageModel of order {self.order} with {len(self):,} n-grams>"

    def word_scores(self, sentences: Ragged) -> Ragged:
        """For sentences of word ids, the score of each word and then of the sentence's end."""
        offsets = sentences.offsets + np.arange(sentences.size + 1)
        scores: Array = np.empty(offsets[-1])
        score_words(self.automaton, sentences, scores)
        return Ragged(scores, offsets)

    def score(self, sentence: str | list[str]) -> float:
        """The log10 probability of a whole sentence, from its beginning to its end."""
        words = self.vocabulary.encode_all([parse_of(sentence).words])
        return float(self.word_scores(words).values.sum())

    def perplexity(self, text: Sentences) -> Perplexity:
        side = read_side(text)
        if not len(side):
            raise InputError("there are no sentences to measure perplexity on")
        words = side.vocabulary.mapping_to(self.vocabulary)[side.sentences.values]
        scores = self.word_scores(side.sentences.with_values(words)).values
        known = np.insert(words != UNKNOWN, side.sentences.offsets[1:], True)
        overall, on_known = 10 ** -scores.mean(), 10 ** -scores[known].mean()
        return Perplexity(float(overall), float(on_known), int((~known).sum()))
