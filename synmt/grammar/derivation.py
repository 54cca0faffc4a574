"""Derivations: trees of rules, and the parse trees and word links that follow from them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from synmt.corpus.trees import Node
from synmt.forest.display import Drawable, add_node, new_graph
from synmt.grammar.rule import Gap, Rule

if TYPE_CHECKING:
    from synmt.forest.display import Graph

_DEEPEST_INDENT = 40


@dataclass(frozen=True, eq=False, repr=False)
class Derivation(Drawable):
    """A rule over the source words `start:stop`, and a derivation for each of its gaps."""

    rule: Rule
    start: int
    stop: int
    children: Sequence["Derivation"] = ()

    def walk(self) -> Iterator[tuple[int, "Derivation"]]:
        """Every step with its depth, in preorder."""
        stack = [(0, self)]
        while stack:
            depth, step = stack.pop()
            yield depth, step
            stack += [(depth + 1, child) for child in reversed(step.children)]

    def __iter__(self) -> Iterator["Derivation"]:
        return (step for _, step in self.walk())

    @property
    def rules(self) -> list[Rule]:
        return [step.rule for step in self]

    def __str__(self) -> str:
        return "\n".join(
            f"{'  ' * min(depth, _DEEPEST_INDENT)}{step.rule}" for depth, step in self.walk()
        )

    def __repr__(self) -> str:
        return f"<Derivation of words {self.start}:{self.stop} by {self.rule}>"

    def to_networkx(self) -> "Graph":
        """A tree of steps, numbered from 1 in preorder."""
        graph = new_graph()
        ids = {step: f"step:{number}" for number, step in enumerate(self, 1)}
        for step, id_ in ids.items():
            add_node(graph, id_, "rule", str(step.rule), start=step.start, stop=step.stop)
        for step, id_ in ids.items():
            for number, child in enumerate(step.children, 1):
                graph.add_edge(id_, ids[child], kind="gap", number=number)
        return graph

    @property
    def source_bounds(self) -> list[int]:
        """Where each source symbol starts in the sentence, then where the last one stops."""
        bounds = [self.start]
        for symbol in self.rule.source:
            is_gap = isinstance(symbol, Gap)
            bounds.append(self.children[symbol.number - 1].stop if is_gap else bounds[-1] + 1)  # type: ignore[union-attr]
        return bounds


class Placed(NamedTuple):
    """A step, and where on one side its symbols start and the last one stops."""

    step: Derivation
    bounds: list[int]


def in_source(derivation: Derivation) -> list[Placed]:
    return [Placed(step, step.source_bounds) for step in derivation]


def in_target(derivation: Derivation) -> list[Placed]:
    """The steps in the output's preorder. One that is copied occurs each time."""
    placed = [Placed(derivation, [])]
    path, position = placed[:], 0
    while path:
        step, bounds = path[-1]
        bounds.append(position)
        if len(bounds) > len(step.rule.target):
            path.pop()
        elif isinstance(symbol := step.rule.target[len(bounds) - 1], Gap):
            path.append(Placed(step.children[symbol.number - 1], []))
            placed.append(path[-1])
        else:
            position += 1
    return placed


def word_links(derivation: Derivation) -> list[tuple[int, int]]:
    links = []
    for step, target in in_target(derivation):
        source = step.source_bounds
        links += [(source[i], target[j]) for i, j in step.rule.links]
    return links


def tree_nodes(steps: list[Placed], fragment: Callable[[Rule], Sequence[Node]]) -> list[Node]:
    """Lay each rule's fragment over its words, and give the nodes in preorder."""
    nodes = [
        (label, bounds[start], bounds[stop])
        for step, bounds in steps
        for label, start, stop in fragment(step.rule)
        if bounds[start] < bounds[stop]
    ]
    return sorted(nodes, key=lambda node: (node[1], -node[2]))
