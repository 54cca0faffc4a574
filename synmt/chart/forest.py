"""Reads derivations, features and trees off the chart's forest."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from synmt.chart.evidence import Evidence
from synmt.chart.links import derivation_links
from synmt.chart.trees import derived_source, derived_target
from synmt.corpus.trees import Parse
from synmt.forest.hypergraph import NONE
from synmt.forest.kbest import Derivations, kbest
from synmt.grammar.derivation import Derivation
from synmt.grammar.labels import GLUE, GOAL, WILDCARD
from synmt.grammar.rule import Gap, Marker, Rule, Symbol
from synmt.grammar.table import FeatureRows
from synmt.grammar.translation import Translation, TranslationForest
from synmt.grammar.tree_grammar import (
    CROSSING,
    GAP_MISMATCH,
    LABEL_MISMATCH,
    SUBSTITUTION,
    WRONG_ROOT,
    TreeGrammar,
)
from synmt.rescoring.model import FEATURES as RESCORER_FEATURES
from synmt.runtime.arrays import Array, Ragged

RESCORED = 50  # How many of the best translations a rescorer sees.


@dataclass(frozen=True, eq=False, repr=False)
class ChartForest(TranslationForest):
    model: TreeGrammar
    evidence: Evidence

    def best(self) -> Translation:
        return self.kbest(1)[0] if self.model.rescorer else super().best()

    def kbest(self, n: int, distinct: bool = True) -> list[Translation]:
        """A grammar's rescorer reranks the forest's best, and adds its features to their scores."""
        if not self.model.rescorer or n < 1:
            return super().kbest(n, distinct)
        found = kbest(self.graph, max(n, RESCORED), distinct)
        weights = [self.model.weight_of(name) for name in RESCORER_FEATURES]
        gains = (self._rescore(found, super().features(found)) * weights).sum(axis=1)
        found = found._replace(scores=found.scores + gains)
        return self.translations(found.take(np.argsort(-found.scores, kind="stable")[:n]))

    def features(self, found: Derivations) -> FeatureRows:
        searched = super().features(found)
        if not self.model.rescorer:
            return searched
        ids = [self.model.feature_ids[name] for name in RESCORER_FEATURES]
        return searched.beside(ids, self._rescore(found, searched))

    def _rescore(self, found: Derivations, searched: FeatureRows) -> Array:
        rescorer = self.model.rescorer
        assert rescorer
        source = self.model.table.source_vocabulary.encode(self.source.words)
        links = derivation_links(self.graph, found, self.model.table)
        tree, labels = self.evidence.first_tree, self.evidence.labels
        shift = np.array([rescorer.reweighting.get(name, 0.0) for name in self.model.feature_names])
        scores = rescorer.scores(source, tree, labels, found.words, links)
        return np.column_stack([scores, searched.dot(shift)])

    def step_features(self, steps: Ragged) -> dict[str, Array]:
        graph, states = self.graph, self.model.states
        edges, which = np.unique(steps.values, return_inverse=True)
        heads, tails = graph.nodes[self.heads[edges]], graph.tails[edges]
        pool, ids = self.model.table.signatures
        places = pool.offsets[ids[graph.edges["rule"][edges]]]
        gaps = pool.values[places[:, None] + np.cumsum(tails != NONE, axis=1)]
        children, costly = graph.nodes[tails], (tails != NONE) & (states[gaps] != WILDCARD)
        features = {SUBSTITUTION: (costly & (states[gaps] != states[children["label"]])).sum(1)}
        if self.model.root_labels:
            is_whole = (heads["start"] == 1) & (heads["stop"] == len(self.source.words) + 1)
            features[WRONG_ROOT] = is_whole & self.model.wrong_roots[pool.values[places]]
        trees, crossing, dissent, columns, *_ = self.evidence
        if len(dissent):
            features[CROSSING] = crossing[self._cells(heads)]
            features[LABEL_MISMATCH] = (
                dissent[*self._cells(heads), columns[pool.values[places]]] / trees
            )
            per_gap = dissent[*self._cells(children), columns[gaps]]
            features[GAP_MISMATCH] = (per_gap * costly).sum(1) / trees
        return {name: values[which] for name, values in features.items()}

    def _cells(self, nodes: Array) -> tuple[Array, Array]:
        """Where the evidence has these nodes' spans; row 0, which is empty, if they frame."""
        inside = (nodes["start"] > 0) & (nodes["stop"] <= len(self.source.words) + 1)
        return nodes["start"] * inside, (nodes["stop"] - nodes["start"] - 1) * inside

    def derivation(self, edges: Array) -> Derivation:
        """The framing rules become one `<glue>` rule at the root, or none if they do nothing."""
        graph, length = self.graph, len(self.source.words)
        done: list[Derivation] = []
        for edge, head in zip(edges[::-1], self.heads[edges[::-1]], strict=True):
            rule, node = self.rule(graph.edges["rule"][edge]), graph.nodes[head]
            span = max(int(node["start"]) - 1, 0), min(int(node["stop"]) - 1, length)
            done.append(Derivation(rule, *span, [done.pop() for _ in rule.gaps]))
        return _flatten_frame(done[0])

    def source_parse(self, derivation: Derivation) -> Parse:
        words, parser = self.source.words, self.model.parser
        if self.source.nodes:
            return self.source
        if parser and words:
            return Parse(
                words, [(parser.labels[n], i, j) for n, i, j in parser.best(words).tolist()]
            )
        return derived_source(self.model, derivation, words)

    def target_parse(self, derivation: Derivation, words: list[str]) -> Parse:
        return derived_target(self.model, derivation, words)


def _flatten_frame(goal: Derivation) -> Derivation:
    features: Counter[str] = Counter()
    source: list[Symbol] = []
    target: list[Symbol] = []
    children: list[Derivation] = []
    chain = [goal]  # Only a rule's first gap can start at <s>, so the frame branches left.
    while chain[-1].children and chain[-1].children[0].rule.label in (GLUE, GOAL):
        chain.append(chain[-1].children[0])
    for step in reversed(chain):
        features.update(step.rule.features)
        spliced: dict[Symbol, tuple[list[Symbol], list[Symbol]]] = {}
        for gap, child in zip(step.rule.gaps, step.children, strict=True):
            if child.rule.label in (GLUE, GOAL):
                spliced[gap] = source, target
            else:
                children.append(child)
                renumbered = Gap(child.rule.label, len(children))
                spliced[gap] = [renumbered], [renumbered]
        source, target = (
            [
                part
                for symbol in symbols
                if not isinstance(symbol, Marker)
                for part in (spliced[symbol][side] if symbol in spliced else [symbol])
            ]
            for side, symbols in enumerate((step.rule.source, step.rule.target))
        )
    if len(source) == len(children) == 1 and source == target and not any(features.values()):
        return children[0]
    rule = Rule(GLUE, tuple(source), tuple(target), dict(features))
    return Derivation(rule, goal.start, goal.stop, children)
