"""The synchronous grammar that users hold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from synmt.corpus.readers import Sentences, read_parses
from synmt.corpus.terms import spell_term, term_of
from synmt.corpus.trees import Parse
from synmt.grammar.checks import Check, check_labels, useful_rules
from synmt.grammar.corrections import inverted_corrections, read_corrections, updated
from synmt.grammar.directives import read_grammar, write_grammar
from synmt.grammar.filtering import usable_rules
from synmt.grammar.framing import frame_of, glue_rules
from synmt.grammar.inversion import inverted_name, inverted_table, nonlinear_rules
from synmt.grammar.labels import ANY, GLUE, GOAL, SENTENCE, WILDCARD, target_label
from synmt.grammar.model import LM, LM_UNKNOWN, WORDS, RuleModel
from synmt.grammar.notation import Line
from synmt.grammar.operations import (
    common_rules,
    is_counted,
    log_masses,
    merged_tables,
    normalised,
    row_ids,
    with_probabilities,
)
from synmt.grammar.projection import projected
from synmt.grammar.rule import LOG_PROBABILITY, Rule
from synmt.grammar.table import RuleTable
from synmt.lm.model import LanguageModel
from synmt.parser.model import Pcfg
from synmt.rescoring.model import FEATURES as RESCORER_FEATURES
from synmt.rescoring.model import REWEIGHTING, SCORES, Rescorer
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, read_lines

if TYPE_CHECKING:
    from nltk import CFG, PCFG

# Features of how a derivation fits the source tree, and of how its own labels fit each other.
CROSSING, LABEL_MISMATCH, GAP_MISMATCH = "crossing", "label_mismatch", "gap_mismatch"
SUBSTITUTION, WRONG_ROOT = "substitution", "wrong_root"

_WRITTEN_WEIGHTS = {LOG_PROBABILITY: 1.0, LM: 1.0, CROSSING: -10.0, LABEL_MISMATCH: -10.0}
_RESCORER_WEIGHT = 0.4
_GLUE_WEIGHTS = {"glue": -10.0, "pass_through": -10.0}
_ATTACHED_FEATURES = LM, LM_UNKNOWN, *RESCORER_FEATURES  # Of parts that are not text.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TreeGrammar(RuleModel):
    """Synchronous rules, with all that translating by them needs."""

    KIND = "grammar"

    style: str = "written"
    strict: bool = True  # Whether a gap takes only its own label. Otherwise others cost extra.
    span_limit: int | None = None  # The most words that a rule may cover. Glue covers any.
    parser: Pcfg | None = None  # Parses plain input.
    rescorer: Rescorer | None = None  # Reranks the best translations.
    target_root: str | None = None  # The target treebank's wrapper, such as ROOT.
    root_labels: list[str] = field(default_factory=list)  # Those that its whole sentences have.
    reads_terms: bool = False  # Whether its input is function-style logical forms.
    term_separator: str | None = None  # If its output is: what stands between arguments.

    @classmethod
    def from_rules(
        cls,
        rules: Iterable[Rule],
        *,
        start: str | None = None,
        glue: bool = False,
        language_model: LanguageModel | None = None,
        weights: Mapping[str, float] | None = None,
        frame: Iterable[Rule] | None = None,
        **settings: Any,
    ) -> "TreeGrammar":
        """A strict grammar with no span limit. By default the first rule's label is the start.

        With `glue`, any row of constituents is a sentence, and unknown words pass through.
        `frame` takes the place of both. `settings` are fields, such as `strict` or `span_limit`.
        """
        table = RuleTable.of(rules)
        if not len(table) and frame is None:
            raise InputError("the grammar has no rules")
        heads = _heads(table)
        if start is not None and start not in heads:
            raise InputError(f"no rule has the start label {start}")
        if frame is None:
            frame = frame_of(heads, start or heads[0], glue, settings.get("strict", True))
        table = table.extended(frame)
        if GOAL not in table.labels:
            raise InputError(f"the frame has no rule for {GOAL}")
        grammar = cls(table=table, weights={}, language_model=language_model, **settings)
        grammar.check_linear()
        return replace(grammar, weights=grammar.default_weights).with_weights(weights or {})

    @classmethod
    def fromstring(cls, text: str, **options: Any) -> "TreeGrammar":
        """Read the written notation. The options, those of `from_rules`, outrank its directives."""
        return cls._read(text.removeprefix("\ufeff").split("\n"), "the grammar", options)

    @classmethod
    def fromfile(cls, path: PathLike, **options: Any) -> "TreeGrammar":
        return cls._read(read_lines(path), path, options)

    @classmethod
    def _read(cls, lines: Iterable[str], name: object, options: dict[str, Any]) -> "TreeGrammar":
        written, weights = read_grammar(lines, name), options.pop("weights", None)
        if options.keys() & {"start", "glue"}:
            written.options.pop("frame", None)
        grammar = cls.from_rules(written.rules, **written.options | options)
        known = {*grammar.feature_names, *grammar.weights, *_ATTACHED_FEATURES}
        for feature in written.weights if grammar.style == "written" else ():
            if feature not in known:
                raise Line.error_at(written.places[feature], f"there is no feature {feature}")
        grammar = replace(grammar, weights=grammar.weights | written.weights)
        return grammar.with_weights(weights or {})

    def tostring(self) -> str:
        """The rules and settings as text: all but a language model, parser or rescorer."""
        return "".join(f"{line}\n" for line in write_grammar(self))

    def check(self) -> Check:
        """The labels that are unreachable or unproductive."""
        return check_labels(self.table, self.kinds)

    def with_rescorer(self, rescorer: Rescorer) -> "TreeGrammar":
        """A grammar that reranks by networks learnt from its own corpus. Tune it afterwards."""
        weights = self.weights | dict.fromkeys(SCORES, _RESCORER_WEIGHT) | {REWEIGHTING: 1.0}
        return replace(self, rescorer=rescorer, weights=weights)

    def inverted(self, language_model: LanguageModel | None = None) -> "TreeGrammar":
        """The grammar from target to source. The parser and the rescorer do not carry over."""
        lost = (*RESCORER_FEATURES, *(() if language_model else (LM_UNKNOWN, WORDS)))
        table = inverted_table(self.table)
        known = {*table.feature_names, *self.decoder_features, LM}
        weights = {
            name if name in known else inverted_name(name): weight
            for name, weight in self.weights.items()
            if name not in lost
        }
        return TreeGrammar(
            table=table,
            weights=weights,
            language_model=language_model,
            table_limit=self.table_limit,
            aliases=self.aliases,
            style="-to-".join(reversed(self.style.split("-to-"))),
            strict=self.strict,
            span_limit=self.span_limit,
            reads_terms=self.term_separator is not None,
            term_separator=", " if self.reads_terms else None,
            corrections=inverted_corrections(self.corrections),
            source_preparation=self.target_preparation,
            target_preparation=self.source_preparation,
        )

    def merged(self, *others: "TreeGrammar") -> "TreeGrammar":
        """The rules of all. Where they differ on a rule, weight or setting, the earliest wins."""
        table, weights, corrections = self.table, self.weights, self.corrections
        for other in others:
            table, weights = merged_tables(table, other.table), other.weights | weights
            corrections = updated(other.corrections, read_corrections(corrections))
        frame = self.frame
        if self.strict and self.has_glue:
            frame = [*dict.fromkeys(frame + glue_rules(_heads(table)))]
        table = table.select(np.flatnonzero(~table.framing)).extended(frame)
        grammar = replace(self.with_table(table), weights=weights, corrections=corrections)
        grammar.check_linear()
        return grammar

    def pruned(
        self, *, min_count: float = 0, min_probability: float = 0, top: int | None = None
    ) -> "TreeGrammar":
        """Without the rare rules, and then without those that no derivation can use.

        `min_probability` and `top` compare the rules that have the same source words and gaps.
        """
        common = common_rules(self.table, self.rule_scores, min_count, min_probability, top)
        table = self.table.select(common)
        keep = useful_rules(table.signatures, self.kinds, table.labels.index(GOAL)) | table.framing
        return self.with_table(table.select(np.flatnonzero(keep)))

    def for_text(self, sentences: Sentences) -> "TreeGrammar":
        """Only the rules that these sentences can use. It translates them as the whole does."""
        text = [self.prepare(parse).words for parse in read_parses(sentences)]
        return self.with_table(self.table.select(usable_rules(self.table, text)))

    def normalized(self, by: str = "label") -> "TreeGrammar":
        """The rules with one feature each: probabilities that sum to 1 by label, or by source."""
        if by not in ("label", "source"):
            raise InputError(f"normalise by label or by source, not by {by!r}")
        table = self.table
        groups = table.rule_labels if by == "label" else row_ids(table.sources)
        groups = np.where(table.framing, 0, groups + 1)
        return self.with_probabilities(normalised(log_masses(table, self.rule_scores), groups))

    def with_probabilities(self, logarithms: Array) -> "TreeGrammar":
        """The grammar whose rules, by id, have these log probabilities and no other feature."""
        table = with_probabilities(self.table, logarithms)
        lost = {*self.table.feature_names} - {*table.feature_names}
        weights = {name: weight for name, weight in self.weights.items() if name not in lost}
        return replace(self.with_table(table), weights=weights | {LOG_PROBABILITY: 1.0})

    def to_cfg(self, side: str = "source", start: str | None = None) -> "CFG":
        """One side's rules, without glue, as an `nltk.CFG`."""
        return projected(self.table, side, start or self.start, None)

    def to_pcfg(self, side: str = "source", start: str | None = None) -> "PCFG":
        probabilities = np.exp(self.normalized().table.dense[:, 0].astype(np.float64))
        return projected(self.table, side, start or self.start, probabilities)

    @cached_property
    def frame(self) -> list[Rule]:
        """The rules for the start label, glue and pass-through."""
        return [self.table[rule] for rule in np.flatnonzero(self.table.framing).tolist()]

    @cached_property
    def heads(self) -> list[str]:
        """The labels that have rules, in order."""
        return _heads(self.table)

    @property
    def has_glue(self) -> bool:
        return any(rule.label == GLUE for rule in self.frame)

    @cached_property
    def start(self) -> str:
        """The label of a sentence. In a learnt grammar with glue it is S, or the commonest."""
        if not (self.has_glue and self.table.counts.any()):
            named = (gap.label for rule in self.frame for gap in rule.gaps)
            return next((n for n in (*named, *self.heads) if n not in (GLUE, ANY)), SENTENCE)
        commonest = np.bincount(self.table.rule_labels, self.table.counts).argmax()
        return SENTENCE if SENTENCE in self.heads else self.table.labels[commonest]

    @property
    def default_weights(self) -> dict[str, float]:
        if self.style != "written":
            return {}
        glue = _GLUE_WEIGHTS if self.has_glue else {}
        return dict.fromkeys(self.table.feature_names, 1.0) | _WRITTEN_WEIGHTS | glue

    @property
    def rule_scores(self) -> Array:
        """Each rule's weighted features, by id."""
        return self.table.scores(self._finder.weights)

    @cached_property
    def log_probabilities(self) -> Array:
        """By rule id: a written rule's score, or a learnt rule's relative frequency.

        That is among the rules of its label, or in a soft grammar, where any label will do, of all.
        """
        table, scores = self.table, self.rule_scores
        if not is_counted(table):
            return scores
        frequencies = normalised(log_masses(table, scores), self.kinds[table.rule_labels])
        return np.where(table.framing, np.minimum(scores, 0), frequencies)

    def prepare(self, sentence: Any, is_phrase: bool = False) -> Parse:
        return term_of(sentence) if self.reads_terms else super().prepare(sentence, is_phrase)

    def prepare_target(self, sentence: Any, is_phrase: bool = False) -> Parse:
        is_term = self.term_separator is not None
        return term_of(sentence) if is_term else super().prepare_target(sentence, is_phrase)

    def spell(self, tokens: Sequence[str]) -> str:
        separator = self.term_separator
        return super().spell(tokens) if separator is None else spell_term(tokens, separator)

    def check_linear(self) -> None:
        """Search can only score the words of targets that use each gap once."""
        if self.language_model or self.weight_of(WORDS):
            for rule in nonlinear_rules(self.table)[:1].tolist():
                raise InputError(
                    f"{self.table[rule]} copies or drops a gap, so it cannot be used with a "
                    "language model or a weight on words"
                )

    @property
    def decoder_features(self) -> list[str]:
        own = [CROSSING, LABEL_MISMATCH, GAP_MISMATCH, SUBSTITUTION, WRONG_ROOT]
        return [*super().decoder_features, *own, *(RESCORER_FEATURES if self.rescorer else ())]

    @property
    def has_source_trees(self) -> bool:
        """Whether the rules have source tree fragments."""
        return bool(len(self.table.source_fragments.pool.values))

    @property
    def has_target_trees(self) -> bool:
        return bool(len(self.table.target_fragments.pool.values))

    @property
    def reads_trees(self) -> bool:
        """Whether a source tree can change a translation."""
        return not self.weights.keys().isdisjoint((CROSSING, LABEL_MISMATCH, GAP_MISMATCH))

    @cached_property
    def wrong_roots(self) -> Array:
        """Marks the labels that no whole target sentence has; empty if that is not known."""
        labels = self.table.labels if self.root_labels else []
        return np.array([target_label(label) not in self.root_labels for label in labels], np.bool_)

    @cached_property
    def states(self) -> Array:
        """For each label, what a parent rule can tell of it. Search keeps these apart."""
        labels = self.table.labels
        if self.strict or SUBSTITUTION in self.weights:
            seen = labels if self.strict else [target_label(label) for label in labels]
            states = np.unique(seen, return_inverse=True)[1].astype(np.int32)
        else:
            states = self.kinds.copy()
        states[[label == ANY for label in labels]] = WILDCARD
        return states

    @cached_property
    def kinds(self) -> Array:
        if self.strict:
            return np.arange(len(self.table.labels), dtype=np.int32)
        return np.array([{GLUE: 1, GOAL: 2}.get(label, 0) for label in self.table.labels], np.int32)


def _heads(table: RuleTable) -> list[str]:
    labels, firsts = np.unique(table.rule_labels[~table.framing], return_index=True)
    return [table.labels[label] for label in labels[np.argsort(firsts)].tolist()]
