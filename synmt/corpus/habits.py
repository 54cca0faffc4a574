"""Learns a side's `Preparation` from the habits of its text.

>>> from synmt.corpus.readers import read_side
>>> side, english = learn_preparation(read_side(["The dog saw Ada.", "Ada saw the dog."]))
>>> english.tokenizer, side.words(0)
('words', ['the', 'dog', 'saw', 'Ada', '.'])
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from synmt.corpus.parallel import Side
from synmt.corpus.preparation import (
    CHARACTERS,
    NONE,
    WORDS,
    Preparation,
    Tokenizer,
    sentence_starts,
)
from synmt.corpus.spacing import learn_spacing
from synmt.corpus.tokenizers import SPACELESS_CHARACTER, STOPS, Knows, split_text
from synmt.corpus.trees import Parse, category
from synmt.runtime.errors import InputError

_SAMPLE = 2000  # Sentences, evenly spread.
_STRAY_CAPITALS = 0.01  # The share of lines with a capital that lower-cased text may have.
_RAW_MARKS = 0.1  # A line. Fewer marks on words may all be abbreviations.


def learn_preparation(
    side: Side, tokenizer: Tokenizer | None = None, is_fixed: bool = False
) -> tuple[Side, Preparation | None]:
    """The side as tokens, and how it became so. Trees fix a side's tokens, as does `is_fixed`."""
    if is_fixed or side.has_trees:
        if tokenizer not in (None, NONE):
            raise InputError("trees and given links fix the tokens, so no tokenizer can be used")
        tokenizer = NONE
    if side.separator is not None:
        return side, None
    sample = _sample(side)
    spaceless = tokenizer == CHARACTERS or _is_spaceless(sample)
    with_capitals = sum(any(word != word.lower() for word in words) for words in sample)
    tokenizer = tokenizer or (CHARACTERS if spaceless else WORDS if looks_raw(sample) else NONE)
    preparation = Preparation(
        lowercase=with_capitals <= _STRAY_CAPITALS * len(sample),
        dotted_i=20 * sum("ı" in "".join(words) for words in sample) > len(sample),
        spaceless=spaceless,
        function_tags=any(label != category(label, False) for label in side.labels),
    ).with_tokenizer(tokenizer)
    return _tokenized(side, preparation) if preparation.is_raw else (side, preparation)


def prepared_side(side: Side, preparation: Preparation | None, knows: Knows) -> Side:
    """More text of a language, as tokens."""
    if preparation is None or not (preparation.is_raw or looks_raw(_sample(side))):
        return side
    return Side.of(preparation.prepare(side.parse(line), knows) for line in range(len(side)))


def retokenized(side: Side, preparation: Preparation | None) -> Side:
    """A training side's text, as the tokens that it gave in training."""
    return _tokenized(side, preparation)[0] if preparation and preparation.is_raw else side


def _sample(side: Side) -> list[list[str]]:
    filled = np.flatnonzero(side.sentences.lengths)
    return [side.words(line) for line in filled[:: len(filled) // _SAMPLE + 1].tolist()]


def _is_spaceless(sample: list[list[str]]) -> bool:
    """Whether the script needs no spaces, and nobody has put them between its words."""
    words = [word for sentence in sample for word in sentence]
    text = "".join(words)
    are_long = len(text) > (3 if len(words) < 1.5 * len(sample) else 8) * len(words)
    return are_long and 2 * len(SPACELESS_CHARACTER.findall(text)) > len(text)


def looks_raw(sample: list[list[str]]) -> bool:
    """Whether punctuation touches words more often than it stands alone."""
    apart = sum(word in STOPS for words in sample for word in words)
    in_all = sum(token in STOPS for words in sample for token in split_text(" ".join(words)))
    return in_all - apart > max(apart, _RAW_MARKS * len(sample))


def _tokenized(side: Side, preparation: Preparation) -> tuple[Side, Preparation]:
    split = Side.of(
        Parse(preparation.split(" ".join(words)) if words else []) for words in side.all_words()
    )
    spacing = learn_spacing(zip(map(" ".join, side.all_words()), split.all_words(), strict=True))
    firsts = Counter(words[at] for words in split.all_words() for at in sentence_starts(words))
    counts = np.bincount(split.sentences.values, minlength=len(split.vocabulary)).tolist()
    elsewhere = Counter({word: counts[at] for word, at in split.vocabulary.ids.items()}) - firsts
    capitals = sum(n * (word[0].isupper() - word[0].islower()) for word, n in firsts.items())

    def is_name(word: str) -> bool:
        lower = preparation.lower(word)
        return word != lower and elsewhere[word] >= elsewhere[lower] + firsts[lower]

    cased = {word: word if is_name(word) else preparation.lower(word) for word in firsts}

    def truecased(words: list[str]) -> Parse:
        for start in list(sentence_starts(words)):
            words[start] = cased[words[start]]
        return Parse(words)

    tokens = Side.of(map(truecased, split.all_words()))
    known = tokens.vocabulary.ids
    names = [word for word in known if is_name(word) and preparation.lower(word) in known]
    return tokens, replace(preparation, capitalizes=capitals > 0, names=names, spacing=spacing)
