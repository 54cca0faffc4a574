"""A back-off model's n-grams, level by level: what estimation and ARPA files have in common."""

from typing import NamedTuple

from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError

MAX_ORDER = 12
IMPOSSIBLE = -99.0  # ARPA's log10 of zero.


class Level(NamedTuple):
    """The n-grams of one length. Unigram `i` is word `i`.

    `context` (all but the last word) and `suffix` (all but the first) index the level below,
    so every n-gram's prefix and suffix are in the model. Every column has 32 bits.
    """

    context: Array
    word: Array
    suffix: Array
    logprob: Array  # log10
    backoff: Array


def check_order(order: int) -> None:
    if not 1 <= order <= MAX_ORDER:
        raise InputError(f"a language model's order must be from 1 to {MAX_ORDER}, not {order}")
