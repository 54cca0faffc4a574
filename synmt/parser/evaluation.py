"""Labelled-bracket scores, by the conventions of evalb with its `COLLINS.prm`.

Tags and a `ROOT` or `TOP` node are not brackets. Words whose gold tag is punctuation are left
out of spans, `PRT` equals `ADVP`, and a bracket that occurs twice counts twice. Unlike evalb,
every sentence is scored, whatever its length and whatever tags its punctuation was given.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from synmt.corpus.trees import ROOT, Node, Parse

_PUNCTUATION = {",", ":", "``", "''", ".", "PUNCT"}  # The last is Universal Dependencies' tag.
_WRAPPERS = {ROOT, "TOP"}
_SAME = {"PRT": "ADVP"}


class BracketScores(NamedTuple):
    """In percent."""

    precision: float
    recall: float
    f1: float
    exact: float  # Sentences whose brackets all match.
    tagging: float  # Words, other than punctuation, with the right tag.


def score_brackets(golds: Iterable[Parse], guesses: Iterable[Parse]) -> BracketScores:
    """Compare two parses of each sentence."""
    matched = wanted = found = exact = sentences = tagged = words = 0
    for gold, guess in zip(golds, guesses, strict=True):
        (gold_tags, gold_phrases), (tags, phrases) = _split(gold), _split(guess)
        counted = [tag not in _PUNCTUATION for tag in gold_tags]
        positions = [0, *accumulate(counted)]
        expected, given = _brackets(gold_phrases, positions), _brackets(phrases, positions)
        matched += (expected & given).total()
        wanted += expected.total()
        found += given.total()
        exact += expected == given
        sentences += 1
        tagged += sum(c and a == b for c, a, b in zip(counted, gold_tags, tags, strict=True))
        words += positions[-1]
    ratios = (
        (matched, found),
        (matched, wanted),
        (2 * matched, wanted + found),
        (exact, sentences),
        (tagged, words),
    )
    return BracketScores(*(100 * part / whole if whole else 0.0 for part, whole in ratios))


def _split(parse: Parse) -> tuple[list[str], list[Node]]:
    """Each word's tag, or nothing; and the other nodes."""
    tags, phrases = [""] * len(parse.words), []
    for label, start, stop in reversed(parse.nodes):
        if stop - start == 1 and not tags[start]:
            tags[start] = label
        else:
            phrases.append((label, start, stop))
    return tags, phrases


def _brackets(phrases: list[Node], positions: list[int]) -> Counter[Node]:
    return Counter(
        (_SAME.get(label, label), positions[start], positions[stop])
        for label, start, stop in phrases
        if label not in _WRAPPERS and positions[start] < positions[stop]
    )
