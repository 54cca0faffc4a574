"""Joins tokens into ordinary text, spacing each mark as the training text did.

>>> french = learn_spacing([("Il dit : « oui ».", ["Il", "dit", ":", "«", "oui", "»", "."])])
>>> join_spaced(["«", "non", "»", ",", '"', "si", '"', "!"], french)
'« non », "si"!'
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from synmt.corpus.tokenizers import DASH, MARKS, OPENERS, QUOTES, SPACELESS, STOPS

# Which neighbours a mark touches. A paired mark opens and closes by turns.
NEITHER, LEFT, RIGHT, BOTH, PAIRED = "neither", "left", "right", "both", "paired"

_WORD = re.compile(rf"[^\W{SPACELESS}]")
_CLITIC = re.compile(r"['’](?:s|t|m|d|ll|re|ve)|n['’]t")  # From a user's English tokeniser.
_PRIOR_WEIGHT = 0.2  # Of the usual spacing, in occurrences.
_PAIRED_SHARE = 0.2


def _usual(mark: str) -> str:
    if mark in OPENERS or mark in "“„«‹":
        return RIGHT
    return {'"': PAIRED, DASH: BOTH}.get(mark, LEFT)


def learn_spacing(sentences: Iterable[tuple[str, Sequence[str]]]) -> dict[str, str]:
    """From texts and their tokens, the marks whose spacing is not the usual one."""
    beside_word: Counter[tuple[str, str]] = Counter()
    touching: Counter[tuple[str, str]] = Counter()
    for text, tokens in sentences:
        end, previous = 0, ""
        for token in tokens:
            if (start := text.find(token, end)) < 0:  # A user's tokeniser has respelt it.
                break
            is_telling = (previous in MARKS) != (token in MARKS)
            if previous and (is_telling or (previous in STOPS and token in QUOTES)):
                side = (token, LEFT) if token in MARKS else (previous, RIGHT)
                beside_word[side] += 1
                touching[side] += start == end
            end, previous = start + len(token), token

    def share(mark: str, side: str) -> float:
        usual = 0.5 if _usual(mark) == PAIRED else _usual(mark) in (side, BOTH)
        seen = beside_word[mark, side]
        return (touching[mark, side] + _PRIOR_WEIGHT * usual) / (seen + _PRIOR_WEIGHT)

    def spacing(mark: str) -> str:
        left, right = share(mark, LEFT), share(mark, RIGHT)
        if mark in QUOTES and min(left, right) > _PAIRED_SHARE:
            return PAIRED
        return (NEITHER, LEFT, RIGHT, BOTH)[(left > 0.5) + 2 * (right > 0.5)]

    return {mark: spacing(mark) for mark in sorted(MARKS) if spacing(mark) != _usual(mark)}


def join_spaced(tokens: Iterable[str], spacing: Mapping[str, str]) -> str:
    pieces, opened, attached = [], set[str](), True
    for token in tokens:
        if token in MARKS:
            touches = spacing.get(token) or _usual(token)
        else:
            touches = LEFT if _CLITIC.fullmatch(token) else NEITHER
        if touches == PAIRED:
            opened ^= {token}
            touches = RIGHT if token in opened else LEFT
        pieces.append(token if attached or touches in (LEFT, BOTH) else f" {token}")
        attached = touches in (RIGHT, BOTH)
    return "".join(pieces)


def join_spaceless(tokens: Sequence[str]) -> str:
    """Spaces stand only between words of the scripts that have them."""
    return "".join(
        f" {token}" if _WORD.match(previous[-1:]) and _WORD.match(token) else token
        for previous, token in zip(["", *tokens], tokens, strict=False)
    )
