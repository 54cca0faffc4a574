"""Inside and outside values over any semiring whose operations are NumPy ufuncs."""

from typing import Any, NamedTuple

import numpy as np

from synmt.forest.hypergraph import NONE, Hypergraph
from synmt.runtime.arrays import Array
from synmt.runtime.jit import lean


class Semiring(NamedTuple):
    plus: np.ufunc
    times: np.ufunc
    zero: Any
    one: Any
    dtype: type = float


VITERBI = Semiring(np.maximum, np.add, -np.inf, 0.0)
LOG = Semiring(np.logaddexp, np.add, -np.inf, 0.0)
COUNTING = Semiring(np.add, np.multiply, 0, 1, object)  # Python's integers never overflow.


class InsideOutside(NamedTuple):
    inside: Array  # By node.
    outside: Array
    through: Array  # By edge: the sum over the derivations that use it.


def heads_of(graph: Hypergraph) -> Array:
    return np.repeat(np.arange(len(graph.nodes)), np.diff(graph.first_edges))


@lean
def _measure_heights(heads: Array, tails: Array, heights: Array) -> None:
    for edge in range(len(heads)):
        for tail in tails[edge]:
            if tail != NONE:
                heights[heads[edge]] = max(heights[heads[edge]], heights[tail] + 1)


def inside_outside(graph: Hypergraph, semiring: Semiring, weights: Array) -> InsideOutside:
    """Sum over derivations of the product of their edges' `weights`, a layer at a time."""
    plus, times, zero, one, dtype = semiring
    heads, tails, size = heads_of(graph), graph.tails, len(graph.nodes)
    heights = np.zeros(size, np.int64)
    _measure_heights(heads, tails, heights)
    order = np.argsort(heights[heads], kind="stable")
    layers = np.split(order, np.flatnonzero(np.diff(heights[heads][order])) + 1)

    inside: Array = np.full(size + 1, zero, dtype)
    through: Array = weights.astype(dtype)
    outside = inside.copy()
    inside[NONE] = outside[size - 1] = one
    for edges in layers:
        through[edges] = times(weights[edges], times.reduce(inside[tails[edges]], axis=1))
        plus.at(inside, heads[edges], through[edges])
    for edges in reversed(layers):
        above = times(outside[heads[edges]], weights[edges])
        for child in range(tails.shape[1]):
            siblings = inside[tails[edges]]
            siblings[:, child] = above
            plus.at(outside, tails[edges, child], times.reduce(siblings, axis=1))
    return InsideOutside(inside[:size], outside[:size], times(through, outside[heads]))
