"""What a decoder gives back: translations, and the forest that they come from."""

from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from synmt.corpus.trees import Parse
from synmt.corpus.vocabulary import UNKNOWN
from synmt.forest.display import Drawable
from synmt.forest.forest import Forest
from synmt.forest.kbest import Derivations, kbest
from synmt.forest.semirings import heads_of
from synmt.grammar.derivation import Derivation, in_target, word_links
from synmt.grammar.labels import GLUE
from synmt.grammar.model import LM, LM_UNKNOWN, LN_10, WORDS, RuleModel
from synmt.grammar.pairing import Pairing
from synmt.grammar.rule import Rule
from synmt.grammar.table import FeatureRows
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.errors import InputError

if TYPE_CHECKING:
    from nltk import Tree

    from synmt.alignment.links import Alignment
    from synmt.forest.display import Graph


class Segment(NamedTuple):
    """The source words `start:stop`, and their translation."""

    start: int
    stop: int
    source: list[str]
    target: list[str]


def copy_ids(model: RuleModel, words: list[str]) -> Array:
    """Output ids for source words: the target word's, or one past the vocabulary by position."""
    known, first = model.table.target_vocabulary.ids, len(model.table.target_vocabulary)
    own = {word: first + position for position, word in enumerate(words)}
    return np.array([known.get(word) or own[word] for word in words], np.int32)


@dataclass(frozen=True, eq=False, repr=False)
class TranslationForest(Forest, ABC):
    """A forest whose edges are a model's rules over one sentence."""

    model: RuleModel
    source: Parse

    def best(self) -> "Translation":
        return self.translations(kbest(self.graph, 1, distinct=False))[0]

    def kbest(self, n: int, distinct: bool = True) -> list["Translation"]:
        """The `n` best strings, each by its best derivation; or else the `n` best derivations."""
        if n < 1:
            raise InputError(f"n must be at least 1, not {n}")
        return self.translations(kbest(self.graph, n, distinct))

    def rule_posteriors(self, scale: float = 1.0) -> dict[Rule, float]:
        """How often each rule is expected to be used, commonest first."""
        rules, which = np.unique(self.graph.edges["rule"], return_inverse=True)
        expected = np.bincount(which, self.edge_posteriors(scale))
        posteriors: dict[Rule, float] = defaultdict(float)
        for index in np.argsort(-expected, kind="stable"):
            posteriors[self.model.table[rules[index]]] += float(expected[index])
        return dict(posteriors)

    def translations(self, found: Derivations) -> list["Translation"]:
        listed = _Listed(found)
        return [
            Translation(self.spell(found.words.row(rank)), score, self, listed, rank)
            for rank, score in enumerate(found.scores.tolist())
        ]

    @cached_property
    def heads(self) -> Array:
        """Each edge's node."""
        return heads_of(self.graph)

    def rule(self, number: int) -> Rule:
        """One of the model's rules, made once for all the derivations that use it."""
        if number not in self._rules:
            self._rules[number] = self.model.table[number]
        return self._rules[number]

    @cached_property
    def _rules(self) -> dict[int, Rule]:
        return {}

    def span_of(self, node: int) -> tuple[int, int]:
        start, stop = super().span_of(node)
        shift = isinstance(self.model, TreeGrammar)  # The chart's word 0 is `<s>`.
        return max(start - shift, 0), min(stop - shift, len(self.source.words))

    def node_label(self, node: int) -> str:
        table, edge = self.model.table, self.graph.edges[self.graph.first_edges[node]]
        return table.labels[table.signatures.row(edge["rule"])[0]]

    def edge_label(self, edge: int) -> str:
        return str(self.model.table[self.graph.edges["rule"][edge]])

    def spell(self, ids: Array) -> list[str]:
        words, source = self.model.table.target_vocabulary.words, self.source.words
        return [words[i] if i < len(words) else source[i - len(words)] for i in ids.tolist()]

    def features(self, found: Derivations) -> FeatureRows:
        """Feature vectors, from the rules and a plain left-to-right language model pass."""
        model, table, steps = self.model, self.model.table, found.edges
        rules = self.graph.edges["rule"][steps.values]
        computed = {name: steps.sums(each) for name, each in self.step_features(steps).items()}
        computed[WORDS] = found.words.lengths
        if model.language_model:
            ids, size = found.words.values, len(model.lm_ids)
            copied = model.copied_lm_ids(self.source.words)
            lm_ids = model.lm_ids[np.minimum(ids, size - 1)]
            lm_ids[ids >= size] = copied[ids[ids >= size] - size]
            scores = model.language_model.word_scores(found.words.with_values(lm_ids))
            computed[LM] = scores.sums(scores.values) * LN_10
            computed[LM_UNKNOWN] = found.words.sums(lm_ids == UNKNOWN)

        sums = np.add.reduceat(table.dense[rules], steps.offsets[:-1], dtype=np.float64)
        columns = dict(enumerate(sums.T))
        for feature, values in computed.items():
            name, scale = model.alias(feature)
            columns[model.feature_ids[name]] = values * scale
        sparse = table.sparse.take(rules)
        by_derivation = Ragged(sparse.ids.values, sparse.ids.offsets[steps.offsets])
        return FeatureRows(by_derivation, sparse.values).beside(
            list(columns), np.stack(list(columns.values()), axis=1)
        )

    @abstractmethod
    def step_features(self, steps: Ragged) -> dict[str, Array]:
        """The decoder's own features, for each edge of some derivations."""

    @abstractmethod
    def derivation(self, edges: Array) -> Derivation: ...

    @abstractmethod
    def source_parse(self, derivation: Derivation) -> Parse: ...

    @abstractmethod
    def target_parse(self, derivation: Derivation, words: list[str]) -> Parse: ...


@dataclass
class _Listed:
    """What the translations of one list share. Their features are worked out together."""

    found: Derivations
    features: FeatureRows | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Translation(Drawable):
    """One translation. All but its tokens and score are worked out when first asked for."""

    tokens: list[str]
    score: float
    forest: TranslationForest
    _listed: _Listed
    _rank: int
    error = None

    def __str__(self) -> str:
        return self.forest.model.spell(self.tokens)

    def __repr__(self) -> str:
        return f"<Translation {str(self)!r}, score {self.score:.3f}>"

    @cached_property
    def features(self) -> dict[str, float]:
        """The non-zero features. Their weighted sum is the score."""
        listed, names = self._listed, self.forest.model.feature_names
        ids, values = listed.features = listed.features or self.forest.features(listed.found)
        totals = np.bincount(ids.row(self._rank), ids.with_values(values).row(self._rank))
        return {names[name]: float(totals[name]) for name in np.flatnonzero(totals).tolist()}

    @cached_property
    def derivation(self) -> Derivation:
        return self.forest.derivation(self._listed.found.edges.row(self._rank))

    @property
    def parse(self) -> Parse:
        """The output's tree as labelled spans, for those who would not wait for NLTK to load."""
        return self.forest.target_parse(self.derivation, self.tokens)

    @cached_property
    def tree(self) -> "Tree":
        """The output as a tree."""
        return self.parse.to_tree()

    @cached_property
    def source_tree(self) -> "Tree":
        """The input as a tree: the one given, else the parser's, else the derivation's."""
        return self.forest.source_parse(self.derivation).to_tree()

    @cached_property
    def alignment(self) -> "Alignment":
        from synmt.alignment.links import Alignment

        lengths = len(self.forest.source.words), len(self.tokens)
        return Alignment.of(word_links(self.derivation), lengths)

    @cached_property
    def pairing(self) -> Pairing:
        source = self.forest.source_parse(self.derivation)
        return Pairing.of_derivation(self.derivation, source, self.parse)

    def to_networkx(self) -> "Graph":
        """Both trees, with paired constituents and aligned words."""
        return self.pairing.to_networkx()

    @property
    def segments(self) -> list[Segment]:
        """The root's parts in the output's order: for a phrase model, its phrases."""
        root, words = self.derivation, self.forest.source.words
        parts = [root] if root.rule.label != GLUE else root.children
        return [
            Segment(
                step.start, step.stop, words[step.start : step.stop], self.tokens[at[0] : at[-1]]
            )
            for step, at in in_target(root)
            if step in parts
        ]

    @property
    def unknown_words(self) -> list[str]:
        """The source words that were passed through."""
        words = self.forest.source.words
        return [words[step.start] for step in self.derivation if step.rule.passes_through]
