"""The training sentences that rules came from."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import xxhash

from synmt.corpus.parallel import Corpus
from synmt.grammar.rule import Rule, Symbol


class Example(NamedTuple):
    """A training pair, and the positions at which a rule's words first fit each side."""

    number: int  # From 0.
    source: list[str]
    target: list[str]
    source_marks: list[int]
    target_marks: list[int]


def examples_of(rule: Rule, corpus: Corpus) -> list[Example]:
    examples = []
    for number in rule.witnesses:
        if number < len(corpus):
            source, target = corpus.source.words(number), corpus.target.words(number)
            marks = _match(rule.source, source), _match(rule.target, target)
            examples.append(Example(number, source, target, *marks))
    return examples


def _match(symbols: Sequence[Symbol], words: list[str]) -> list[int]:
    marks: list[int] = []
    place = 0
    for are_words, group in groupby(symbols, lambda symbol: isinstance(symbol, str)):
        run = list(group)
        if are_words:
            while words[place : place + len(run)] != run:
                if (place := place + 1) >= len(words):
                    return []
            marks += range(place, place + len(run))
        place += len(run)
    return marks


def fingerprint(corpus: Corpus) -> str:
    """A hash of the words of every pair. Trees and word ids make no difference."""
    digest = xxhash.xxh3_64()
    for side in (corpus.source, corpus.target):
        hashes = [xxhash.xxh32_intdigest(word.encode()) for word in side.vocabulary.words]
        digest.update(np.array(hashes, "<u4")[side.sentences.values].data)
        digest.update(side.sentences.offsets.astype("<i8").data)
    return digest.hexdigest()
