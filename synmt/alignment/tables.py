"""The classical models' tables. They are flat arrays, and looking a word up never changes them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import overload

import numpy as np

from synmt.alignment.grid import Grid, Shard, look_up, pair_keys, split_keys
from synmt.alignment.hmm import Weights
from synmt.corpus.parallel import Corpus
from synmt.corpus.vocabulary import RESERVED, UNKNOWN, Vocabulary
from synmt.runtime.arrays import Array, Ragged, offsets_of, ranges
from synmt.runtime.files import normalized

TINY = 1e-100  # Added to counts, so that a row without any still sums to one.


@dataclass(frozen=True, eq=False, repr=False)
class TranslationTable:
    """P(t | s): `table[s, t]` is a number and `table[s]` a dict. `None` is the NULL word."""

    source: Vocabulary
    target: Vocabulary
    keys: Array  # Sorted; source id << 32 | target id.
    probabilities: Array  # Per key.
    nulls: Array  # P(t | NULL), per target id.
    unlisted: Array  # Per source id, P(t | s) for each known t that has no key.

    @classmethod
    def uniform(cls, corpus: Corpus, grid: Grid) -> "TranslationTable":
        source, target = corpus.source.vocabulary, corpus.target.vocabulary
        chance = 1 / max(len(target.ids), 1)
        nulls, unlisted = chance * _real(target), chance * _real(source)
        return cls(source, target, grid.keys, np.full(len(grid.keys), chance), nulls, unlisted)

    @overload
    def __getitem__(self, words: str | None) -> dict[str, float]: ...
    @overload
    def __getitem__(self, words: tuple[str | None, str]) -> float: ...
    def __getitem__(self, words: str | tuple[str | None, str] | None) -> dict[str, float] | float:
        if isinstance(words, tuple):
            return float(self._row(words[0], self.target.encode([normalized(words[1])]))[0])
        chances = self._row(words, np.arange(len(self.target)))
        order = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
        return dict(zip(self.target.decode(order), chances[order].tolist(), strict=True))

    def __iter__(self) -> Iterator[str]:
        return iter(self.source.ids)

    def on(self, corpus: Corpus, grid: Grid) -> "TranslationTable":
        """The entries that another corpus needs, under its word ids and in its grid's slots."""
        source, target = corpus.source.vocabulary, corpus.target.vocabulary
        sources, targets = split_keys(grid.keys)
        source_ids, target_ids = source.mapping_to(self.source), target.mapping_to(self.target)
        chances = self.look_up(source_ids[sources], target_ids[targets])
        nulls, unlisted = self.nulls[target_ids], self.unlisted[source_ids]
        return TranslationTable(source, target, grid.keys, chances, nulls, unlisted)

    def reestimated(self, counts: Array, nulls: Array, smoothing: float) -> "TranslationTable":
        """`smoothing` pseudo-counts in each row are spread over all target words (Moore 2004)."""
        sources, _ = split_keys(self.keys)
        share = (smoothing + TINY) / max(len(self.target.ids), 1)
        totals = np.bincount(sources, counts, len(self.source)) + smoothing + TINY
        nulls = (nulls + share * _real(self.target)) / (nulls.sum() + smoothing + TINY)
        chances, unlisted = (counts + share) / totals[sources], share / totals * _real(self.source)
        unlisted[unlisted < np.sqrt(TINY)] = 0
        return replace(self, probabilities=chances, nulls=nulls, unlisted=unlisted)

    def _row(self, word: str | None, targets: Array) -> Array:
        if word is None:
            return self.nulls[targets]
        return self.look_up(self.source.encode([normalized(word)]).repeat(len(targets)), targets)

    def look_up(self, sources: Array, targets: Array) -> Array:
        listed = look_up(self.keys, self.probabilities, pair_keys(sources, targets))
        return np.maximum(listed, self.unlisted[sources] * (targets >= len(RESERVED)))


@dataclass(frozen=True, eq=False, repr=False)
class FertilityTable:
    """P(n | s): `table[s, n]` is a number and `table[s]` a dict. Unknown words get the average."""

    source: Vocabulary
    probabilities: Array  # By source id and fertility.

    @overload
    def __getitem__(self, key: str) -> dict[int, float]: ...
    @overload
    def __getitem__(self, key: tuple[str, int]) -> float: ...
    def __getitem__(self, key: str | tuple[str, int]) -> dict[int, float] | float:
        if isinstance(key, tuple):
            return self[key[0]].get(key[1], 0.0)
        word = self.source.ids.get(normalized(key), UNKNOWN)
        return dict(enumerate(self.probabilities[word].tolist()))

    def __iter__(self) -> Iterator[str]:
        return iter(self.source.ids)

    def on(self, source: Vocabulary) -> "FertilityTable":
        return FertilityTable(source, self.probabilities[source.mapping_to(self.source)])


@dataclass(frozen=True, eq=False, repr=False)
class PositionTable:
    """P(i | j, |S|, |T|) or, as a distortion table, P(j | i, |S|, |T|). Positions count from 0.

    `table[position, given, source_length, target_length]` is a number; NULL's position is `None`.
    Lengths that training never saw get a prior that favours the diagonal.
    """

    is_distortion: bool
    shapes: Array  # Sorted; source length << 32 | target length.
    blocks: Ragged  # Per shape, a row for each target position: NULL, then the source positions.

    @classmethod
    def uniform(cls, grid: Grid, is_distortion: bool) -> "PositionTable":
        shapes = _shapes_in(grid)
        widths, heights = split_keys(shapes)
        sizes = (widths + 1) * heights
        chances = np.repeat(1 / (heights if is_distortion else widths + 1), sizes)
        return cls(is_distortion, shapes, Ragged(chances, offsets_of(sizes)))

    def __getitem__(self, key: tuple[int | None, int | None, int, int]) -> float:
        j, i = key[:2] if self.is_distortion else key[1::-1]
        width, height = key[2:]
        if j is None or not 0 <= j < height or not (i is None or 0 <= i < width):
            return 0.0
        return float(self.block(width, height)[j, 0 if i is None else i + 1])

    def block(self, width: int, height: int) -> Array:
        """The table for one pair of lengths, with NULL in column 0."""
        place = int(np.searchsorted(self.shapes, shape := int(width) << 32 | int(height)))
        if place < len(self.shapes) and self.shapes[place] == shape:
            return self.blocks.row(place).reshape(height, width + 1)
        return self._prior(width, height)

    def on(self, grid: Grid) -> "PositionTable":
        shapes = _shapes_in(grid)
        return self._of(shapes, [self.block(*shape) for shape in _lengths(shapes)])

    def places(self, shard: Shard) -> Weights:
        """Where in `blocks.values` each link of a shard lies."""
        widths = shard.source.lengths
        blocks = np.searchsorted(self.shapes, pair_keys(widths, shard.target.lengths))
        pairs = shard.target.owners
        rows = np.arange(len(pairs)) - shard.target.offsets[pairs]
        starts = self.blocks.offsets[blocks[pairs]] + rows * (widths[pairs] + 1)
        links = ranges(starts + 1, widths[pairs])
        return Weights(links.astype(np.int32), starts.astype(np.int32))

    def weights(self, shard: Shard) -> Weights:
        return Weights(*(self.blocks.values.take(k).astype(np.float32) for k in self.places(shard)))

    def reestimated(self, counts: Array, smoothing: float) -> "PositionTable":
        """From counts laid out like `blocks`, plus `smoothing` pseudo-counts of the prior."""
        rows, blocks = self.blocks.with_values(counts), []
        for place, (width, height) in enumerate(_lengths(self.shapes)):
            block = rows.row(place).reshape(height, width + 1)
            blocks.append(self._normalized(block + (smoothing + TINY) * self._prior(width, height)))
        return self._of(self.shapes, blocks)

    def _of(self, shapes: Array, blocks: list[Array]) -> "PositionTable":
        values = np.concatenate([np.zeros(0), *blocks], axis=None)
        offsets = offsets_of([block.size for block in blocks])
        return PositionTable(self.is_distortion, shapes, Ragged(values, offsets))

    def _normalized(self, block: Array) -> Array:
        return block / block.sum(axis=0 if self.is_distortion else 1, keepdims=True)

    def _prior(self, width: int, height: int) -> Array:
        """The diagonal model of Dyer et al. 2013."""
        rows, columns = ((np.arange(size) + 0.5) / size for size in (height, width))
        block = np.full((height, width + 1), 0.04 * width)
        block[:, 1:] = np.exp(-4 * abs(rows[:, None] - columns))
        return self._normalized(block)


def _real(vocabulary: Vocabulary) -> Array:
    """Which ids are words."""
    return np.arange(len(vocabulary)) >= len(RESERVED)


def _shapes_in(grid: Grid) -> Array:
    shapes = [pair_keys(shard.source.lengths, shard.target.lengths) for shard in grid.shards]
    return np.setdiff1d(np.concatenate(shapes), [0])


def _lengths(shapes: Array) -> list[list[int]]:
    return np.stack(split_keys(shapes), axis=1).tolist()
