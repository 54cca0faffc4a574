"""The word links of many derivations at once."""

import numpy as np

from synmt.forest.hypergraph import NONE, Hypergraph
from synmt.forest.kbest import Derivations
from synmt.forest.semirings import heads_of
from synmt.grammar.table import GAP, Pooled, RuleTable
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import inline, kernel
from synmt.runtime.rows import enlarged, row_of

_STEP, _SYMBOL = 0, 1


def derivation_links(graph: Hypergraph, found: Derivations, table: RuleTable) -> Ragged:
    """For each derivation, its (source, target) links."""
    links = _walk(graph, heads_of(graph), found, table.sources, table.links)
    return links.with_values(links.values.reshape(-1, 2))


@inline
def _source_place(graph: Hypergraph, edge: int, start: int, pattern: Array, symbol: int) -> int:
    """Where a source symbol stands in the chart, whose word 0 is `<s>`."""
    place, gap = start, 0
    for earlier in pattern[:symbol]:
        place = graph.nodes[graph.tails[edge, gap]].stop if earlier == GAP else place + 1
        gap += earlier == GAP
    return place


@kernel
def _walk(
    graph: Hypergraph, heads: Array, found: Derivations, sources: Pooled, links: Pooled
) -> Ragged:
    """Go through each derivation in the order of its output."""
    values, offsets, size = np.empty(0, np.int32), np.zeros(len(found.scores) + 1, np.int64), 0
    for rank in range(len(found.scores)):
        edges = row_of(found.edges, rank)
        ends = np.empty(len(edges), np.int64)  # One past each step's last descendant.
        for step in range(len(edges) - 1, -1, -1):
            ends[step] = step + 1
            for tail in graph.tails[edges[step]]:
                ends[step] = ends[step] if tail == NONE else ends[ends[step]]
        path, depth, position = np.zeros((len(edges) + 1, 2), np.int64), 0, 0
        while depth >= 0:
            step, index = path[depth, _STEP], path[depth, _SYMBOL]
            edge = edges[step]
            output, rule = row_of(graph.outputs, edge), graph.edges[edge].rule
            path[depth, _SYMBOL] += 1
            if index == len(output):
                depth -= 1
            elif output[index] < 0:
                child = step + 1
                for _ in range(-output[index] - 1):
                    child = ends[child]
                depth += 1
                path[depth, _STEP], path[depth, _SYMBOL] = child, 0
            else:
                pairs, pattern = (
                    row_of(links.pool, links.ids[rule]),
                    row_of(sources.pool, sources.ids[rule]),
                )
                if size + len(pairs) > len(values):
                    values = enlarged(values, size + len(pairs))
                for pair in range(0, len(pairs), 2):
                    if pairs[pair + 1] == index:
                        start = graph.nodes[heads[edge]].start
                        values[size] = _source_place(graph, edge, start, pattern, pairs[pair]) - 1
                        values[size + 1] = position
                        size += 2
                position += 1
        offsets[rank + 1] = size // 2
    return Ragged(values[:size], offsets)
