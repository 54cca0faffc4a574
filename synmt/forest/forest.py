"""The forest as users see it."""

from dataclasses import dataclass

import numpy as np

from synmt.forest.hypergraph import Hypergraph
from synmt.forest.semirings import COUNTING, LOG, InsideOutside, Semiring, inside_outside
from synmt.runtime.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class Forest:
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
