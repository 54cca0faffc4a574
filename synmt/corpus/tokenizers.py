"""Splits ordinary text into tokens. Only punctuation at a word's edges is taken off it.

>>> split_text('"Mr. Li like(d) ng\\'ombe, ta:kwa and [X,1]."')
['"', 'Mr.', 'Li', 'like(d)', "ng'ombe", ',', 'ta:kwa', 'and', '[X,1]', '.', '"']
>>> split_characters("私はNLTKが好き。")
['私', 'は', 'NLTK', 'が', '好', 'き', '。']
"""

import functools
import re
from collections.abc import Callable, Iterator

Knows = Callable[[str], bool]

SENTENCE_ENDS = frozenset(".!?。！？।॥؟۔։።")
STOPS = SENTENCE_ENDS | {*",;:…，、；：،؛፣", "..."}
QUOTES = frozenset('"“”„«»‹›')
OPENERS = frozenset("([{¿¡")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_OPENER_OF = {closer: opener for opener, closer in _BRACKETS.items()}
CLOSERS = frozenset(_OPENER_OF)
APOSTROPHES = frozenset("'’")  # Letters in many languages, so marks only after other marks.
DASH = "—"
MARKS = STOPS | QUOTES | OPENERS | CLOSERS | APOSTROPHES | {DASH}

# Thai, Lao, Tibetan, Burmese, Khmer, kana, Han, and full-width forms.
SPACELESS = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\uff00-\uff9f\U00020000-\U0003ffff"
)
SPACELESS_CHARACTER = re.compile(f"[{SPACELESS}]")
_LETTER = rf"[^\W{SPACELESS}]"
_CHARACTER = rf"{_LETTER}+(?:[-.,:'’]{_LETTER}+)*|(?=\S)\X"
_OWNS_ITS_MARK = re.compile(r"\W*(?:[^\W\d]{1,2}\.){2,}|.*&#?\w+;")  # U.S., Ph.D. or &quot;
_TITLE = re.compile(r"\W*(?:[^\W\dI]|[A-Z][b-df-hj-np-tv-xz]{1,2})\.")  # As in J. or Mrs.
_CUT_SHORT = re.compile(r"\W*\w+\.")  # If a lower-case word follows.
_CLITIC = re.compile(r"(?=n['’]t$)|(?=['’])|(?<=['’])", re.IGNORECASE)
_LONGEST_WORD, _LONGEST_UNSPACED = 200, 20  # Characters.


def split_characters(text: str) -> list[str]:
    """A token for each character of a script without spaces. Other words stay whole."""
    import regex

    return regex.findall(_CHARACTER, text)


def split_text(text: str) -> list[str]:
    chunks = text.replace(DASH, f" {DASH} ").split()
    is_cased = text != text.lower()
    tokens = []
    for chunk, following in zip(chunks, [*chunks[1:], ""], strict=False):
        if chunk.isalpha():
            tokens.append(chunk)
        else:
            goes_on = is_cased and following[:1].islower()
            abbreviation = _CUT_SHORT if goes_on else _TITLE if following else _OWNS_ITS_MARK
            tokens += _split_chunk(chunk, abbreviation.fullmatch)
    return tokens


@functools.lru_cache(maxsize=1 << 15)
def _split_chunk(chunk: str, is_abbreviation: Callable[[str], object]) -> tuple[str, ...]:
    return tuple(_peeled(chunk, is_abbreviation, bool))


def split_like(chunk: str, knows: Knows) -> list[str]:
    """Split a chunk as another tokeniser would have, judging by the tokens that it made."""
    if knows(chunk):
        return [chunk]
    pieces = _peeled(chunk, knows, lambda mark: mark in STOPS or knows(mark))
    if not any(knows(p) or p in SENTENCE_ENDS or any(map(str.isalnum, p)) for p in pieces):
        return [chunk]  # Nothing is gained by splitting "];
    return [part for piece in pieces for part in _cut_at_apostrophe(piece, knows)]


def split_unspaced(text: str, knows: Knows) -> list[str]:
    """Cut text without spaces into the longest known words, from the left."""
    characters, words, start = split_characters(text), [], 0
    while start < len(characters):
        stops = range(min(start + _LONGEST_UNSPACED, len(characters)), start, -1)
        stop = next((at for at in stops if knows("".join(characters[start:at]))), start + 1)
        words.append("".join(characters[start:stop]))
        start = stop
    return words


def _cut_at_apostrophe(word: str, knows: Knows) -> list[str]:
    """`can 't`, `ca n't` or `l' eau`: whichever gives a known clitic, and best a known host."""
    if APOSTROPHES.isdisjoint(word) or len(word) > _LONGEST_WORD or knows(word):
        return [word]
    cuts = [[word[: at.start()], word[at.start() :]] for at in _CLITIC.finditer(word)]
    fitting = [
        cut
        for cut in cuts
        if all(cut) and any(knows(part) and not APOSTROPHES.isdisjoint(part) for part in cut)
    ]
    return max(fitting, key=lambda cut: sum(map(knows, cut)), default=[word])


def _peeled(chunk: str, keeps_end: Callable[[str], object], comes_off: Knows) -> list[str]:
    if len(chunk) > _LONGEST_WORD or (chunk[0] not in MARKS and chunk[-1] not in MARKS):
        return [chunk]
    before: list[str] = []
    after: list[str] = []
    while chunk not in MARKS:
        if not keeps_end(chunk) and (mark := next(filter(comes_off, _last_mark(chunk)), "")):
            after.insert(0, mark)
            chunk = chunk.removesuffix(mark)
        elif mark := next(filter(comes_off, _first_mark(chunk)), ""):
            before.append(mark)
            chunk = chunk[1:]
        else:
            break
    return [*before, chunk, *after]


def _last_mark(chunk: str) -> Iterator[str]:
    mark = "..." if chunk.endswith("...") else chunk[-1]
    if mark in CLOSERS:  # Not from like(d) or [REPORT], but from (word).
        unmatched = chunk.count(mark) > chunk.count(_OPENER_OF[mark])
        yield from [mark] * (unmatched or (mark == ")" and chunk.lstrip('"“„«')[0] == "("))
    elif mark in APOSTROPHES:
        yield from [mark] * (chunk[-2] in STOPS)
    elif mark in QUOTES or (mark in STOPS and not _OWNS_ITS_MARK.fullmatch(chunk)):
        yield mark


def _first_mark(chunk: str) -> Iterator[str]:
    mark = chunk[0]
    if mark in _BRACKETS:
        yield from [mark] * (chunk.count(mark) > chunk.count(_BRACKETS[mark]))
    elif mark in QUOTES or mark in OPENERS:
        yield mark
