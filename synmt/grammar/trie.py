"""A trie of the rules' source sides.

Its symbols are words and *kinds* of gap. Only labels of one kind can stand in for each other:
under strict matching each label is its own kind, and under soft matching they all share one.
"""

from typing import NamedTuple

import numpy as np

from synmt.grammar.table import GAP, RuleTable
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.grouping import run_ids, run_starts, sorted_by
from synmt.runtime.jit import lean
from synmt.runtime.tables import Interner, new_table, pair_key, set_default

ROOT = 0
KIND, CHILD = 0, 1  # The columns of a gap arc.


class Trie(NamedTuple):
    word_arcs: Array  # (node, word) -> node
    gap_arcs: Ragged  # By node.


def build_trie(table: RuleTable, kinds: Array) -> tuple[Trie, Array]:
    """The trie, and the node at which each rule's source ends."""
    signatures = table.signatures.pool
    is_gap = np.ones(len(signatures.values), np.bool_)
    is_gap[signatures.offsets[:-1]] = False
    patterns = Interner()
    pattern = patterns.add(signatures.with_values(kinds[signatures.values]).where(is_gap))
    columns = table.sources.ids, pattern[table.signatures.ids]
    order = sorted_by(*columns)
    starts = run_starts(*(column[order] for column in columns))
    paths = table.sources.pool.take(columns[0][order[starts]])
    paths.values[paths.values == GAP] -= patterns.rows.take(columns[1][order[starts]]).values

    arcs = np.empty((len(paths.values) + 1, 2), np.int32)
    ends = np.empty(paths.size, np.int32)
    usual = min(len(paths.values), paths.size * 5 // 4)  # Most prefixes are sources themselves.
    size = _insert(paths, new_table(usual), arcs[: usual + 1], ends) or _insert(
        paths, new_table(len(paths.values)), arcs, ends
    )
    parents, symbols = arcs[1:size].T
    children = np.arange(1, size, dtype=np.int32)
    words, gaps = np.flatnonzero(symbols >= 0), np.flatnonzero(symbols < 0)
    word_arcs = new_table(len(words))
    _index_arcs(word_arcs, arcs, children[words])
    gaps = sorted_by(parents, order=gaps)
    gap_arcs = np.stack([GAP - symbols[gaps], children[gaps]], axis=1)
    offsets = offsets_of(np.bincount(parents[gaps], minlength=size))
    nodes = np.empty(len(table), np.int32)
    nodes[order] = ends[run_ids(starts)]
    return Trie(word_arcs, Ragged(gap_arcs, offsets)), nodes


@lean
def _insert(paths: Ragged, children: Array, arcs: Array, ends: Array) -> int:
    """Note each new node's (parent, symbol) in `arcs`, and count the nodes. 0 if it is full."""
    size = 1
    for path in range(len(ends)):
        node = ROOT
        for symbol in paths.values[paths.offsets[path] : paths.offsets[path + 1]]:
            child = set_default(children, pair_key(node, symbol), size)
            if child == size:
                if size == len(arcs):
                    return 0
                arcs[child, 0], arcs[child, 1] = node, symbol
                size += 1
            node = child
        ends[path] = node
    return size


@lean
def _index_arcs(table: Array, arcs: Array, children: Array) -> None:
    for child in children:
        set_default(table, pair_key(arcs[child, 0], arcs[child, 1]), child)
