"""What source trees say about each span, as tables that search can look up.

The trees are the user's one, or several drawn from the parser's posterior. A rule pays for the
share of them that its span crosses, and for the share that give its spans other labels.
"""

from typing import NamedTuple

import numpy as np

from synmt.corpus.parallel import LABEL, START, STOP
from synmt.grammar.labels import (
    CATCH_ALL,
    CONSTITUENT,
    FORM_SHIFT,
    constituent_code,
    name_spans,
    source_label,
    spell,
)
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import kernel


class Evidence(NamedTuple):
    """Tables are indexed [start + 1, length - 1], as the chart's word 0 is `<s>`."""

    trees: int
    crossing: Array
    dissent: Array  # [..., column]
    columns: Array  # By label of the grammar. Column 0 is for those that no tree has.
    first_tree: Array
    labels: list[str]  # Of its nodes.


class EvidenceReader:
    """Reads trees in terms of one grammar's labels."""

    def __init__(self, grammar: TreeGrammar) -> None:
        names = [source_label(label) for label in grammar.table.labels]
        self._ids = {name: index for index, name in enumerate(dict.fromkeys(names))}
        self._sides = np.array([self._ids[name] for name in names])
        self._strict = grammar.strict
        self._absent = len(self._ids)
        self._fallback = self._absent if self._strict else self._ids.get(CATCH_ALL, self._absent)
        nothing = np.zeros((0, 0)), np.zeros((0, 0, 0), np.uint8), np.zeros(0, np.int32)
        self.none = Evidence(1, *nothing, np.zeros((0, 3), np.int32), [])

    def read(self, trees: Ragged, labels: list[str], length: int, width: int) -> Evidence:
        codes, crossing = _survey(trees, length, width)
        nodes = trees.values[trees.values[:, STOP] - trees.values[:, START] <= width]
        node_codes = constituent_code(nodes[:, LABEL].astype(np.int64))
        distinct, which = np.unique(np.append(codes, node_codes), return_inverse=True)
        ids = np.array([self._ids.get(spell(c, labels), self._fallback) for c in distinct.tolist()])
        column_of = np.zeros(self._absent + 1, np.int32)
        present = np.unique(ids[ids != self._absent])
        column_of[present] = np.arange(1, len(present) + 1)
        columns = column_of[ids][which]
        # A strict grammar has no name for most spans, and the trees no opinion of them.
        named = (codes >> FORM_SHIFT == CONSTITUENT) | (not self._strict)
        dissent = _tally(
            columns[: codes.size].reshape(codes.shape),
            named,
            nodes,
            columns[codes.size :],
            len(present) + 1,
        )
        return Evidence(trees.size, crossing, dissent, column_of[self._sides], trees.row(0), labels)


@kernel
def _survey(trees: Ragged, length: int, width: int) -> tuple[Array, Array]:
    """Each tree's code for each span, and the share of trees that each span crosses."""
    count = len(trees.offsets) - 1
    codes = np.empty((count, length, width), np.int64)
    crossing = np.zeros((length + 1, width))
    for tree in range(count):
        nodes = trees.values[trees.offsets[tree] : trees.offsets[tree + 1]]
        names, enclosing = name_spans(nodes, length, width)
        for start in range(length):
            for size in range(width):
                codes[tree, start, size] = names[start, size]
                stop = min(start + size + 1, length)
                leaves = enclosing[start] >= 0 and nodes[enclosing[start], STOP] < stop
                enters = enclosing[stop] >= 0 and nodes[enclosing[stop], START] > start
                crossing[start + 1, size] += (leaves or enters) / count
    return codes, crossing


@kernel
def _tally(columns: Array, named: Array, nodes: Array, node_columns: Array, size: int) -> Array:
    """Count the trees that name each span, less those that use each column for it."""
    count, length, width = columns.shape
    dissent = np.zeros((length + 1, width, size), np.uint8)
    for tree in range(count):
        for start in range(length):
            for span in range(width):
                if named[tree, start, span]:
                    for column in range(size):
                        dissent[start + 1, span, column] += 1
                    if columns[tree, start, span]:
                        dissent[start + 1, span, columns[tree, start, span]] -= 1
    for node in range(1, len(nodes)):  # The lower labels of a unary chain fit its span too.
        start, stop, column = nodes[node, START], nodes[node, STOP], node_columns[node]
        if column and nodes[node - 1, START] == start and nodes[node - 1, STOP] == stop:
            row = dissent[start + 1, stop - start - 1]
            row[column] = max(row[column] - 1, 0)
    return dissent
