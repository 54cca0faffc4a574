"""The greedy decoder's forest: one node, with an edge for each translation that was kept."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from synmt.corpus.trees import Parse
from synmt.forest.hypergraph import EDGE, NODE, NONE, Hypergraph
from synmt.grammar.derivation import Derivation
from synmt.grammar.labels import CATCH_ALL, SENTENCE
from synmt.grammar.rule import Gap, Rule, Symbol
from synmt.grammar.translation import TranslationForest
from synmt.runtime.arrays import Array, Ragged
from synmt.word.dictionary import GOAL_RULE, PASS_THROUGH_RULE
from synmt.word.hypothesis import NULL
from synmt.word.model import CHANNEL_FEATURES, WordModel


@dataclass(frozen=True, eq=False, repr=False)
class WordForest(TranslationForest):
    links: Array  # By edge and input word: an output position, or NULL.
    channel_features: Array  # By edge.

    @classmethod
    def of(
        cls,
        model: WordModel,
        source: Parse,
        scores: Array,
        outputs: Ragged,
        links: Array,
        channel_features: Array,
    ) -> Self:
        """The forest of some translations, of which the first is the best."""
        nodes, edges = np.zeros(1, NODE), np.zeros(len(scores), EDGE)
        nodes["score"], nodes["stop"] = scores[0], len(source.words)
        edges["score"], edges["rule"] = scores, len(model.table) + GOAL_RULE
        tails = np.full((len(edges), 1), NONE, np.int32)
        graph = Hypergraph(nodes, np.array([0, len(edges)], np.int64), edges, tails, outputs)
        return cls(graph, model, source, links, channel_features)

    def step_features(self, steps: Ragged) -> dict[str, Array]:
        return dict(zip(CHANNEL_FEATURES, self.channel_features[steps.values].T, strict=True))

    def derivation(self, edges: Array) -> Derivation:
        """One flat rule with the word links, and a gap for each word that is passed through."""
        edge, words = edges[0], self.source.words
        source: list[Symbol] = [*words]
        target: list[Symbol] = [*self.spell(self.graph.outputs.row(edge))]
        links, copies = [], []
        for j, i in enumerate(self.links[edge].tolist()):
            if not self.model.knows(words[j]):
                copies.append(Derivation(self.model.table[PASS_THROUGH_RULE], j, j + 1))
                source[j] = target[i] = Gap(CATCH_ALL, len(copies))
            elif i != NULL:
                links.append((j, i))
        features = dict(zip(CHANNEL_FEATURES, self.channel_features[edge].tolist(), strict=True))
        # Without a count, a rule that has no links would link all its words to each other.
        rule = Rule(SENTENCE, tuple(source), tuple(target), features, links, count=1)
        return Derivation(rule, 0, len(words), copies)

    def rule_posteriors(self, scale: float = 1.0) -> dict[Rule, float]:
        posteriors: dict[Rule, float] = {}
        for edge, chance in enumerate(self.edge_posteriors(scale).tolist()):
            for rule in self.derivation(np.array([edge])).rules:
                posteriors[rule] = posteriors.get(rule, 0.0) + chance
        return dict(sorted(posteriors.items(), key=lambda item: -item[1]))

    def edge_label(self, edge: int) -> str:
        return str(self.derivation(np.array([edge])).rule)

    def source_parse(self, derivation: Derivation) -> Parse:
        return self.target_parse(derivation, self.source.words)

    def target_parse(self, derivation: Derivation, words: list[str]) -> Parse:
        return Parse(words, [(SENTENCE, 0, len(words))])
