"""How one language's text becomes a model's tokens, and its tokens text again.

>>> english = Preparation(WORDS, capitalizes=True)
>>> english.prepare("The dog saw Ada.", {"the", "dog", "saw", "."}.__contains__).words
['the', 'dog', 'saw', 'Ada', '.']
>>> english.spell(["the", "dog", "barks", "!"])
'The dog barks!'
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from synmt.corpus.spacing import join_spaced, join_spaceless
from synmt.corpus.tokenizers import (
    MARKS,
    SENTENCE_ENDS,
    SPACELESS_CHARACTER,
    STOPS,
    Knows,
    split_characters,
    split_like,
    split_text,
    split_unspaced,
)
from synmt.corpus.trees import Parse, parse_of
from synmt.runtime.errors import InputError
from synmt.runtime.packing import NOT_STORED

NONE, WORDS, CHARACTERS, OWN = "none", "words", "characters", "own"
Tokenizer = str | Callable[[str], Iterable[str]]  # One of the first three names, or a function.

_STRAIGHT = str.maketrans("’“”„«»", '\'"""""')
_MOSES_ESCAPES = str.maketrans(
    {"&": "&amp;", "'": "&apos;", '"': "&quot;", "[": "&#91;", "]": "&#93;"}
)
_ABBREVIATION = re.compile(r"(\d+|\w|[b-df-hj-np-tv-xz]+)\.")  # Such as 10., i. or st.
_DOTTED_LOWER = str.maketrans("İI", "iı")


@dataclass(frozen=True)
class Preparation:
    """The default suits tokenised, cased text. Methods ask `knows` which tokens a model has."""

    tokenizer: str = NONE
    lowercase: bool = False  # Whether the training text had no capitals.
    capitalizes: bool = False  # Whether its sentences began with one.
    dotted_i: bool = False  # Whether the capital of i is İ, as in Turkish.
    spaceless: bool = False
    function_tags: bool = False  # Whether the training trees kept theirs.
    # Words that keep their capital at a sentence's start, though their lower case is known.
    names: list[str] = field(default_factory=list)
    spacing: dict[str, str] = field(default_factory=dict)
    function: Any = field(default=None, metadata=NOT_STORED)  # The user's own tokeniser.

    @property
    def is_raw(self) -> bool:
        """Whether the text is tokenised here, and not by the user beforehand."""
        return self.tokenizer != NONE

    def with_tokenizer(self, tokenizer: Tokenizer) -> "Preparation":
        if callable(tokenizer):
            return replace(self, tokenizer=OWN, function=tokenizer)
        if tokenizer not in (NONE, WORDS, CHARACTERS):
            raise InputError(
                f"unknown tokenizer {tokenizer!r}; choose {WORDS}, {CHARACTERS}, {NONE} or a "
                "function"
            )
        return replace(self, tokenizer=tokenizer, function=None)

    def prepare(self, sentence: Any, knows: Knows, is_phrase: bool = False) -> Parse:
        """Prepare a string or a plain `Parse`. Trees and lists of tokens keep their tokens.

        A phrase of known tokens stays as it is, since it need not begin a sentence.
        """
        parse = parse_of(sentence)
        words = parse.words
        if is_phrase and all(map(knows, words)):
            return parse
        if isinstance(sentence, str | Parse) and not parse.nodes and words:
            words = self.split(" ".join(words)) if self.is_raw else self._resplit(words, knows)
        if self.is_raw and not self.lowercase:
            words = self._truecased(words, knows)
        elif self.lowercase:
            words = [w if w == w.lower() else self._known(w, knows) or w for w in words]
        return parse if words == parse.words else Parse(words, parse.nodes)

    def split(self, text: str) -> list[str]:
        if self.tokenizer != OWN:
            return split_characters(text) if self.tokenizer == CHARACTERS else split_text(text)
        if self.function is None:
            raise InputError(
                "the model was trained with your own tokeniser, which is not saved; pass it "
                "again, by --source-tokenizer and --target-tokenizer or with_tokenizers"
            )
        return parse_of(self.function(text)).words

    def spell(self, tokens: Sequence[str]) -> str:
        """Tokens as text of the kind that the model was trained on."""
        if not self.is_raw:
            return " ".join(tokens)
        words = list(tokens)
        for start in sentence_starts(words) if self.capitalizes else ():
            words[start] = self._capitalized(words[start])
        return join_spaceless(words) if self.spaceless else join_spaced(words, self.spacing)

    def lower(self, word: str) -> str:
        return (word.translate(_DOTTED_LOWER) if self.dotted_i else word).lower()

    def _capitalized(self, word: str) -> str:
        if word != word.lower():
            return word
        return ("İ" if self.dotted_i and word[0] == "i" else word[0].title()) + word[1:]

    def _truecased(self, words: list[str], knows: Knows) -> list[str]:
        """Drop the capitals that only position or shouting explains, and add forgotten ones."""
        text, cased = "".join(words), list(words)
        if text.islower() or (text.isupper() and len(words) > 1):  # Its case says nothing.
            cased = [self._recased(word, knows) for word in words]
        for start in sentence_starts(words):
            if knows(lower := self.lower(words[start])) and words[start] not in self.names:
                cased[start] = lower
        return cased

    def _recased(self, word: str, knows: Knows) -> str:
        lower = self.lower(word)
        return next(filter(knows, (word, lower, self._capitalized(lower))), word)

    def _resplit(self, words: list[str], knows: Knows) -> list[str]:
        """Split ordinary text as the training text was. Text that already is comes back."""
        if len(words) == 1 and SPACELESS_CHARACTER.search(words[0]) and not knows(words[0]):
            pieces = split_unspaced(words[0], knows)
            return pieces if 2 * sum(map(knows, pieces)) > len(pieces) else words
        has_new_capitals = self.lowercase and any(w != w.lower() and not knows(w) for w in words)
        if has_new_capitals:
            words = " ".join(words).split()  # At no-break spaces too.
            if words[-1][-1] == "." and knows(self.lower(words[-1][:-1])):
                words = [*words[:-1], words[-1][:-1], "."]  # Even if a stray `i.` is known.
        elif not STOPS.isdisjoint(words) or _ABBREVIATION.fullmatch(words[-1]):
            return words
        pieces = [
            piece
            for word in words
            for piece in split_like(word, lambda part: bool(self._known(part, knows)))
        ]
        return [self._known(piece, knows) or piece for piece in pieces]

    def _known(self, word: str, knows: Knows) -> str | None:
        """The spelling under which the model has a word, if any."""
        if knows(word):
            return word
        word = self.lower(word) if self.lowercase else word
        straight = word.translate(_STRAIGHT)
        forms = word, straight, straight.translate(_MOSES_ESCAPES), straight.replace('"', "''")
        return next(filter(knows, forms), None)


def sentence_starts(tokens: Iterable[str]) -> Iterator[int]:
    """Where each sentence of a line has its first word. `"Go!" he said` is one sentence."""
    is_due, previous = True, ""
    for position, token in enumerate(tokens):
        if token not in MARKS:
            if is_due:
                yield position
            is_due = False
        elif token in SENTENCE_ENDS:
            is_due = True
        elif token in STOPS or (previous in ("!", "?") and token not in "¿¡"):
            is_due = False
        previous = token
