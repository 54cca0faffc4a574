"""A forest as arrays: while a decoder grows it, and once it is finished."""

from typing import NamedTuple

import numpy as np

from synmt.corpus.vocabulary import BEGIN, END, UNKNOWN
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import inline, kernel

NONE = -1
MAX_ROOM = 1 << 25  # Records in any one array of a search.

NODE = np.dtype(
    [
        ("score", np.float64),  # Of its best derivation.
        ("left", np.int32),  # The language model's state.
        ("right", np.int32),
        ("label", np.int32),
        ("edge", np.int32),  # The best; the others follow by `next`.
        ("start", np.int16),  # The source words that its edges' rules span.
        ("stop", np.int16),
        ("last", np.int32),  # In a list of nodes that is sorted best first.
    ]
)
EDGE = np.dtype([("score", np.float64), ("rule", np.int32), ("next", np.int32)])


class Arena(NamedTuple):
    """Room for a growing forest, in which every node comes after its tails."""

    nodes: Array
    edges: Array  # `score` leaves out the tails' scores.
    tails: Array  # [edge, child], padded with NONE.

    @classmethod
    def of_size(cls, edges: int, arity: int) -> "Arena":
        return cls(np.zeros(edges, NODE), np.zeros(edges, EDGE), np.zeros((edges, arity), np.int32))


class Hypergraph(NamedTuple):
    """The nodes that lead to the root, which is the last of them."""

    nodes: Array
    first_edges: Array  # Node `n` has the edges from `first_edges[n]` to `first_edges[n + 1]`.
    edges: Array
    tails: Array
    outputs: Ragged  # By edge: word ids, and -n for the output of tail number n.


@inline
def link_edge(edges: Array, node: np.void, edge: int, score: float) -> None:
    """Add an edge whose best derivation has `score` to a node, keeping the best edge first."""
    if node["edge"] == NONE or score > node["score"]:
        edges[edge].next = node["edge"]
        node["edge"], node["score"] = edge, score
    else:
        edges[edge].next = edges[node["edge"]].next
        edges[node["edge"]].next = edge


@kernel
def finish(
    arena: Arena,
    root: int,
    whole: bool,
    targets: Ragged,
    target_ids: Array,
    copies: Array,
    continues: bool,
) -> Hypergraph:
    """Copy out what leads to `root`: every edge if `whole`, or else the best derivation.

    An edge's output is its rule's target, in which UNKNOWN becomes `copies[start]`. If
    `continues`, as with phrases, that follows the output of the edge's one tail.
    """
    ids = np.zeros(root + 1, np.int32)
    ids[root] = 1
    node_count = edge_count = output_count = 0
    for node in range(root, -1, -1):
        edge = arena.nodes[node].edge if ids[node] else NONE
        node_count += ids[node]
        while edge != NONE:
            for tail in arena.tails[edge]:
                if tail != NONE:
                    ids[tail] = 1
            target = target_ids[arena.edges[edge].rule]
            output_count += targets.offsets[target + 1] - targets.offsets[target] + 1
            edge_count += 1
            edge = arena.edges[edge].next if whole else NONE

    nodes, first_edges = np.empty(node_count, NODE), np.zeros(node_count + 1, np.int64)
    edges = np.empty(edge_count, EDGE)
    tails = np.empty((edge_count, arena.tails.shape[1]), np.int32)
    symbols, offsets = np.empty(output_count, np.int32), np.zeros(edge_count + 1, np.int64)
    node_count = edge_count = size = 0
    for node in range(root + 1):
        if not ids[node]:
            continue
        ids[node], nodes[node_count] = node_count, arena.nodes[node]
        edge = arena.nodes[node].edge
        while edge != NONE:
            edges[edge_count] = arena.edges[edge]
            for child in range(tails.shape[1]):
                tail = arena.tails[edge, child]
                tails[edge_count, child] = NONE if tail == NONE else ids[tail]
            target = target_ids[arena.edges[edge].rule]
            if continues and tails[edge_count, 0] != NONE:
                symbols[size] = -1
                size += 1
            for symbol in targets.values[targets.offsets[target] : targets.offsets[target + 1]]:
                symbols[size] = copies[arena.nodes[node].start] if symbol == UNKNOWN else symbol
                size += symbol not in (BEGIN, END)
            edge_count += 1
            offsets[edge_count] = size
            edge = arena.edges[edge].next if whole else NONE
        node_count += 1
        first_edges[node_count] = edge_count
    return Hypergraph(nodes, first_edges, edges, tails, Ragged(symbols[:size], offsets))
