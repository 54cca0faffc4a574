"""A corpus as cells: one for every target word and source word of each pair.

A pair's cells are a row for each target word, with a column for each source word, and the pairs
follow one another in one flat array. Each cell's word pair is looked up once, here; EM then only
gathers from, and adds to, arrays with a slot for each distinct word pair.
"""

import logging
from typing import NamedTuple

import numpy as np

from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import inline, lean
from synmt.runtime.parallel import shards

MAX_LENGTH = 2048
SHARD_CELLS = 150_000


class Shard(NamedTuple):
    """Consecutive pairs."""

    source: Ragged
    target: Ragged
    slots: Ragged  # Per pair, the slot of each cell.

    def transposed(self, cells: Array) -> Array:
        """Cells in the order of the reversed shard."""
        result = np.empty_like(cells)
        _transpose(self, cells.view(np.int32), result.view(np.int32))
        return result

    def reversed(self) -> "Shard":
        slots = self.slots.with_values(self.transposed(self.slots.values))
        return Shard(self.target, self.source, slots)


class Grid(NamedTuple):
    """A corpus's shards, and the word pair of each slot, sorted by source and then target."""

    shards: list[Shard]
    sources: Array
    targets: Array

    @classmethod
    def of(cls, source: Ragged, target: Ragged) -> "Grid":
        """Pairs that cannot be aligned are held as empty ones."""
        source_lengths, target_lengths = source.lengths, target.lengths
        sizes = source_lengths * target_lengths
        sizes[np.maximum(source_lengths, target_lengths) > MAX_LENGTH] = 0
        if not sizes.all():
            source, target = (side.where(sizes[side.owners] > 0) for side in (source, target))
        slots = Ragged(np.empty(sizes.sum(), np.int32), offsets_of(sizes))
        whole = Shard(source, target, slots)
        keys = _number_cells(whole)
        parts = [Shard(*(_rows(side, run) for side in whole)) for run in shards(sizes, SHARD_CELLS)]
        return cls(parts, (keys >> 32).astype(np.int32), keys.astype(np.int32))

    @property
    def keys(self) -> Array:
        return pair_keys(self.sources, self.targets)


def pair_keys(sources: Array, targets: Array) -> Array:
    return sources.astype(np.int64) << 32 | targets


def look_up(keys: Array, values: Array, wanted: Array) -> Array:
    """The value of each wanted key among sorted `keys`, or zero."""
    if not len(keys):
        return np.zeros(len(wanted), values.dtype)
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return values[places] * (keys[places] == wanted)


def warn_of_long_pairs(lengths: Array) -> None:
    if len(long := np.flatnonzero(lengths.max(axis=1) > MAX_LENGTH)):
        logging.getLogger(__name__).warning(
            f"Pairs with over {MAX_LENGTH:,} words on a side are left unaligned: "
            f"{len(long):,} of them, the first on line {long[0] + 1}."
        )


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


def _rows(rows: Ragged, run: range) -> Ragged:
    offsets = rows.offsets[run.start : run.stop + 1]
    return Ragged(rows.values[offsets[0] : offsets[-1]], offsets - offsets[0])


def _number_cells(whole: Shard) -> Array:
    """Fill in the slots, and return their keys. Going by source word needs no hash table."""
    words = whole.source.values
    tokens = np.sort(pair_keys(words, np.arange(len(words)))) & 0xFFFFFFFF
    pairs = whole.source.owners[tokens]
    costs = whole.target.lengths[pairs]
    latest = np.full(whole.target.values.max(initial=0) + 1, -1, np.int64)
    starts = np.flatnonzero(np.diff(words[tokens], prepend=-1, append=-1))
    found, count = [np.zeros(0, np.int64)], 0
    for run in shards(np.diff(offsets_of(costs)[starts]), 20 * SHARD_CELLS) if len(words) else ():
        batch = slice(starts[run.start], starts[run.stop])
        keys = np.empty(costs[batch].sum(), np.int64)
        size = _find_pairs(whole, tokens[batch], pairs[batch], latest, keys)
        found.append(np.sort(keys[:size]))
        _fill_slots(whole, tokens[batch], pairs[batch], found[-1], count, np.empty_like(latest))
        count += size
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
    whole: Shard, tokens: Array, pairs: Array, keys: Array, first: int, slot_of: Array
) -> None:
    seen = 0
    for k in range(len(tokens)):
        while seen < len(keys) and keys[seen] >> 32 == whole.source.values[tokens[k]]:
            slot_of[keys[seen] & 0xFFFFFFFF] = first + seen
            seen += 1
        cell = whole.slots.offsets[pairs[k]] + tokens[k] - whole.source.offsets[pairs[k]]
        width = length(whole.source, pairs[k])
        for partner in whole.target.values[span(whole.target, pairs[k])]:
            whole.slots.values[cell] = slot_of[partner]
            cell += width


@lean
def _transpose(shard: Shard, cells: Array, result: Array) -> None:
    for pair in range(len(shard.slots.offsets) - 1):
        width, height = length(shard.source, pair), length(shard.target, pair)
        start = shard.slots.offsets[pair]
        for j in range(height):
            for i in range(width):
                result[np.uint64(start + i * height + j)] = cells[np.uint64(start + j * width + i)]
