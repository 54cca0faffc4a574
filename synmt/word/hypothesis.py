"""A whole translation of one piece of input, and the edits that search is made of."""

import numpy as np

from synmt.runtime.jit import lean
from synmt.word.model import CHANNEL_FEATURES

NULL = -1
MAX_INPUT = 40  # Words in a piece.


def longest_output(inputs: int) -> int:
    return 2 * inputs + 4


_ROOM = longest_output(MAX_INPUT) + 1  # An edit may overshoot by a word, and is then refused.

Hypothesis = np.void
HYPOTHESIS = np.dtype(
    [
        ("score", np.float64),
        ("features", np.float64, len(CHANNEL_FEATURES)),
        ("left", np.int32),  # The language model's state after the last word.
        ("right", np.int32),
        ("length", np.int64),
        ("words", np.int16, _ROOM),  # Rows of the problem's tables.
        ("fertilities", np.int8, _ROOM),
        ("links", np.int8, MAX_INPUT),  # By input word: an output position, or NULL.
    ],
    align=True,
)


@lean
def insert(hypothesis: Hypothesis, position: int, word: int) -> None:
    """Add an output word that has no links."""
    words, fertilities, links = hypothesis["words"], hypothesis["fertilities"], hypothesis["links"]
    for i in range(hypothesis["length"], position, -1):
        words[i], fertilities[i] = words[i - 1], fertilities[i - 1]
    words[position], fertilities[position] = word, 0
    hypothesis["length"] += 1
    for j in range(MAX_INPUT):
        links[j] += links[j] >= position


@lean
def remove(hypothesis: Hypothesis, position: int) -> None:
    """Take out an output word that has no links."""
    words, fertilities, links = hypothesis["words"], hypothesis["fertilities"], hypothesis["links"]
    hypothesis["length"] -= 1
    for i in range(position, hypothesis["length"]):
        words[i], fertilities[i] = words[i + 1], fertilities[i + 1]
    for j in range(MAX_INPUT):
        links[j] -= links[j] > position


@lean
def relink(hypothesis: Hypothesis, j: int, position: int) -> int:
    """Link input word `j` to another output position, or to NULL. Gives the one that it left."""
    old = hypothesis["links"][j] + 0
    hypothesis["links"][j] = position
    if old != NULL:
        hypothesis["fertilities"][old] -= 1
    if position != NULL:
        hypothesis["fertilities"][position] += 1
    return old


@lean
def swap(hypothesis: Hypothesis, start: int, stop: int, next_start: int, next_stop: int) -> None:
    """Exchange two output segments. If one is empty, the other just moves."""
    _reverse(hypothesis, start, stop)
    _reverse(hypothesis, stop, next_start)
    _reverse(hypothesis, next_start, next_stop)
    _reverse(hypothesis, start, next_stop)


@lean
def _reverse(hypothesis: Hypothesis, start: int, stop: int) -> None:
    words, fertilities, links = hypothesis["words"], hypothesis["fertilities"], hypothesis["links"]
    mirror = start + stop - 1
    for i in range(start, (start + stop) // 2):
        words[i], words[mirror - i] = words[mirror - i], words[i]
        fertilities[i], fertilities[mirror - i] = fertilities[mirror - i], fertilities[i]
    for j in range(MAX_INPUT):
        if start <= links[j] < stop:
            links[j] = mirror - links[j]
