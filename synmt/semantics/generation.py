"""Chart generation (Kay 1996): every sentence of a grammar that has a given meaning.

An item is a label and a meaning where a parser's would have a span. It is kept only if it could
be a part of the goal.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product
from typing import TYPE_CHECKING

import numpy as np

from synmt.corpus.trees import Node, Parse
from synmt.forest.forest import Forest
from synmt.forest.hypergraph import EDGE, NODE, NONE, Hypergraph
from synmt.forest.kbest import kbest
from synmt.grammar.rule import Gap, Rule
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.runtime.arrays import Ragged, offsets_of
from synmt.runtime.errors import InputError, NoDerivationError
from synmt.semantics.facts import Facts
from synmt.semantics.lambda_grammar import rule_term
from synmt.semantics.lambdas import Logic, canonical, reduced, to_expression, walk

if TYPE_CHECKING:
    from nltk import Tree

_MOST_STEPS = 300_000

Item = tuple[str, Logic]
Edge = tuple[int, tuple[Item, ...]]  # A rule's number, and what fills its gaps.


@dataclass(frozen=True)
class Generated:
    """A sentence that has the meaning."""

    parse: Parse
    score: float

    @property
    def tokens(self) -> list[str]:
        return self.parse.words

    @property
    def tree(self) -> "Tree":
        return self.parse.to_tree()

    def __str__(self) -> str:
        return " ".join(self.tokens)


@dataclass(frozen=True, eq=False, repr=False)
class GenerationForest(Forest):
    grammar: TreeGrammar
    items: list[Item]  # By node.

    def kbest(self, n: int) -> list[Generated]:
        """The `n` best distinct sentences."""
        if n < 1:
            raise InputError(f"n must be at least 1, not {n}")
        found = kbest(self.graph, n, distinct=True)
        return [
            Generated(self._parse(iter(found.edges.row(rank).tolist()), 0), score)
            for rank, score in enumerate(found.scores.tolist())
        ]

    def _parse(self, edges: Iterator[int], start: int) -> Parse:
        rule = self.grammar.table[self.graph.edges["rule"][next(edges)]]
        words: list[str] = []
        nodes: list[Node] = []
        for symbol in rule.source:
            if isinstance(symbol, Gap):
                child = self._parse(edges, start + len(words))
                words += child.words
                nodes += child.nodes
            else:
                words.append(str(symbol))
        return Parse(words, [(rule.label, start, start + len(words)), *nodes])

    def node_label(self, node: int) -> str:
        label, meaning = self.items[node]
        return f"{label} {to_expression(meaning)}"

    def edge_label(self, edge: int) -> str:
        return str(self.grammar.table[self.graph.edges["rule"][edge]])


def generation_forest(grammar: TreeGrammar, meaning: Logic) -> GenerationForest:
    goal = canonical(reduced(meaning))
    chart = _fill(grammar, goal)
    if (grammar.start, goal) not in chart:
        known = {part for rule in _rules(grammar).values() for part in walk(rule_term(rule))}
        lacking = sorted({part for part in walk(goal) if isinstance(part, str)} - known)
        cause = f"the grammar lacks {', '.join(lacking)}" if lacking else "its parts do not combine"
        raise NoDerivationError(f"no sentence means {to_expression(reduced(meaning))}: {cause}")
    return _packed(grammar, _acyclic(chart, (grammar.start, goal)))


def _rules(grammar: TreeGrammar) -> dict[int, Rule]:
    if "lambda rules" not in grammar.scratch:
        numbers = np.flatnonzero(~grammar.table.framing).tolist()
        grammar.scratch["lambda rules"] = {number: grammar.table[number] for number in numbers}
    return grammar.scratch["lambda rules"]


def _fill(grammar: TreeGrammar, goal: Logic) -> dict[Item, list[Edge]]:
    wanted, rules, steps = Facts(goal), _rules(grammar), count()
    chart: dict[Item, list[Edge]] = {}
    agenda: list[Item] = []
    done: dict[str, list[Item]] = defaultdict(list)
    users: dict[str, list[tuple[int, int]]] = defaultdict(list)
    results: dict[tuple[Logic, ...], Logic | None] = {}  # Rules differ mostly in their labels.

    def apply(number: int, children: tuple[Item, ...]) -> None:
        if next(steps) > _MOST_STEPS:
            raise NoDerivationError("the meaning has too many parts to generate from")
        key = rule_term(rules[number]), *(meaning for _, meaning in children)
        if key not in results:
            result = canonical(reduced(key[0], key[1:]))
            results[key] = result if wanted.allow(Facts(result)) else None
        if (meaning := results[key]) is not None:
            item = rules[number].label, meaning
            agenda.extend([item] * (item not in chart))
            chart.setdefault(item, []).append((number, children))

    for number, rule in rules.items():
        if all(part in wanted.symbols for part in walk(rule_term(rule)) if isinstance(part, str)):
            for place, gap in enumerate(rule.gaps):
                users[gap.label].append((number, place))
            if not rule.gaps:
                apply(number, ())
    for item in agenda:
        done[item[0]].append(item)
        for number, place in users[item[0]]:
            choices = [done[gap.label] for gap in rules[number].gaps]
            choices[place] = [item]
            for children in product(*choices):
                if item not in children[:place]:
                    apply(number, children)
    return chart


def _acyclic(chart: dict[Item, list[Edge]], goal: Item) -> dict[Item, list[Edge]]:
    """What leads to the goal, tails first. Words that mean nothing would otherwise loop."""
    kept: dict[Item, list[Edge]] = {}

    def visit(item: Item, above: set[Item]) -> bool:
        if item not in kept and item not in above:
            path = above | {item}
            edges = [edge for edge in chart[item] if all(visit(tail, path) for tail in edge[1])]
            kept.update({item: sorted(edges, key=lambda edge: edge[0])} if edges else {})
        return item in kept

    visit(goal, set())
    return kept


def _packed(grammar: TreeGrammar, chart: dict[Item, list[Edge]]) -> GenerationForest:
    rules, ids = _rules(grammar), {item: node for node, item in enumerate(chart)}
    words, best = grammar.table.source_vocabulary.ids, dict.fromkeys(chart, 0.0)

    def score(edge: Edge) -> float:
        return grammar.rule_score(rules[edge[0]]) + sum(best[tail] for tail in edge[1])

    ordered: list[Edge] = []
    nodes = np.zeros(len(chart), NODE)
    for item, found in chart.items():
        found.sort(key=score, reverse=True)
        nodes["score"][ids[item]] = best[item] = score(found[0])
        ordered += found
    edges = np.zeros(len(ordered), EDGE)
    edges["rule"] = [number for number, _ in ordered]
    edges["score"] = [grammar.rule_score(rules[number]) for number, _ in ordered]
    tails = np.full((len(edges), max(1, *(len(e[1]) for e in ordered))), NONE, np.int32)
    for row, (_, children) in zip(tails, ordered, strict=True):
        row[: len(children)] = [ids[child] for child in children]
    outputs = [
        [-s.number if isinstance(s, Gap) else words[str(s)] for s in rules[number].source]
        for number, _ in ordered
    ]
    first_edges = offsets_of([len(found) for found in chart.values()])
    graph = Hypergraph(nodes, first_edges, edges, tails, Ragged.of(outputs))
    return GenerationForest(graph, grammar, list(chart))
