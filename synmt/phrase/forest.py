"""Reads segments and features off the stack decoder's forest, whose derivations are chains."""

from dataclasses import dataclass

import numpy as np

from synmt.corpus.trees import Parse
from synmt.grammar.derivation import Derivation, Placed, in_source, in_target
from synmt.grammar.labels import CATCH_ALL, GLUE, SENTENCE
from synmt.grammar.rule import Gap, Rule
from synmt.grammar.translation import TranslationForest
from synmt.phrase.model import DISTORTION, REORDERING, PhraseModel
from synmt.phrase.stacks import NEXT, orientations
from synmt.runtime.arrays import Array, Ragged


@dataclass(frozen=True, eq=False, repr=False)
class PhraseForest(TranslationForest):
    model: PhraseModel

    def step_features(self, steps: Ragged) -> dict[str, Array]:
        """In preorder the last phrase comes first, so each step's predecessor follows it."""
        nodes = self.graph.nodes[self.heads[steps.values]]
        previous, is_phrase = np.roll(nodes, -1), nodes["stop"] > 0
        features = {DISTORTION: -np.abs(nodes["start"] - previous["stop"]) * is_phrase}
        if (column := self.model.reordering_column) is not None:
            rules, turns = self.graph.edges["rule"][steps.values], orientations(previous, nodes)
            for feature, name in enumerate(REORDERING):
                payer = rules if feature < NEXT else np.roll(rules, -1)
                paid = is_phrase & (turns == feature % NEXT)
                features[name] = self.model.table.dense[payer, column + feature] * paid
        return features

    def derivation(self, edges: Array) -> Derivation:
        """One root whose source has the segments in order, and whose target permutes them."""
        edges = edges[-2:0:-1]
        nodes, rules = (
            self.graph.nodes[self.heads[edges]],
            self.graph.edges["rule"][edges],
        )
        segments = [
            Derivation(self.rule(rule), int(node["start"]), int(node["stop"]))
            for rule, node in zip(rules, nodes, strict=True)
        ]
        order = np.argsort(nodes["start"])
        gaps = [Gap(CATCH_ALL, number + 1) for number in range(len(segments))]
        root = Rule(GLUE, tuple(gaps), tuple(gaps[rank] for rank in np.argsort(order)))
        return Derivation(root, 0, len(self.source.words), [segments[rank] for rank in order])

    def source_parse(self, derivation: Derivation) -> Parse:
        return _bracketed(self.source.words, in_source(derivation))

    def target_parse(self, derivation: Derivation, words: list[str]) -> Parse:
        return _bracketed(words, in_target(derivation))


def _bracketed(words: list[str], steps: list[Placed]) -> Parse:
    segments = [(CATCH_ALL, bounds[0], bounds[-1]) for _, bounds in steps[1:] if len(bounds) > 1]
    return Parse(words, [(SENTENCE, 0, len(words)), *segments])
