"""What a tree grammar and a phrase model share: rules, weights and a language model."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from synmt.corpus.habits import retokenized
from synmt.corpus.parallel import Corpus
from synmt.corpus.preparation import Preparation, Tokenizer
from synmt.corpus.trees import Parse, parse_of
from synmt.corpus.vocabulary import RESERVED, UNKNOWN
from synmt.grammar.corrections import read_corrections
from synmt.grammar.examples import Example, examples_of, fingerprint
from synmt.grammar.index import RuleIndex, WordScoring, build_index
from synmt.grammar.rule import Rule
from synmt.grammar.ruleset import RuleSet
from synmt.grammar.search import RuleFinder
from synmt.grammar.table import RuleTable
from synmt.lm.automaton import NO_AUTOMATON, Automaton
from synmt.lm.model import LanguageModel
from synmt.runtime import storage
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike
from synmt.runtime.settings import reading

# Features of the output as a whole, which no rule carries.
LM, LM_UNKNOWN, WORDS = "language_model", "unknown_to_language_model", "words"
LN_10 = math.log(10)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RuleModel:
    """An immutable translation model. A feature without a weight has weight 0."""

    KIND: ClassVar[str]

    table: RuleTable
    weights: dict[str, float]
    language_model: LanguageModel | None = None
    table_limit: int | None = None  # How many translations of one source side search may use.
    # Another toolkit's (name, scale) for a feature that the decoder computes.
    aliases: dict[str, tuple[str, float]] = field(default_factory=dict)
    stored_index: RuleIndex | None = None  # A cache: it follows from all the rest.
    stored_reorders: Array | None = None  # A cache for queries, valid while the index is.
    corpus: Corpus | None = None  # What the rules' witnesses number. Saved only on request.
    corpus_fingerprint: str | None = None
    corrections: list[str] = field(default_factory=list)  # The user's rules, as written.
    source_preparation: Preparation | None = None  # Without one, spaces alone make the tokens.
    target_preparation: Preparation | None = None

    def __post_init__(self) -> None:
        for name, weight in self.weights.items():
            if not math.isfinite(weight):
                raise InputError(f"the weight of {name} is {weight}")

    def __len__(self) -> int:
        """The number of rules, less glue and pass-through."""
        return len(self.table) - int(self.table.framing.sum())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} rules>"

    def rules(
        self,
        source: str | None = None,
        target: str | None = None,
        label: str | None = None,
        *,
        min_count: float | None = None,
        gaps: int | None = None,
        reorders: bool | None = None,
        sort: str = "count",
    ) -> RuleSet:
        """The rules that pass every filter. `source` and `target` are words side by side.

        `sort` is "count", "score" or a feature: the highest first, or after a minus the lowest.
        """
        source = source and " ".join(self.prepare(source, is_phrase=True).words)
        target = target and " ".join(self.prepare_target(target, is_phrase=True).words)
        return self._finder.find(source, target, label, min_count, gaps, reorders, sort)

    def competitors(self, rule: Rule) -> RuleSet:
        """The rules with the same source words and gaps, this one included, best first."""
        return self._finder.with_source_of(rule)

    def examples(self, rule: Rule) -> list[Example]:
        """A few training pairs that a rule came from."""
        if self.corpus is None:
            raise InputError("examples need the training corpus; attach it by with_corpus")
        return examples_of(rule, self.corpus)

    def rule_score(self, rule: Rule) -> float:
        """What a rule adds to a score wherever it is used: the weighted sum of its features."""
        weights = self._rule_weights
        return sum(weights.get(name, 0.0) * value for name, value in rule.features.items())

    @cached_property
    def _rule_weights(self) -> dict[str, float]:
        computed = {self.alias(name)[0] for name in self.decoder_features}
        return {name: weight for name, weight in self.weights.items() if name not in computed}

    @cached_property
    def _finder(self) -> RuleFinder:
        weights = [self._rule_weights.get(name, 0.0) for name in self.table.feature_names]
        reorders = self.stored_reorders if self.stored_index else None
        return RuleFinder(self.table, np.array(weights, np.float64), reorders)

    def prepare(self, sentence: Any, is_phrase: bool = False) -> Parse:
        """Source text as this model's tokens. A phrase need not begin a sentence."""
        if self.source_preparation is None:
            return parse_of(sentence)
        return self.source_preparation.prepare(sentence, self._reads, is_phrase)

    def _reads(self, word: str) -> bool:
        return self.knows(word) or word in self._corrected_words

    @cached_property
    def _corrected_words(self) -> set[object]:
        return {symbol for rule in read_corrections(self.corrections) for symbol in rule.source}

    def prepare_target(self, sentence: Any, is_phrase: bool = False) -> Parse:
        if self.target_preparation is None:
            return parse_of(sentence)
        knows = self.table.target_vocabulary.__contains__
        return self.target_preparation.prepare(sentence, knows, is_phrase)

    def spell(self, tokens: Sequence[str]) -> str:
        """Target tokens as text."""
        return (self.target_preparation or Preparation()).spell(tokens)

    def reading(self) -> AbstractContextManager[None]:
        """A block in which trees are read as the training trees were."""
        preparation = self.source_preparation
        return reading(function_tags=preparation.function_tags if preparation else None)

    def with_tokenizers(
        self, source: Tokenizer | None = None, target: Tokenizer | None = None
    ) -> Self:
        """A model that splits text by these: "words", "characters", "none" or a function."""

        def changed(old: Preparation | None, tokenizer: Tokenizer | None) -> Preparation | None:
            return old if tokenizer is None else (old or Preparation()).with_tokenizer(tokenizer)

        return replace(
            self,
            source_preparation=changed(self.source_preparation, source),
            target_preparation=changed(self.target_preparation, target),
        )

    def knows(self, word: str) -> bool:
        """Whether some rule has this source word. A vocabulary may hold more."""
        return word in self._source_words

    @cached_property
    def _source_words(self) -> set[str]:
        symbols = self.table.sources.pool.values
        used = np.flatnonzero(np.bincount(symbols[symbols >= len(RESERVED)]))
        own = (s for rule in read_corrections(self.corrections) for s in rule.source)
        return {*self.table.source_vocabulary.decode(used), *(s for s in own if isinstance(s, str))}

    def save(self, path: PathLike, *, keep_corpus: bool = False) -> None:
        """People share models, so the training corpus is left out unless `keep_corpus`."""
        if keep_corpus and self.corpus is None:
            raise InputError("the model has no corpus to keep; attach it by with_corpus")
        corpus = self.corpus if keep_corpus else None
        reorders = self._finder.reorders(np.arange(len(self.table)))
        stored = replace(self, stored_index=self.index, stored_reorders=reorders, corpus=corpus)
        storage.save(stored, path, self.KIND)

    def with_corpus(self, corpus: Corpus) -> Self:
        """A model that can show its rules' examples. Any but its training corpus is refused."""
        if self.corpus_fingerprint not in (None, fingerprint(corpus)):  # Perhaps it is raw text.
            corpus = Corpus(
                retokenized(corpus.source, self.source_preparation),
                retokenized(corpus.target, self.target_preparation),
            )
        found = fingerprint(corpus)
        if self.corpus_fingerprint not in (None, found):
            raise InputError("this is not the corpus that the model was trained on")
        return replace(self, corpus=corpus, corpus_fingerprint=found)

    def with_weights(self, weights: Mapping[str, float]) -> Self:
        """A model in which these weights replace those of the same name."""
        if unknown := set(weights) - {*self.weights, *self.feature_names}:
            raise InputError(f"the model has no feature {min(unknown)!r}")
        merged = self.weights | {name: float(weight) for name, weight in weights.items()}
        return replace(self, weights=merged, stored_index=None)

    def with_table(self, table: RuleTable) -> Self:
        return replace(self, table=table, stored_index=None)

    @property
    def decoder_features(self) -> list[str]:
        """The features that search computes, by their own names."""
        return [LM, LM_UNKNOWN, WORDS] if self.language_model else [WORDS]

    def alias(self, feature: str) -> tuple[str, float]:
        """The name and scale under which a decoder feature is weighted and reported."""
        name, scale = self.aliases.get(feature, (feature, 1.0))
        return name, scale

    def weight_of(self, feature: str) -> float:
        name, scale = self.alias(feature)
        return float(self.weights.get(name, 0.0) * scale)

    @cached_property
    def feature_ids(self) -> dict[str, int]:
        computed = (self.alias(feature)[0] for feature in self.decoder_features)
        names = dict.fromkeys([*self.table.feature_names, *computed])
        return {name: index for index, name in enumerate(names)}

    @cached_property
    def feature_names(self) -> list[str]:
        """The rules' features, then the decoder's."""
        return list(self.feature_ids)

    @cached_property
    def weight_vector(self) -> Array:
        return np.array([self.weights.get(name, 0.0) for name in self.feature_names], np.float64)

    @cached_property
    def kinds(self) -> Array:
        """Each label's kind, as the trie defines it."""
        return np.arange(len(self.table.labels), dtype=np.int32)

    @property
    def automaton(self) -> Automaton:
        return self.language_model.automaton if self.language_model else NO_AUTOMATON

    @cached_property
    def lm_ids(self) -> Array:
        """The language model's id of each target word."""
        if self.language_model:
            return self.table.target_vocabulary.mapping_to(self.language_model.vocabulary)
        ids = np.arange(len(self.table.target_vocabulary), dtype=np.int32)
        return np.minimum(ids, len(RESERVED) - 1)

    def copied_lm_ids(self, words: list[str]) -> Array:
        """The language model's ids of source words, should they be passed through."""
        if self.language_model:
            return self.language_model.vocabulary.encode(words)
        return np.full(len(words), UNKNOWN, np.int32)

    @cached_property
    def word_scoring(self) -> WordScoring:
        return WordScoring(self.weight_of(LM) * LN_10, *map(self.weight_of, (WORDS, LM_UNKNOWN)))

    @cached_property
    def scratch(self) -> dict[str, Any]:
        """Where higher layers keep what they derive from this model."""
        return {}

    @cached_property
    def index(self) -> RuleIndex:
        if self.stored_index:
            return self.stored_index
        return build_index(
            self.table,
            self.kinds,
            self.table.scores(self._finder.weights),
            self.automaton,
            self.lm_ids,
            self.word_scoring,
            self.table_limit,
        )
