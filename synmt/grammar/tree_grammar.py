"""The synchronous grammar that users hold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from synmt.grammar.framing import glue_rules, pass_through_rules, start_rules
from synmt.grammar.inversion import inverted_name, inverted_table, nonlinear_rules
from synmt.grammar.labels import ANY, CATCH_ALL, GLUE, GOAL, WILDCARD, target_label
from synmt.grammar.model import LM, LM_UNKNOWN, WORDS, RuleModel
from synmt.grammar.notation import format_rule, parse_rules
from synmt.grammar.rule import LOG_PROBABILITY, Rule
from synmt.grammar.table import RuleTable
from synmt.lm.model import LanguageModel
from synmt.parser.model import Pcfg
from synmt.rescoring.model import FEATURES as RESCORER_FEATURES
from synmt.rescoring.model import Rescorer
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, read_lines

# Features of how a derivation fits the source tree, and of how its own labels fit each other.
CROSSING, LABEL_MISMATCH, GAP_MISMATCH = "crossing", "label_mismatch", "gap_mismatch"
SUBSTITUTION, WRONG_ROOT = "substitution", "wrong_root"

_WRITTEN_WEIGHTS = {LOG_PROBABILITY: 1.0, LM: 1.0, CROSSING: -10.0, LABEL_MISMATCH: -10.0}
_RESCORER_WEIGHT = 0.4
_GLUE_WEIGHTS = {"glue": -10.0, "pass_through": -10.0}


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
    ) -> "TreeGrammar":
        """A strict grammar with no span limit. By default the first rule's label is the start.

        With `glue`, any row of constituents is a sentence, and unknown words pass through.
        """
        table = RuleTable.of(rules)
        if not len(table):
            raise InputError("the grammar has no rules")
        heads = [table.labels[label] for label in dict.fromkeys(table.rule_labels.tolist())]
        if start is not None and start not in heads:
            raise InputError(f"no rule has the start label {start}")
        frame = start_rules(start or heads[0])
        defaults = dict.fromkeys(table.feature_names, 1.0) | _WRITTEN_WEIGHTS
        if glue:
            frame = glue_rules(dict.fromkeys([*heads, CATCH_ALL])) + pass_through_rules([CATCH_ALL])
            defaults |= _GLUE_WEIGHTS
        grammar = cls(table=table.extended(frame), weights=defaults, language_model=language_model)
        grammar.check_linear()
        return grammar.with_weights(weights or {})

    @classmethod
    def fromstring(cls, text: str, **options: object) -> "TreeGrammar":
        """Read the written notation. The options are those of `from_rules`."""
        lines = text.removeprefix("\ufeff").split("\n")
        return cls.from_rules(parse_rules(lines), **options)  # type: ignore[arg-type]

    @classmethod
    def fromfile(cls, path: PathLike, **options: object) -> "TreeGrammar":
        return cls.from_rules(parse_rules(read_lines(path), path), **options)  # type: ignore[arg-type]

    def tostring(self) -> str:
        """The rules and their scores, in the written notation."""
        rules = (self.table[rule] for rule in np.flatnonzero(~self.table.framing).tolist())
        return "".join(f"{format_rule(rule, scores=True)}\n" for rule in rules)

    def with_rescorer(self, rescorer: Rescorer) -> "TreeGrammar":
        """A grammar that reranks by networks learnt from its own corpus. Tune it afterwards."""
        weights = self.weights | dict.fromkeys(RESCORER_FEATURES, _RESCORER_WEIGHT)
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
        )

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
