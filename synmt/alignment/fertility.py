"""Model III's fertility factor, n! P(n | s), laid over the HMM by belief propagation.

A source word's links are taken as independent, at their posteriors. The factor's message to one
of them is its expected value with that link, over its expected value without.
"""

import numpy as np

from synmt.alignment.grid import Shard, add_at, length
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, lean

FERTILITIES = 10  # From 0 to 9, as in GIZA. Higher ones count as 9.
_NEGLIGIBLE = 0.02  # Less likely links do not count towards a fertility.


def fertility_messages(shard: Shard, posteriors: Array, factors: Array) -> Array:
    """What to multiply each cell's weight by. `factors` has a row for each source word type."""
    messages = np.empty_like(posteriors)
    likely = np.empty(shard.target.lengths.max(initial=0), np.int64)
    chances = np.empty(FERTILITIES, np.float32)
    _pass_messages(shard, posteriors, factors, likely, chances, messages)
    return messages


def fertility_chances(shard: Shard, posteriors: Array) -> Array:
    """For each source word, the chance of each fertility."""
    chances = np.empty((len(shard.source.values), FERTILITIES), np.float32)
    likely = np.empty(shard.target.lengths.max(initial=0), np.int64)
    _count_links(shard, posteriors, likely, chances)
    return chances


def add_rows(totals: Array, words: Array, chances: Array) -> None:
    """Add each source word's chances to its type's row."""
    slots = words[:, None] * np.int32(FERTILITIES) + np.arange(FERTILITIES, dtype=np.int32)
    add_at(totals.ravel(), slots.ravel(), chances.ravel())


def smoothed(counts: Array, strength: float) -> Array:
    """Rows that sum to one, each drawn towards the pooled counts by `strength` pseudo-counts."""
    pooled = counts.sum(axis=0) + 1e-3
    counts = counts + max(strength, 1e-30) * pooled / pooled.sum()
    return counts / counts.sum(axis=1, keepdims=True)


@inline
def _likely_cells(shard: Shard, pair: int, column: int, posteriors: Array, likely: Array) -> int:
    cell, width, size = shard.cells[pair] + column, length(shard.source, pair), 0
    for _ in range(length(shard.target, pair)):
        likely[size] = cell
        size += posteriors[cell] > _NEGLIGIBLE
        cell += width
    return size


@lean
def _convolve(posteriors: Array, cells: Array, omitted: int, chances: Array) -> None:
    """The distribution of the number of links among `cells`, of which `omitted` may be one."""
    for n in range(FERTILITIES):
        chances[n] = n == 0
    for cell in cells:
        if cell != omitted:
            linked = min(posteriors[cell], 1.0)
            chances[FERTILITIES - 1] += chances[FERTILITIES - 2] * linked
            for n in range(min(len(cells), FERTILITIES - 2), 0, -1):
                chances[n] += (chances[n - 1] - chances[n]) * linked
            chances[0] *= 1 - linked


@inline
def _message(chances: Array, factor: Array) -> float:
    linked = unlinked = 0.0
    for n in range(FERTILITIES):
        linked += chances[n] * factor[min(n + 1, FERTILITIES - 1)]
        unlinked += chances[n] * factor[n]
    return linked / unlinked


@lean
def _count_links(shard: Shard, posteriors: Array, likely: Array, chances: Array) -> None:
    for pair in range(len(shard.cells) - 1):
        for i in range(length(shard.source, pair)):
            cells = likely[: _likely_cells(shard, pair, i, posteriors, likely)]
            _convolve(posteriors, cells, len(posteriors), chances[shard.source.offsets[pair] + i])


@lean
def _pass_messages(
    shard: Shard, posteriors: Array, factors: Array, likely: Array, chances: Array, messages: Array
) -> None:
    for pair in range(len(shard.cells) - 1):
        width, start = length(shard.source, pair), shard.cells[pair]
        for i in range(width):
            factor = factors[shard.source.values[shard.source.offsets[pair] + i]]
            cells = likely[: _likely_cells(shard, pair, i, posteriors, likely)]
            _convolve(posteriors, cells, len(posteriors), chances)
            common = _message(chances, factor)
            for j in range(length(shard.target, pair)):
                messages[start + j * width + i] = common
            for cell in cells:
                _convolve(posteriors, cells, cell, chances)
                messages[cell] = _message(chances, factor)
