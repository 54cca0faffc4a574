"""All the derivations of a sentence pair."""

import math
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from synmt.chart.evidence import EvidenceReader
from synmt.chart.forest import ChartForest
from synmt.corpus.trees import Parse
from synmt.corpus.vocabulary import UNKNOWN
from synmt.forest.hypergraph import EDGE, MAX_ROOM, NODE, NONE, Arena, Hypergraph, finish
from synmt.grammar.filtering import usable_rules
from synmt.grammar.inversion import nonlinear_rules
from synmt.grammar.labels import GLUE, GOAL
from synmt.grammar.model import RuleModel
from synmt.grammar.translation import Translation, copy_ids
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.pairs.chart import TOO_LARGE, Node, PairChart
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError, NoDerivationError

MAX_TOKENS = 1000
_MOST_LISTED = 100_000
_MOST_PARTS_NAMED = 8


@dataclass(frozen=True, eq=False, repr=False)
class PairForest(ChartForest):
    """A forest whose derivations all give one target. Its scores are log probabilities."""

    @property
    def probability(self) -> float:
        """The sum over all derivations. `total()` is its logarithm."""
        return math.exp(self.total()) if self.total() < 700 else math.inf

    def derivations(self, n: int | None = None) -> list[Translation]:
        """All the derivations, or the `n` most probable, best first."""
        count = self.count() if n is None else n
        if n is None and count > _MOST_LISTED:
            raise InputError(f"{count:,} derivations are too many to list; ask for the best few")
        return self.kbest(count, distinct=False)


def bare(model: RuleModel) -> TreeGrammar:
    """A grammar's rules alone. It is made once, and lives and dies with the grammar."""
    if not isinstance(model, TreeGrammar):
        raise InputError(f"expected a grammar, not a {type(model).__name__}")
    if "bare" not in model.scratch:
        model.scratch["bare"] = replace(model, language_model=None, parser=None, rescorer=None)
    return model.scratch["bare"]


def biparse(grammar: TreeGrammar, source: Any, target: Any) -> PairForest:
    """The forest of a pair of sentences. If it has none, the error says which part is at fault."""
    grammar = bare(grammar)
    table = grammar.table
    words, wanted = grammar.prepare(source).words, grammar.prepare_target(target).words
    if max(len(words), len(wanted)) > MAX_TOKENS:
        raise InputError(f"the pair is too long; the limit is {MAX_TOKENS:,} tokens a side")
    if "biparser" not in grammar.scratch:
        grammar.scratch["biparser"] = len(nonlinear_rules(table)) > 0, EvidenceReader(grammar).none
    drops, evidence = grammar.scratch["biparser"]
    ids = table.source_vocabulary.encode(words).tolist()
    outputs = copy_ids(grammar, [*wanted, *words]).tolist()

    rules = usable_rules(table, [words])
    sources = table.sources.pool.take(table.sources.ids[rules])
    has_own_rule = set(sources.values[sources.offsets[:-1][sources.lengths == 1]].tolist())
    has_own_rule.discard(UNKNOWN)
    copies = [None if n in has_own_rule else outputs[len(wanted) + i] for i, n in enumerate(ids)]
    if not drops:
        targets = table.targets.pool.take(table.targets.ids[rules])
        fits = (targets.values <= UNKNOWN) | np.isin(targets.values, outputs[: len(wanted)])
        rules = rules[targets.sums(~fits) == 0]
    chart = PairChart(grammar, rules, ids, outputs[: len(wanted)], copies, drops)
    if chart.goal is None:
        raise NoDerivationError(f"no derivation: {_fault(grammar, chart, words, wanted)}")
    graph = _hypergraph(grammar, chart.nodes[: chart.goal + 1], copy_ids(grammar, words))
    return PairForest(graph, grammar, Parse(words), evidence)


def _hypergraph(grammar: TreeGrammar, nodes: list[Node], copies: Array) -> Hypergraph:
    """What leads to the last node."""
    needed = {len(nodes) - 1}
    for number in reversed(range(len(nodes))):
        if number in needed:
            needed.update(tail for _, tails in nodes[number].edges for tail in tails)
    edges = [edge for number in sorted(needed) for edge in nodes[number].edges]
    sizes, arity = [len(rules) for rules, _ in edges], max(len(tails) for _, tails in edges) or 1
    if sum(sizes) > MAX_ROOM:
        raise InputError(TOO_LARGE)
    rules = np.fromiter(chain.from_iterable(rules for rules, _ in edges), np.int32)
    padded = np.array([(*tails, *[NONE] * (arity - len(tails))) for _, tails in edges], np.int32)
    tails = padded.repeat(sizes, axis=0)
    arena = Arena(np.zeros(len(nodes), NODE), np.zeros(len(rules), EDGE), tails)
    scores, best, first = grammar.log_probabilities[rules], np.zeros(len(nodes) + 1), 0
    arena.edges["rule"], arena.edges["score"], arena.edges["next"] = rules, scores, NONE
    for number in sorted(needed):
        start, stop, label, _, edges = nodes[number]
        own = slice(first, first + sum(len(rules) for rules, _ in edges))
        totals = scores[own] + best[tails[own]].sum(axis=1)
        order = first + np.argsort(-totals, kind="stable")
        arena.edges["next"][order[:-1]] = order[1:]
        best[number], first = totals.max(), own.stop
        arena.nodes[number] = best[number], 0, 0, label, order[0], start, stop, 0
    copies = np.append(np.int32(UNKNOWN), copies)
    return finish(arena, len(nodes) - 1, True, *grammar.table.targets, copies, False)


def _fault(grammar: TreeGrammar, chart: PairChart, source: list[str], target: list[str]) -> str:
    """The words that no derivable part of the pair holds, or else the largest parts."""
    labels = grammar.table.labels
    parts = {
        (node.start - 1, node.stop - 1, node.text): labels[node.label]
        for node in chart.nodes
        if node.text is not None and labels[node.label] not in (GLUE, GOAL)
    }
    used = np.unique(grammar.table.targets.pool.values)
    copied = source if any(rule.passes_through for rule in grammar.frame) else []
    known = {*grammar.table.target_vocabulary.decode(used[used > UNKNOWN]), *copied}
    lacking = (
        [word for word in source if not (copied or grammar.knows(word))],
        [word for word in target if word not in known],
    )
    if any(lacking):
        return f"the grammar lacks {_listed(*lacking)}"
    named, reach = [], 0
    for start, stop, text in sorted(parts, key=lambda part: (part[0], -part[1], -len(part[2]))):
        if stop > reach:
            at, reach = chart.target.index(text) - 1, stop
            sides = " ".join(source[start:stop]), " ".join(target[at : at + len(text)])
            named.append(f"{parts[start, stop, text]} {sides[0]!r} ||| {sides[1]!r}")
    letters = set("".join(text for *_, text in parts))
    left = (
        [word for i, word in enumerate(source) if not any(a <= i < b for a, b, _ in parts)],
        [word for i, word in enumerate(target, 1) if chart.target[i] not in letters],
    )
    more = ", ..." * (len(named) > _MOST_PARTS_NAMED)
    derived = f"the grammar derives {', '.join(named[:_MOST_PARTS_NAMED]) or 'no part'}{more}"
    if any(left):
        return f"nothing covers {_listed(*left)}; {derived}"
    return f"{derived}, but no rule makes the whole pair of that"


def _listed(source: list[str], target: list[str]) -> str:
    sides = ("source", source), ("target", target)
    return " and ".join(
        f"the {name}'s {', '.join(map(repr, dict.fromkeys(words)))}"
        for name, words in sides
        if words
    )
