"""A corpus as cells: one for every target word and source word of each pair.

A pair's cells are a row for each target word, with a column for each source word, and the pairs
follow one another in one flat array. Each cell's word pair is looked up once, here; EM then only
gathers from, and adds to, arrays with a slot for each distinct word pair.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from synmt.corpus.parallel import Corpus
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import inline, lean
from synmt.runtime.parallel import ordered_map, shards

Result = TypeVar("Result")

MAX_LENGTH = 2048
SHARD_CELLS = 150_000
_BATCH_CELLS = 1_000_000


class Shard(NamedTuple):
    """Consecutive pairs."""

    source: Ragged
    target: Ragged
    cells: Array  # Where each pair's cells start, then where the last one's end.

    @property
    def widths(self) -> Array:
        """For each target word, the length of its source."""
        return np.repeat(self.source.lengths, self.target.lengths)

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
    slots: list[Array]  # By shard, each cell's slot.
    keys: Array  # Each slot's word pair.

    @classmethod
    def of(cls, corpus: Corpus, threads: int | None = None) -> "Grid":
        """A pair with an empty or overlong side is held as an empty one."""
        source, target = corpus.source.sentences, corpus.target.sentences
        sizes = source.lengths * target.lengths
        sizes[np.maximum(source.lengths, target.lengths) > MAX_LENGTH] = 0
        if not sizes.all():
            source, target = (side.where(sizes[side.owners] > 0) for side in (source, target))
        slots = Ragged(np.empty(sizes.sum(), np.int32), offsets_of(sizes))
        keys = _number_cells(Shard(source, target, slots.offsets), slots.values, threads)
        runs = shards(sizes, SHARD_CELLS)
        parts = [[_rows(rows, run) for rows in (source, target, slots)] for run in runs]
        return cls(
            [Shard(sources, targets, cells.offsets) for sources, targets, cells in parts],
            [cells.values for _, _, cells in parts],
            keys,
        )

    def map(self, function: Callable[[int], Result], threads: int | None) -> Iterator[Result]:
        """Call `function` with each shard's number."""
        return _map(function, len(self.shards), threads)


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


def _map(function: Callable[[int], Result], count: int, threads: int | None) -> Iterator[Result]:
    """A lone call is not worth a thread."""
    return map(function, [0]) if count == 1 else ordered_map(function, range(count), threads)


def _rows(rows: Ragged, run: range) -> Ragged:
    offsets = rows.offsets[run.start : run.stop + 1]
    return Ragged(rows.values[offsets[0] : offsets[-1]], offsets - offsets[0])


def _number_cells(whole: Shard, slots: Array, threads: int | None) -> Array:
    """Fill in the slots, and return their keys. Going by source word needs no hash table."""
    if not len(slots):
        return np.zeros(0, np.int64)
    words = whole.source.values
    words, tokens = split_keys(np.sort(pair_keys(words, np.arange(len(words)))))
    pairs = whole.source.owners[tokens]
    costs = whole.target.lengths[pairs]
    partners = whole.target.values.max() + 1
    starts = np.flatnonzero(np.diff(words, prepend=-1, append=-1))
    runs = shards(np.add.reduceat(costs, starts[:-1]), _BATCH_CELLS)
    batches = [slice(starts[run.start], starts[run.stop]) for run in runs]

    def find(number: int) -> Array:
        batch, latest = batches[number], np.full(partners, -1, np.int64)
        keys = np.empty(costs[batch].sum(), np.int64)
        return np.sort(keys[: _find_pairs(whole, tokens[batch], pairs[batch], latest, keys)])

    def fill(number: int) -> None:
        batch, slot_of = batches[number], np.empty(partners, np.int64)
        _fill_slots(
            whole, tokens[batch], pairs[batch], found[number], firsts[number], slot_of, slots
        )

    found = list(_map(find, len(batches), threads))
    firsts = offsets_of([len(keys) for keys in found])
    list(_map(fill, len(batches), threads))
    return np.concatenate(found)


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
    whole: Shard, tokens: Array, pairs: Array, keys: Array, first: int, slot_of: Array, slots: Array
) -> None:
    seen = 0
    for k in range(len(tokens)):
        while seen < len(keys) and keys[seen] >> 32 == whole.source.values[tokens[k]]:
            slot_of[keys[seen] & 0xFFFFFFFF] = first + seen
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
