"""An n-gram model of target words together with the source words that they translate.

Only the commonest words stand for themselves. Another source word is its tag, and each also has
the label above its tag. So the model learns where the target puts each part of the source's tree.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from synmt.corpus.parallel import LABEL, START, STOP, Side
from synmt.corpus.vocabulary import RESERVED, UNKNOWN
from synmt.lm import kneser_ney
from synmt.lm.automaton import Automaton, build_automaton, score_words
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import lean
from synmt.runtime.rows import row_of

COMMON_WORDS, ORDER = 100, 5
_LABEL_BITS, _WORD_BITS = 21, 8


@dataclass(frozen=True, eq=False, repr=False)
class BilingualModel:
    """Its words are numbered by frequency, as the networks' are."""

    labels: list[str]  # Empty if it reads no trees.
    keys: Array  # Sorted; each stands for one of the n-gram model's words.
    automaton: Automaton
    typical: float = 0.0  # Taken from each word's score, so that it favours no length.

    @classmethod
    def train(cls, source: Side, target: Ragged, links: Ragged, held_out: int) -> "BilingualModel":
        """The first `held_out` pairs only measure a typical score."""
        classes = source.sentences.with_values(source_classes(source.sentences, source.nodes))
        tokens = _tokens(classes, target, links)
        text = tokens.run(range(held_out, tokens.size))
        keys, ids = np.unique(text.values, return_inverse=True)
        text = text.with_values((ids + len(RESERVED)).astype(np.int32))
        levels = kneser_ney.estimate(text, len(keys) + len(RESERVED), ORDER)
        model = cls(source.labels, keys, build_automaton(levels))
        return replace(model, typical=float(model._scores(tokens.head(held_out)).values.mean()))

    def score(
        self, source: Array, tree: Array, labels: list[str], outputs: Ragged, links: Ragged
    ) -> Array:
        """The log probability of each translation of a sentence, whose tree has these `labels`."""
        nodes = tree.copy()
        nodes[:, LABEL] = [self._ids.get(labels[n], len(self._ids)) for n in nodes[:, LABEL]]
        whole = (Ragged(rows, np.array([0, len(rows)])) for rows in (source, nodes))
        classes = Ragged(source_classes(*whole), np.zeros(outputs.size + 1, np.int64))
        scores = self._scores(_tokens(classes, outputs, links))
        return np.add.reduceat(scores.values, scores.offsets[:-1])

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels)}

    def _scores(self, tokens: Ragged) -> Ragged:
        places = np.minimum(np.searchsorted(self.keys, tokens.values), len(self.keys) - 1)
        ids = np.where(self.keys[places] == tokens.values, places + len(RESERVED), UNKNOWN)
        offsets = tokens.offsets + np.arange(tokens.size + 1)
        scores = np.empty(offsets[-1])
        score_words(self.automaton, tokens.with_values(ids.astype(np.int32)), scores)
        return Ragged(scores * np.log(10) - self.typical, offsets)


def source_classes(sentences: Ragged, trees: Ragged) -> Array:
    """A positive number for each word: itself or its tag, and the label above."""
    labels = np.zeros((len(sentences.values), 2), np.int64)
    _lowest_labels(sentences.offsets, trees, labels)
    words = _common(sentences.values)
    tags = labels[:, 0] * (words == UNKNOWN)
    return (labels[:, 1] << _LABEL_BITS | tags) << _WORD_BITS | words


def _common(words: Array) -> Array:
    return np.where(words < COMMON_WORDS + len(RESERVED), words, UNKNOWN).astype(np.int64)


def _tokens(classes: Ragged, target: Ragged, links: Ragged) -> Ragged:
    tokens = _common(target.values)
    _add_first_links(classes, target.offsets, links, np.full(len(tokens), 1 << 30), tokens)
    return target.with_values(tokens)


@lean
def _lowest_labels(offsets: Array, trees: Ragged, labels: Array) -> None:
    """For each word, its two lowest labels plus one."""
    for sentence in range(len(offsets) - 1):
        for node in row_of(trees, sentence):
            for word in range(offsets[sentence] + node[START], offsets[sentence] + node[STOP]):
                labels[word, 0], labels[word, 1] = node[LABEL] + 1, labels[word, 0]


@lean
def _add_first_links(
    classes: Ragged, offsets: Array, links: Ragged, firsts: Array, tokens: Array
) -> None:
    for sentence in range(len(offsets) - 1):
        for link in row_of(links, sentence):
            word = offsets[sentence] + link[1]
            if link[0] < firsts[word]:
                firsts[word], own = link[0], tokens[word] & ((1 << _WORD_BITS) - 1)
                source = classes.values[classes.offsets[sentence] + link[0]]
                tokens[word] = source << _WORD_BITS | own
