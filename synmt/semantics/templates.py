"""Rules without labels, as pairs of strings with one character a symbol.

Induction matches and substitutes millions of short sequences, which `str` does in C.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from synmt.corpus.terms import CLOSE, COMMA, OPEN

GAPS = "\1\2"  # In source order.
NEW_GAP = "\3"
_FIRST_WORD = 4


class Template(NamedTuple):
    source: str
    target: str

    @property
    def arity(self) -> int:
        return sum(gap in self.source for gap in GAPS)

    def filled(self, fillers: Sequence[str]) -> str:
        """The target, with these in its gaps."""
        return self.target.translate(dict(enumerate(fillers, 1)))

    def fillers(self, text: str) -> Iterator[tuple[str, ...]]:
        """The ways in which the source's gaps can take up the rest of `text`."""
        before, gap, after = self.source.partition(GAPS[0])
        if not gap:
            yield from [()] * (text == before)
        elif len(text) >= len(self.source) and text.startswith(before):
            between, gap, after = after.rpartition(GAPS[1])
            if text.endswith(after):
                rest = text[len(before) : len(text) - len(after)]
                if not gap:
                    yield (rest,)
                    return
                for start in occurrences(between, rest[:-1], 1):
                    yield rest[:start], rest[start + len(between) :]


def occurrences(part: str, text: str, start: int = 0) -> Iterator[int]:
    while (start := text.find(part, start)) >= 0:
        yield start
        start += 1


def words_of(side: str) -> str:
    return "".join(symbol for symbol in side if symbol > NEW_GAP)


def template_of(source: str, target: str) -> Template | None:
    """Renumber the gaps. None unless both sides have the same few, and the source has more."""
    gaps = [symbol for symbol in source if symbol <= NEW_GAP]
    if len(gaps) > len(GAPS) or gaps == [source] or not (source and target):
        return None
    if set(gaps) != {symbol for symbol in target if symbol <= NEW_GAP}:
        return None
    numbers = dict(zip(map(ord, gaps), GAPS, strict=False))
    return Template(source.translate(numbers), target.translate(numbers))


class Alphabet:
    """Gives each word of either language a character."""

    def __init__(self) -> None:
        self._symbols: dict[str, str] = {}
        self._words: dict[str, str] = {}

    def encode(self, words: Iterable[str]) -> str:
        return "".join(map(self._symbol, words))

    def _symbol(self, word: str) -> str:
        symbol = self._symbols.setdefault(word, chr(_FIRST_WORD + len(self._symbols)))
        self._words[symbol] = word
        return symbol

    def decode(self, text: str) -> list[str]:
        """A gap stays as it is."""
        return [self._words.get(symbol, symbol) for symbol in text]

    def symbols(self, term: str) -> list[str]:
        """A term's functions and constants."""
        return [symbol for symbol in words_of(term) if self._words[symbol] not in (CLOSE, COMMA)]

    def is_term(self, text: str) -> bool:
        """Whether a stretch of a well-formed term is a whole subterm."""
        depth = 0
        for length, word in enumerate(self.decode(text), 1):
            depth += word.endswith(OPEN) - (word == CLOSE)
            if depth <= 0:
                return depth == 0 and word != COMMA and length == len(text)
        return False
