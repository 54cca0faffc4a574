"""The forest as users see it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from synmt.forest.display import Drawable, add_node, new_graph
from synmt.forest.hypergraph import NONE, Hypergraph
from synmt.forest.semirings import (
    COUNTING,
    LOG,
    VITERBI,
    InsideOutside,
    Semiring,
    heads_of,
    inside_outside,
)
from synmt.runtime.arrays import Array

if TYPE_CHECKING:
    from synmt.forest.display import Graph


@dataclass(frozen=True, eq=False, repr=False)
class Forest(Drawable):
    """The derivations that a search kept, packed. Nodes and edges are numbered from 0."""

    graph: Hypergraph

    def __repr__(self) -> str:
        return f"<Forest of {len(self.graph.nodes):,} nodes and {len(self.graph.edges):,} edges>"

    def inside_outside(
        self, semiring: Semiring = LOG, weights: Array | None = None
    ) -> InsideOutside:
        """Sum over derivations. By default an edge's weight is its score."""
        weights = self.graph.edges["score"] if weights is None else np.asarray(weights)
        return inside_outside(self.graph, semiring, weights)

    def count(self) -> int:
        """How many derivations there are, exactly."""
        return self.inside_outside(COUNTING, np.ones(len(self.graph.edges), object)).inside[-1]

    def total(self) -> float:
        """The logarithm of the sum of exp(score) over all derivations."""
        return float(self.inside_outside().inside[-1])

    def edge_posteriors(self, scale: float = 1.0) -> Array:
        """Each edge's expected use, if derivations are as likely as exp(scale * score)."""
        sums = self.inside_outside(LOG, scale * self.graph.edges["score"])
        return np.exp(sums.through - sums.inside[-1])

    def span_of(self, node: int) -> tuple[int, int]:
        return int(self.graph.nodes["start"][node]), int(self.graph.nodes["stop"][node])

    def node_label(self, node: int) -> str:
        return str(self.graph.nodes["label"][node])

    def edge_label(self, edge: int) -> str:
        return str(self.graph.edges["rule"][edge])

    def to_networkx(self, limit: int | None = None) -> "Graph":
        """Each node points to its hyperedges, and each hyperedge to its tails.

        `limit` keeps that many of the best hyperedges, and the rest of their best derivations.
        """
        nodes, _, edges, tails, _ = self.graph
        kept = np.arange(len(edges)) if limit is None else self._best_edges(limit)
        graph, heads, posteriors = new_graph(), heads_of(self.graph), self.edge_posteriors()
        for node in np.unique(heads[kept])[::-1].tolist():
            (start, stop), score = self.span_of(node), float(nodes["score"][node])
            label = self.node_label(node)
            add_node(graph, f"node:{node}", "node", label, start=start, stop=stop, score=score)
        for edge in kept.tolist():
            scores = {"score": float(edges["score"][edge]), "posterior": float(posteriors[edge])}
            id_ = add_node(graph, f"edge:{edge}", "rule", self.edge_label(edge), **scores)
            graph.add_edge(f"node:{heads[edge]}", id_, kind="rewrites")
            for number, tail in enumerate(tails[edge].tolist(), 1):
                if tail != NONE:
                    graph.add_edge(id_, f"node:{tail}", kind="gap", number=number)
        return graph

    def _best_edges(self, count: int) -> Array:
        heads, tails = heads_of(self.graph), self.graph.tails
        ranking = np.argsort(-self.inside_outside(VITERBI).through, kind="stable")
        nodes, firsts = np.unique(tails[ranking], return_index=True)
        best_user = dict(
            zip(nodes.tolist(), ranking[firsts // tails.shape[1]].tolist(), strict=True)
        )
        kept: set[int] = set()
        wanted = ranking[:count].tolist()
        while wanted:
            if (edge := wanted.pop()) not in kept:
                kept.add(edge)
                wanted.append(best_user.get(int(heads[edge]), edge))
                wanted += self.graph.first_edges[tails[edge][tails[edge] != NONE]].tolist()
        return np.array(sorted(kept), np.int64)
