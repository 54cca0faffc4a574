"""A model reduced to what the peers have in common, ready to be written."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from synmt.formats.draft import Aliases
from synmt.formats.frames import fresh, heads_of, relabelled, to_bare_frame, unary_rules, widened
from synmt.grammar.framing import glue_rules
from synmt.grammar.inversion import nonlinear_rules
from synmt.grammar.labels import ANY, CATCH_ALL, GLUE, GOAL
from synmt.grammar.model import RuleModel
from synmt.grammar.rule import Rule
from synmt.grammar.table import Pooled, RuleTable
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.grouping import run_starts, sorted_by

ANY_LENGTH = 1002  # A span limit that the longest sentence, with its markers, is within.
LM_FILE = "lm.arpa"

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    model: RuleModel
    folder: Path
    table: RuleTable  # Its labels match strictly, and it has no framing rules.
    frame: list[Rule]
    unknown: dict[str, float]  # The score of passing a word through, under each label.
    weights: dict[str, float]  # Of the rules' own features.
    table_limit: int | None  # Where the table has not been cut to it already.

    @classmethod
    def of(cls, model: RuleModel, folder: Path, all_rules: bool, keep_labels: bool) -> "Plan":
        table = model.table
        computed = {model.alias(feature)[0] for feature in model.decoder_features}
        weights = {n: model.weights.get(n, 0.0) for n in table.feature_names if n not in computed}
        framing = [table[rule] for rule in np.flatnonzero(table.framing).tolist()]
        used = ~table.framing
        if model.table_limit and not all_rules:
            used &= np.bincount(model.index.variants["rule"], minlength=len(table)) > 0
            if left_out := len(model) - used.sum():
                _logger.info(
                    f"Left out {left_out:,} rules that the table limit of {model.table_limit} "
                    "keeps from search; --all-rules writes them too."
                )
        rules = np.flatnonzero(used)
        if isinstance(model, TreeGrammar) and not model.strict and not keep_labels:
            scores = table.scores(np.array([weights.get(n, 0.0) for n in table.feature_names]))
            names = {label: CATCH_ALL for label in table.labels if label not in (GLUE, GOAL)}
            table = _unlabelled(table.select(_best_of_each_pair(table, rules, scores)))
            framing = list(dict.fromkeys(relabelled(rule, names) for rule in framing))
        else:
            table = table.select(rules)
        if (loops := unary_rules(table, looping=True)).any():  # Of no use to us either.
            _logger.info(f"Left out {loops.sum():,} rules that rewrite a label as itself.")
            table = table.select(np.flatnonzero(~loops))
        for rule in nonlinear_rules(table)[:1].tolist():
            raise InputError(f"{table[rule]} copies or drops a gap, which no other decoder allows")
        unknown = {
            rule.label: sum(weights[name] * value for name, value in rule.features.items())
            for rule in framing
            if rule.passes_through
        }
        frame = [rule for rule in framing if not rule.passes_through]
        frame = widened(frame, {ANY: dict.fromkeys([*heads_of(table), *unknown])})
        limit = model.table_limit if all_rules else None
        return cls(model, folder, table, frame, unknown, weights, limit)

    @property
    def span_limit(self) -> int:
        return getattr(self.model, "span_limit", None) or ANY_LENGTH

    def name_of(self, file: str) -> str:
        """How a configuration names a file. The peers cannot read a path with a space."""
        path = str((self.folder / file).absolute())
        return path if len(path.split()) == 1 else file

    def named_weights(self, aliases: Aliases, unknown: str, scale: float = 1.0) -> dict[str, float]:
        """Every weight, with the decoder's under a peer's names.

        Its pass-through rules have the value `scale` of the feature `unknown`.
        """
        weights = {
            name: self.model.weight_of(feature) / factor
            for feature, (name, factor) in aliases.items()
            if feature in self.model.decoder_features
        }
        if self.unknown:
            weights[unknown] = self.unknown[self.unknown_label] / scale
        for name in weights.keys() & self.weights.keys():
            if not np.isclose(weights[name], self.weights[name]):
                raise InputError(f"the rules have a feature {name}, which the format reserves")
        return self.weights | weights

    @property
    def unknown_label(self) -> str:
        """The one label for unknown words, in a format that has only one."""
        return max(self.unknown, key=self.unknown.__getitem__, default=CATCH_ALL)

    def warn_of_unknown_labels(self) -> None:
        if len(self.unknown) > 1:
            _logger.warning(
                f"This format gives unknown words one label: {self.unknown_label}, "
                f"not any of {', '.join(self.unknown)}."
            )

    def with_monotone_glue(self) -> "Plan":
        """For a format without phrase models, in which phrases can only be glued in order."""
        if isinstance(self.model, TreeGrammar):
            return self
        _logger.warning("This format has no phrase reordering: phrases are glued in order.")
        names = self.table.feature_names[: self.table.dense.shape[1]]
        dense = self.table.dense * np.isin(names, list(self.weights))
        frame = [replace(rule, features={}) for rule in glue_rules([CATCH_ALL])]
        return replace(self, table=replace(self.table, dense=dense), frame=frame)

    def bare_glue(self) -> tuple[RuleTable, str]:
        """The frame without sentence markers, and its goal label."""
        rules, goal = to_bare_frame(self.frame)
        self.warn_of_unknown_labels()
        glue, names = self.glue_table(rules, "S")
        return glue, names[goal]

    def glue_table(
        self, rules: list[Rule], glue: str, one_label: bool = False
    ) -> tuple[RuleTable, dict[str, str]]:
        """Framing rules under labels that no other rule has, and those labels."""
        used = np.unique(self.table.signatures.pool.values).tolist()
        taken = {*self.unknown, *(self.table.labels[label] for label in used)}
        names = {GLUE: fresh(glue, taken), GOAL: fresh(glue if one_label else "GOAL", taken)}
        return RuleTable.of(relabelled(rule, names) for rule in rules), names


def _best_of_each_pair(table: RuleTable, rules: Array, scores: Array) -> Array:
    """Of the rules that differ only in their labels, the one that scores best."""
    sides = table.sources.ids, table.targets.ids
    ranked = sorted_by(*sides, order=rules[np.argsort(-scores[rules], kind="stable")])
    return ranked[run_starts(*(side[ranked] for side in sides))]


def _unlabelled(table: RuleTable) -> RuleTable:
    pool, ids = table.signatures
    signatures = Pooled(pool.with_values(np.zeros_like(pool.values)), ids)
    return replace(table, labels=[CATCH_ALL], signatures=signatures)
