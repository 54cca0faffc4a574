"""A corpus as cells: one for every target word and source word of each pair.

A pair's cells are a row for each target word, with a column for each source word, and the pairs
follow one another in one flat array. Each cell's word pair is looked up once, here; EM then only
gathers from, and adds to, arrays with a slot for each distinct word pair.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from synmt.corpus.parallel import Corpus
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import inline, lean
from synmt.runtime.parallel import ordered_map, shards
from synmt.runtime.sharding import shard_map
from synmt.runtime.shelf import Kept, Shelf

Result = TypeVar("Result")

MAX_LENGTH = 2048
SHARD_CELLS = 150_000
_BATCH_CELLS, _BLOCK_CELLS = 1_000_000, 32_000_000  # Numbered by one call, and held at once.
_SHARDS_A_JOB = 8


class Shard(NamedTuple):
    """Consecutive pairs."""

    source: Ragged
    target: Ragged
    cells: Array  # Where each pair's cells start, then where the last one's end.

    @property
    def widths(self) -> Array:
        """For each target word, the length of its source."""
        return np.repeat(self.source.lengths, self.target.lengths)

    def run(self, pairs: range) -> "Shard":
        cells = self.cells[pairs.start : pairs.stop + 1]
        return Shard(self.source.run(pairs), self.target.run(pairs), cells - cells[0])

    def reversed(self) -> "Shard":
        return Shard(self.target, self.source, self.cells)

    def transposed(self, values: Array) -> Array:
        """A float for each cell, in the order of the reversed shard."""
        result = np.empty_like(values)
        _transpose(self, values, result)
        return result


class Grid(NamedTuple):
    """A corpus's cells. Slots are sorted by source word, then by target word."""

    shards: list[Shard]
    slots: list[Kept[Array]]  # By shard, each cell's slot.
    keys: Array  # Each slot's word pair.
    shelf: Shelf

    @classmethod
    def of(cls, corpus: Corpus, threads: int | None = None) -> "Grid":
        """A pair with an empty or overlong side is held as an empty one."""
        source, target = corpus.source.sentences, corpus.target.sentences
        sizes = source.lengths * target.lengths
        sizes[np.maximum(source.lengths, target.lengths) > MAX_LENGTH] = 0
        if not sizes.all():
            source, target = (side.where(sizes[side.owners] > 0) for side in (source, target))
        whole = Shard(source, target, offsets_of(sizes))
        words = _SourceWords(whole, threads)
        grid = cls([], [], words.keys(), Shelf())
        for block in shards(sizes, _BLOCK_CELLS):
            part = whole.run(block)
            words = words if len(block) == len(sizes) else _SourceWords(part, threads)
            slots = Ragged(words.slots(grid.keys), part.cells)
            for run in shards(slots.lengths, SHARD_CELLS):
                grid.shards.append(part.run(run))
                grid.slots.append(grid.shelf.put(slots.run(run).values))
        return grid

    def map(
        self,
        function: Callable[..., Result],
        shared: Sequence[Any],
        threads: int | None,
        *others: "Grid",
    ) -> Iterator[Result]:
        """Call `function(*shared, shard, slots)` on each shard, and pass its slots in `others`."""
        items = list(zip(self.shards, *(grid.slots for grid in (self, *others)), strict=True))
        return shard_map(partial(_call, function), shared, items, threads, batch=_SHARDS_A_JOB)


def pair_keys(sources: Array, targets: Array) -> Array:
    keys = np.left_shift(sources, 32, dtype=np.int64)
    keys |= targets
    return keys


def look_up(keys: Array, values: Array, wanted: Array) -> Array:
    """The value of each wanted key among sorted `keys`, or zero."""
    if not len(keys):
        return np.zeros(len(wanted), values.dtype)
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return values[places] * (keys[places] == wanted)


def split_keys(keys: Array) -> tuple[Array, Array]:
    sources = np.right_shift(keys, 32, out=np.empty(len(keys), np.int32), casting="unsafe")
    return sources, keys.astype(np.int32)


@inline
def span(rows: Ragged, index: int) -> slice:
    return slice(rows.offsets[index], rows.offsets[index + 1])


@inline
def length(rows: Ragged, index: int) -> int:
    return rows.offsets[index + 1] - rows.offsets[index]


@lean
def add_at(totals: Array, slots: Array, amounts: Array) -> None:
    for cell in range(len(slots)):
        if amounts[cell]:
            totals[slots[cell]] += amounts[cell]


def _call(function: Callable[..., Result], *arguments: Any) -> Result:
    *shared, (shard, *slots) = arguments
    return function(*shared, shard, *(kept() for kept in slots))


class _SourceWords:
    """Source tokens in order of word id. Going by word finds word pairs with no hash table."""

    def __init__(self, shard: Shard, threads: int | None) -> None:
        self._shard, self._threads = shard, threads
        self._partners = shard.target.values.max(initial=0) + 1
        words = shard.source.values
        words, tokens = split_keys(np.sort(pair_keys(words, np.arange(len(words)))))
        pairs = shard.source.owners[tokens].astype(np.int32)
        starts = np.flatnonzero(np.diff(words, prepend=-1, append=-1))
        costs = np.diff(offsets_of(shard.target.lengths[pairs])[starts])
        runs = [run for run in shards(costs, _BATCH_CELLS) if run]
        spans = [slice(starts[run.start], starts[run.stop]) for run in runs]
        self._batches = [(tokens[each], pairs[each]) for each in spans]

    def keys(self) -> Array:
        """The distinct word pairs, sorted."""

        def find(tokens: Array, pairs: Array) -> Array:
            latest = np.full(self._partners, -1, np.int64)
            offsets = self._shard.target.offsets
            keys = np.empty((offsets[pairs + 1] - offsets[pairs]).sum(), np.int64)
            return np.sort(keys[: _find_pairs(self._shard, tokens, pairs, latest, keys)])

        return np.concatenate([np.zeros(0, np.int64), *self._map(find)])

    def slots(self, keys: Array) -> Array:
        """Each cell's place in `keys`."""
        slots = np.empty(self._shard.cells[-1], np.int32)

        def fill(tokens: Array, pairs: Array) -> None:
            first = int(np.searchsorted(keys, int(self._shard.source.values[tokens[0]]) << 32))
            slot_of = np.empty(self._partners, np.int32)
            _fill_slots(self._shard, tokens, pairs, keys, first, slot_of, slots)

        self._map(fill)
        return slots

    def _map(self, function: Callable[[Array, Array], Result]) -> list[Result]:
        if len(self._batches) == 1:  # Not worth a thread.
            return [function(*self._batches[0])]
        return list(ordered_map(lambda batch: function(*batch), self._batches, self._threads))


@lean
def _find_pairs(whole: Shard, tokens: Array, pairs: Array, latest: Array, keys: Array) -> int:
    """List the tokens' distinct word pairs. `latest` is each target word's last partner."""
    size = 0
    for k in range(len(tokens)):
        word = whole.source.values[tokens[k]]
        for partner in whole.target.values[span(whole.target, pairs[k])]:
            keys[size] = np.int64(word) << 32 | partner
            size += latest[partner] != word
            latest[partner] = word
    return size


@lean
def _fill_slots(
    whole: Shard, tokens: Array, pairs: Array, keys: Array, seen: int, slot_of: Array, slots: Array
) -> None:
    for k in range(len(tokens)):
        while seen < len(keys) and keys[seen] >> 32 <= whole.source.values[tokens[k]]:
            if keys[seen] & 0xFFFFFFFF < len(slot_of):
                slot_of[keys[seen] & 0xFFFFFFFF] = seen
            seen += 1
        cell = whole.cells[pairs[k]] + tokens[k] - whole.source.offsets[pairs[k]]
        width = length(whole.source, pairs[k])
        for partner in whole.target.values[span(whole.target, pairs[k])]:
            slots[cell] = slot_of[partner]
            cell += width


@lean
def _transpose(shard: Shard, cells: Array, result: Array) -> None:
    for pair in range(len(shard.cells) - 1):
        width, height = length(shard.source, pair), length(shard.target, pair)
        start = shard.cells[pair]
        for j in range(height):
            for i in range(width):
                result[np.uint64(start + i * height + j)] = cells[np.uint64(start + j * width + i)]
