"""Chooses trees from a forest: the best one, or samples."""

import numpy as np

from synmt.parser.forest import LEFT, NO_ITEM, RIGHT, START, STOP, SYMBOL, Forest
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import lean
from synmt.runtime.tables import pair_key, scramble

_GRAIN = 1 << 30  # A random fraction is a hash of the tree and the item, to this precision.


def best_tree(forest: Forest, scores: Array, spellings: Ragged) -> Ragged:
    """The tree whose edges' scores have the greatest sum, as one row of labelled nodes."""
    chosen = np.zeros(len(scores))
    _mark_best(forest.edges, scores, np.zeros(len(forest.items) + 1), chosen)
    return draw_trees(forest, chosen, spellings, 1)


def draw_trees(forest: Forest, weights: Array, spellings: Ragged, count: int) -> Ragged:
    """Rows of labelled nodes. From the top down, each item picks an edge by its weight."""
    most_items = 4 * int(forest.items[0, STOP]) + 2
    nodes = np.empty((count * most_items * int(spellings.lengths.max()), 3), np.int32)
    trees = Ragged(nodes, np.zeros(count + 1, np.int64))
    _draw(forest, weights, spellings, np.zeros(most_items, np.int64), trees)
    return trees.with_values(nodes[: trees.offsets[-1]].copy())


@lean
def _mark_best(edges: Ragged, scores: Array, totals: Array, chosen: Array) -> None:
    for item in range(len(edges.offsets) - 2, -1, -1):
        best = first = edges.offsets[item]
        for edge in range(first, edges.offsets[item + 1]):
            left, right = edges.values[edge, LEFT], edges.values[edge, RIGHT]
            total = scores[edge] + totals[left] + totals[right]
            if edge == first or total > totals[item]:
                chosen[best], chosen[edge] = 0.0, 1.0
                best, totals[item] = edge, total


@lean
def _draw(forest: Forest, weights: Array, spellings: Ragged, stack: Array, trees: Ragged) -> None:
    edges, offsets = forest.edges
    size = 0
    for tree in range(len(trees.offsets) - 1):
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            item = stack[depth]
            symbol = forest.items[item, SYMBOL]
            for index in range(spellings.offsets[symbol], spellings.offsets[symbol + 1]):
                trees.values[size, 0] = spellings.values[index]
                trees.values[size, START] = forest.items[item, START]
                trees.values[size, STOP] = forest.items[item, STOP]
                size += 1
            edge, last = offsets[item], offsets[item + 1] - 1
            if edge > last:
                continue
            left_over = 0.0
            for index in range(edge, last + 1):
                left_over += weights[index]
            left_over *= scramble(scramble(pair_key(tree + 1, item))) % _GRAIN / _GRAIN
            while edge < last and left_over >= weights[edge]:
                left_over -= weights[edge]
                edge += 1
            if edges[edge, RIGHT] != NO_ITEM:
                stack[depth] = edges[edge, RIGHT]
                depth += 1
            stack[depth] = edges[edge, LEFT]
            depth += 1
        trees.offsets[tree + 1] = size
