"""Two trees, their word links and their paired spans.

A rule, a translation and a hierarchical alignment all take this form to be looked at.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from synmt.corpus.trees import Parse
from synmt.corpus.vocabulary import RESERVED
from synmt.forest.display import add_node, new_graph
from synmt.grammar.derivation import Derivation, in_target, word_links
from synmt.grammar.labels import source_label, target_label
from synmt.grammar.rule import Gap, Marker, Rule

if TYPE_CHECKING:
    from synmt.forest.display import Graph

Span = tuple[int, int]

SOURCE, TARGET = SIDES = 0, 1
SIDE_NAMES = "source", "target"
_SIDE_LABELS = source_label, target_label


class Pair(NamedTuple):
    """Spans that translate each other. `number` is a step's in its derivation, or a gap's."""

    number: int
    label: str
    spans: tuple[Span, Span]


class Vertex(NamedTuple):
    id: str
    kind: str  # "constituent", "word" or "gap".
    text: str
    span: Span
    parent: str | None
    pair: Pair | None = None  # The pair that this vertex is one side of.


class Pairing(NamedTuple):
    parses: tuple[Parse, Parse]
    links: Sequence[tuple[int, int]]
    pairs: Sequence[Pair] = ()  # Nested, in preorder.
    gaps: Sequence[Pair] = ()  # The leaves that are a rule's nonterminals.

    @classmethod
    def of_derivation(cls, derivation: Derivation, source: Parse, target: Parse) -> "Pairing":
        numbers = {step: number for number, step in enumerate(derivation, 1)}
        pairs = [
            Pair(numbers[step], step.rule.label, ((step.start, step.stop), (at[0], at[-1])))
            for step, at in in_target(derivation)
        ]
        return cls((source, target), word_links(derivation), sorted(pairs))

    @classmethod
    def of_rule(cls, rule: Rule) -> "Pairing":
        gaps = [
            Pair(symbol.number, symbol.label, ((i, i + 1), (j, j + 1)))
            for i, symbol in enumerate(rule.source)
            for j, other in enumerate(rule.target)
            if isinstance(symbol, Gap) and symbol == other
        ]
        return cls((_fragment(rule, SOURCE), _fragment(rule, TARGET)), rule.links, gaps=gaps)

    def words(self, side: int, span: Span) -> list[str]:
        return self.parses[side].words[slice(*span)]

    def leaves(self, side: int) -> list[Vertex]:
        return [vertex for vertex in self.vertices(side) if vertex.kind != "constituent"]

    def vertices(self, side: int) -> list[Vertex]:
        """One side's constituents and leaves, in preorder."""
        words, nodes = self.parses[side]
        gaps = {gap.spans[side][0]: gap for gap in self.gaps}
        pairs = self._pairs_of_nodes(side)
        loose = [
            Vertex(f"{SIDE_NAMES[side]}:node{n}", "constituent", label, (i, j), None, pairs.get(n))
            for n, (label, i, j) in enumerate(nodes)
            if i < j
        ]
        for i, word in enumerate(words):
            kind = "gap" if i in gaps else "word"
            loose.append(Vertex(leaf_id(side, i), kind, word, (i, i + 1), None, gaps.get(i)))
        vertices: list[Vertex] = []
        path: list[Vertex] = []
        for vertex in sorted(loose, key=lambda vertex: (vertex.span[0], -vertex.span[1])):
            while path and path[-1].span[1] < vertex.span[1]:
                path.pop()
            vertices.append(vertex._replace(parent=path[-1].id if path else None))
            path.append(vertex)
        return vertices

    def _pairs_of_nodes(self, side: int) -> dict[int, Pair]:
        """Give each pair a node over its span: one with its label, or else the highest."""
        nodes = self.parses[side].nodes
        free: dict[Span, list[int]] = {}
        for number, (_, start, stop) in enumerate(nodes):
            free.setdefault((start, stop), []).append(number)
        taken = {}
        for pair in self.pairs:
            if chain := free.get(pair.spans[side]):
                label = _SIDE_LABELS[side](pair.label)
                chain.remove(node := next((n for n in chain if nodes[n][0] == label), chain[0]))
                taken[node] = pair
        return taken

    def innermost(self, side: int, span: Span) -> Pair | None:
        """The smallest pair around a span."""
        return next((p for p in reversed(self.pairs) if holds(p.spans[side], span)), None)

    def to_networkx(self) -> "Graph":
        graph = new_graph()
        sides = [self.vertices(side) for side in SIDES]
        for name, vertices in zip(SIDE_NAMES, sides, strict=True):
            for id_, kind, text, (start, stop), parent, _ in vertices:
                add_node(graph, id_, kind, text, side=name, start=start, stop=stop)
                if parent:
                    graph.add_edge(parent, id_, kind="child")
        add_links(graph, self.links)
        for gap in self.gaps:
            ends = leaf_id(SOURCE, gap.spans[SOURCE][0]), leaf_id(TARGET, gap.spans[TARGET][0])
            graph.add_edge(*ends, kind="pair", number=gap.number)
        sources = {v.pair: v.id for v in sides[SOURCE] if v.kind == "constituent"}
        for vertex in sides[TARGET]:
            if vertex.pair and vertex.pair in sources:
                number = vertex.pair.number
                graph.add_edge(sources[vertex.pair], vertex.id, kind="pair", number=number)
        return graph


def leaf_id(side: int, position: int) -> str:
    return f"{SIDE_NAMES[side]}:{position}"


def add_links(graph: "Graph", links: Iterable[tuple[int, int]]) -> None:
    graph.add_edges_from(((leaf_id(SOURCE, i), leaf_id(TARGET, j)) for i, j in links), kind="link")


def holds(outer: Span, inner: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _fragment(rule: Rule, side: int) -> Parse:
    """One side of a rule as a tree, under the rule's label unless its fragment has one root."""
    label = _SIDE_LABELS[side]
    words = [
        label(s.label) if isinstance(s, Gap) else RESERVED[s.value] if isinstance(s, Marker) else s
        for s in (rule.source, rule.target)[side]
    ] or ["ε"]
    nodes = list((rule.source_fragment, rule.target_fragment)[side])
    if not nodes or nodes[0][1:] != (0, len(words)):
        nodes.insert(0, (label(rule.label), 0, len(words)))
    return Parse(words, nodes)
