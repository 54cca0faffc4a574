"""Inside and outside over a forest, with each symbol split into states (Matsuzaki et al. 2005).

Training runs them on the treebank's trees, and parsing on what the coarse grammar leaves.
"""

from typing import NamedTuple

import numba
import numpy as np

from synmt.parser.forest import HEAD, LEFT, NO_ITEM, NO_PAIR, RIGHT, RULE, Forest
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, lean

OFFSET = 3  # The column of a rule's shape that follows its three symbols' numbers of states.
_NEGLIGIBLE = 1e-7  # A state with a smaller posterior passes none of it on.


class Latent(NamedTuple):
    """One latent grammar. Its expected counts have the same form."""

    shapes: Array
    weights: Array  # Per rule from its offset, P(rule, left state, right state | head state).
    affinities: Array  # By lexicon pair and state, P(word | tag, state) / P(word | tag).


class Chart(NamedTuple):
    """A row for each item, then one for `NO_ITEM`."""

    inside: Array  # Scaled to sum to 1.
    scales: Array  # The log of what they summed to.
    outside: Array  # Scaled so that inside times outside is the state's posterior.
    scratch: Array


def new_chart(forest: Forest, grammar: Latent) -> Chart:
    size, states = len(forest.items) + 1, grammar.affinities.shape[1]
    inside, outside = np.zeros((2, size, states), np.float32)
    return Chart(inside, np.zeros(size), outside, np.empty((2, states * states), np.float32))


def zero_counts(grammar: Latent) -> Latent:
    return Latent(grammar.shapes, np.zeros_like(grammar.weights), np.zeros_like(grammar.affinities))


def edge_posteriors(forest: Forest, grammar: Latent, counts: Latent | None = None) -> Array:
    """Also adds expected uses to `counts`; a rule's are still to be multiplied by its weights."""
    chart = new_chart(forest, grammar)
    posteriors = np.zeros(len(forest.edges.values))
    fill_inside(forest, grammar, chart)
    _fill_outside(forest, grammar, chart, posteriors, counts or grammar, counts is not None)
    return posteriors


@numba.njit(fastmath={"reassoc"}, forceinline=True, _nrt=False)  # type: ignore[untyped-decorator]
def _dot(first: Array, start: int, second: Array, size: int) -> np.float32:
    """Only a sum that may be reordered becomes vector instructions."""
    total = np.float32(0.0)
    for k in range(size):
        total += first[np.uint64(start + k)] * second[k]
    return total


@inline
def _add_scaled(sums: Array, at: int, factor: float, terms: Array, start: int, size: int) -> None:
    for k in range(size):  # Unsigned indices need no test for wrapping round.
        sums[np.uint64(at + k)] += factor * terms[np.uint64(start + k)]


@inline
def _outer(left: Array, rows: int, right: Array, columns: int, product: Array) -> None:
    for row in range(rows):
        for column in range(columns):
            product[np.uint64(row * columns + column)] = left[row] * right[column]


@lean
def fill_inside(forest: Forest, grammar: Latent, chart: Chart) -> None:
    (edges, offsets), (inside, scales, _, scratch) = forest.edges, chart
    both = scratch[0]
    inside[NO_ITEM, 0] = 1.0
    for item in range(len(forest.items) - 1, -1, -1):
        sums, scale = inside[item], -np.inf
        if forest.pairs[item] != NO_PAIR:
            scale = forest.scores[item]
            for state in range(len(sums)):
                sums[state] = grammar.affinities[forest.pairs[item], state]
        for edge in range(offsets[item], offsets[item + 1]):
            scale = max(scale, scales[edges[edge, LEFT]] + scales[edges[edge, RIGHT]])
        for edge in range(offsets[item], offsets[item + 1]):
            shape = grammar.shapes[edges[edge, RULE]]
            left, right = edges[edge, LEFT], edges[edge, RIGHT]
            size = shape[LEFT] * shape[RIGHT]
            factor = np.float32(np.exp(scales[left] + scales[right] - scale))
            _outer(inside[left], shape[LEFT], inside[right], shape[RIGHT], both)
            for state in range(shape[HEAD]):
                start = shape[OFFSET] + state * size
                sums[state] += factor * _dot(grammar.weights, start, both, size)
        total = np.float32(0.0)
        for state in range(len(sums)):
            total += sums[state]
        for state in range(len(sums)):
            sums[state] /= total
        scales[item] = scale + np.log(total)


@lean
def _fill_outside(
    forest: Forest, grammar: Latent, chart: Chart, posteriors: Array, counts: Latent, counting: bool
) -> None:
    (edges, offsets), (inside, scales, outside, scratch) = forest.edges, chart
    both, around = scratch[0], scratch[1]
    for root in range(len(forest.roots)):
        outside[forest.roots[root], 0] = 1.0
    for item in range(len(forest.items)):
        if counting and forest.pairs[item] != NO_PAIR:
            for state in range(inside.shape[1]):
                posterior = inside[item, state] * outside[item, state]
                counts.affinities[forest.pairs[item], state] += posterior
        for edge in range(offsets[item], offsets[item + 1]):
            shape = grammar.shapes[edges[edge, RULE]]
            left, right = edges[edge, LEFT], edges[edge, RIGHT]
            rows, columns = shape[LEFT], shape[RIGHT]
            size = rows * columns
            factor = np.float32(np.exp(scales[left] + scales[right] - scales[item]))
            if counting:
                _outer(inside[left], rows, inside[right], columns, both)
            for k in range(size):
                around[k] = 0.0
            for state in range(shape[HEAD]):
                if inside[item, state] * outside[item, state] > _NEGLIGIBLE:
                    share, start = factor * outside[item, state], shape[OFFSET] + state * size
                    _add_scaled(around, 0, share, grammar.weights, start, size)
                    if counting:
                        _add_scaled(counts.weights, start, share, both, 0, size)
            for row in range(rows):
                share = _dot(around, row * columns, inside[right], columns)
                outside[left, row] += share
                posteriors[edge] += share * inside[left, row]
                _add_scaled(outside[right], 0, inside[left, row], around, row * columns, columns)
