"""How alike two words are spelt, in any scripts: their common subsequence in Latin letters."""

from collections.abc import Sequence

import numpy as np
from anyascii import anyascii

from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import lean

_LETTERS = 32  # Of each word; they must fit the bits of an integer.


def romanized(words: Sequence[str]) -> Ragged:
    spelt = [(anyascii(word).lower() or word).encode()[:_LETTERS] for word in words]
    letters = np.frombuffer(bytearray().join(spelt), np.uint8)
    return Ragged(letters, offsets_of([len(word) for word in spelt]))


def similarities(
    first: Ragged, second: Ragged, firsts: Array, seconds: Array, padding: int = 0
) -> Array:
    """For each pair of rows, the share of their letters that lie in a common subsequence.

    `padding` counts as that many more letters, which match nothing.
    """
    shares = np.empty(len(firsts), np.float32)
    _compare(first, second, firsts, seconds, padding, np.zeros(256, np.int64), shares)
    return shares


@lean
def _compare(
    first: Ragged,
    second: Ragged,
    firsts: Array,
    seconds: Array,
    padding: int,
    places: Array,
    shares: Array,
) -> None:
    """Bit-parallel: `unmatched` loses a bit for each letter of the longest subsequence."""
    size = 0
    for k in range(len(firsts)):
        if k == 0 or firsts[k] != firsts[k - 1]:
            for letter in range(len(places)):
                places[letter] = 0
            word = first.values[first.offsets[firsts[k]] : first.offsets[firsts[k] + 1]]
            size = len(word)
            for place in range(size):
                places[word[place]] |= 1 << place
        other = second.values[second.offsets[seconds[k]] : second.offsets[seconds[k] + 1]]
        unmatched = -1
        for letter in other:
            matches = unmatched & places[letter]
            unmatched = (unmatched + matches) | (unmatched - matches)
        matched, common = ~unmatched, 0
        while matched:
            matched &= matched - 1
            common += 1
        shares[k] = 2 * common / (size + len(other) + padding)
