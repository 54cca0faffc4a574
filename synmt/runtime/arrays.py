"""Flat arrays: rows of unequal length, and the NumPy idioms that go with them."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]


def offsets_of(lengths: ArrayLike) -> Array:
    """Where each row starts, then where the last one ends."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def ranges(starts: Array, lengths: Array) -> Array:
    """The concatenation of `range(start, start + length)` for every pair."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def grown(array: Array, size: int) -> Array:
    """`array`, or a longer zero-padded copy if it holds fewer than `size` items."""
    if len(array) >= size:
        return array
    larger = np.zeros((max(size, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class Ragged(NamedTuple):
    """Rows of unequal length: row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: Array
    offsets: Array

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], dtype: DTypeLike = np.int32) -> "Ragged":
        """Pack Python rows. A `dtype` such as `(np.int32, 2)` makes each item a pair."""
        offsets = offsets_of([len(row) for row in rows])
        return cls(np.fromiter(chain.from_iterable(rows), dtype, offsets[-1]), offsets)

    @classmethod
    def concatenate(cls, parts: Iterable["Ragged"]) -> "Ragged":
        values, lengths = zip(*((part.values, part.lengths) for part in parts), strict=True)
        return cls(np.concatenate(values), offsets_of(np.concatenate(lengths)))

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(self.size), self.lengths)

    def row(self, index: int) -> Array:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def run(self, rows: range) -> "Ragged":
        """A view of consecutive rows."""
        offsets = self.offsets[rows.start : rows.stop + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def head(self, count: int) -> "Ragged":
        """A copy of the first rows."""
        return Ragged(self.values[: self.offsets[count]].copy(), self.offsets[: count + 1].copy())

    def take(self, rows: Array) -> "Ragged":
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Ragged(self.values[ranges(starts, lengths)], offsets_of(lengths))

    def with_values(self, values: Array) -> "Ragged":
        return Ragged(values, self.offsets)

    def where(self, keep: Array) -> "Ragged":
        """The same rows, with only the values that `keep` marks."""
        return Ragged(self.values[keep], offsets_of(keep)[self.offsets])

    def sums(self, amounts: Array) -> Array:
        """Add up one amount per value, row by row."""
        return np.bincount(self.owners, amounts, self.size)
