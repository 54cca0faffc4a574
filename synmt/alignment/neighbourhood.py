"""Model III's search: climb to a local best alignment, then count over its neighbours.

An alignment gives each target word a column: 0 for NULL, or i + 1 for source word i. Its
probability is the product of its cells' weights and of a factor for each column's fertility. A
move changes one word's column and a swap exchanges two, so either changes at most four terms
(Brown et al. 1993; Och and Ney 2003).
"""

from typing import NamedTuple

import numpy as np

from synmt.alignment.fertility import FERTILITIES
from synmt.alignment.grid import Shard, length, span
from synmt.alignment.hmm import Weights
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, lean

_IMPOSSIBLE = 1e-30  # Stands for zero, so that a climb can leave an impossible alignment.
_PROGRESS = 1 + 1e-9


class Climb(NamedTuple):
    """One pair's search state."""

    weights: Array  # By target word and column.
    gains: Array  # By column and n, the fertility factor of n + 1 over that of n.
    columns: Array  # The alignment.
    fertilities: Array  # By column.

    @classmethod
    def with_room(cls, width: int, height: int) -> "Climb":
        return cls(
            np.zeros((height, width + 1)),
            np.zeros((width + 1, height + 1)),
            np.zeros(height, np.int64),
            np.zeros(width + 1, np.int64),
        )


class Neighbourhood(NamedTuple):
    """Expectations over the neighbourhoods of a shard's pairs."""

    posteriors: Weights
    fertilities: Array  # For each source word, the chance of each fertility.
    log_likelihood: float


def explore(
    shard: Shard, weights: Weights, seeds: Weights, fertility: Array, p1: float
) -> Neighbourhood:
    """Climb from each target word's best link under `seeds`."""
    climb = Climb.with_room(*(s.lengths.max(initial=0) for s in (shard.source, shard.target)))
    posteriors = weights.blank()
    chances = np.zeros((len(shard.source.values), FERTILITIES), np.float32)
    tally = np.zeros_like(climb.weights), np.zeros((2, len(climb.fertilities)))
    likelihood = _explore(shard, weights, seeds, fertility, p1, climb, *tally, posteriors, chances)
    return Neighbourhood(posteriors, chances, likelihood)


@lean
def start(
    climb: Climb,
    shard: Shard,
    pair: int,
    weights: Weights,
    seeds: Weights,
    fertility: Array,
    p1: float,
) -> float:
    """Load a pair, aligned as its seeds say. Gives the log factor of all fertilities being 0."""
    words, height = shard.source.values[span(shard.source, pair)], length(shard.target, pair)
    for column in range(len(words) + 1):
        climb.fertilities[column] = 0
    for j in range(height):
        token, cell = shard.target.offsets[pair] + j, shard.cells[pair] + j * len(words)
        climb.weights[j, 0], best, climb.columns[j] = weights.nulls[token], seeds.nulls[token], 0
        for i in range(len(words)):
            climb.weights[j, i + 1] = weights.links[cell + i]
            if seeds.links[cell + i] > best:
                best, climb.columns[j] = seeds.links[cell + i], i + 1
        climb.fertilities[climb.columns[j]] += 1
    for n in range(height):  # NULL's factor is C(m - n, n) p0^(m - 2n) p1^n.
        ways = max(height - 2 * n, 0) * (height - 2 * n - 1) / ((height - n) * (n + 1))
        climb.gains[0, n] = ways * p1 / (1 - p1) ** 2 if ways else _IMPOSSIBLE
    empty = height * np.log(1 - p1)
    for i in range(len(words)):  # A word's is n! P(n | word).
        chances = fertility[words[i]]
        for n in range(height):
            possible = n + 1 < FERTILITIES
            climb.gains[i + 1, n] = (
                (n + 1) * chances[n + 1] / chances[n] if possible else _IMPOSSIBLE
            )
        empty += np.log(chances[0])
    return empty


@lean
def log_gain(climb: Climb, width: int, height: int) -> float:
    """With `start`'s result, the alignment's log probability."""
    total = 0.0
    for j in range(height):
        total += np.log(climb.weights[j, climb.columns[j]])
    for column in range(width + 1):
        for n in range(climb.fertilities[column]):
            total += np.log(climb.gains[column, n])
    return total


@inline
def move_ratio(climb: Climb, j: int, column: int) -> float:
    """How much likelier the alignment is with word `j` in another column."""
    old = climb.columns[j]
    gained = climb.weights[j, column] * climb.gains[column, climb.fertilities[column]]
    return gained / (climb.weights[j, old] * climb.gains[old, climb.fertilities[old] - 1])


@inline
def swap_ratio(climb: Climb, j: int, k: int) -> float:
    """How much likelier the alignment is with the columns of words `j` and `k` exchanged."""
    weights, first, second = climb.weights, climb.columns[j], climb.columns[k]
    return weights[j, second] * weights[k, first] / (weights[j, first] * weights[k, second])


@inline
def _improve(climb: Climb, width: int, height: int, j: int) -> bool:
    """Make word `j`'s best move or swap, if one helps."""
    old = climb.columns[j]
    best, new, partner = _PROGRESS, old, -1
    for column in range(width + 1):
        ratio = move_ratio(climb, j, column) if column != old else 1.0
        if ratio > best:
            best, new = ratio, column
    for k in range(height):
        ratio = swap_ratio(climb, j, k)
        if ratio > best:
            best, new, partner = ratio, climb.columns[k], k
    climb.columns[j] = new
    if partner >= 0:
        climb.columns[partner] = old
    else:
        climb.fertilities[old] -= 1
        climb.fertilities[new] += 1
    return new != old


@inline
def _count(climb: Climb, width: int, height: int, changed: Array, shifted: Array) -> float:
    """The neighbourhood's mass, relative to its centre's.

    `changed` gets the mass in which a word has each other column, and `shifted` that in which
    a column's fertility is one less, and one more.
    """
    total = 1.0
    for column in range(width + 1):
        shifted[0, column] = shifted[1, column] = 0
    for j in range(height):
        old = climb.columns[j]
        for column in range(width + 1):
            ratio = move_ratio(climb, j, column) if column != old else 0.0
            changed[j, column] = ratio
            shifted[0, old] += ratio
            shifted[1, column] += ratio
            total += ratio
        for k in range(j):
            if climb.columns[k] != old:
                ratio = swap_ratio(climb, j, k)
                changed[j, climb.columns[k]] += ratio
                changed[k, old] += ratio
                total += ratio
    return total


@lean
def _explore(
    shard: Shard,
    weights: Weights,
    seeds: Weights,
    fertility: Array,
    p1: float,
    climb: Climb,
    changed: Array,
    shifted: Array,
    posteriors: Weights,
    chances: Array,
) -> float:
    likelihood = 0.0
    for pair in range(len(shard.cells) - 1):
        width, height = length(shard.source, pair), length(shard.target, pair)
        likelihood += start(climb, shard, pair, weights, seeds, fertility, p1)
        j = settled = 0
        while settled < height:
            settled = 0 if _improve(climb, width, height, j) else settled + 1
            j = (j + 1) % height
        total = _count(climb, width, height, changed, shifted)
        likelihood += log_gain(climb, width, height) + np.log(total)
        for j in range(height):
            unchanged = total
            for column in range(width + 1):
                unchanged -= changed[j, column]
            changed[j, climb.columns[j]] = unchanged
            posteriors.nulls[shard.target.offsets[pair] + j] = changed[j, 0] / total
            for i in range(width):
                posteriors.links[shard.cells[pair] + j * width + i] = changed[j, i + 1] / total
        for i in range(width):
            found, n = chances[shard.source.offsets[pair] + i], climb.fertilities[i + 1]
            fewer, more = shifted[0, i + 1] / total, shifted[1, i + 1] / total
            found[min(max(n - 1, 0), FERTILITIES - 1)] += fewer
            found[min(n, FERTILITIES - 1)] += 1 - fewer - more
            found[min(n + 1, FERTILITIES - 1)] += more
    return likelihood
