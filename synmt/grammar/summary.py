"""A set of rules in a few lines: its size by label and shape, and its commonest reorderings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synmt.grammar.rule import Rule
from synmt.grammar.shapes import format_shape, reordering, shape_ids
from synmt.grammar.table import RuleTable
from synmt.runtime.arrays import Array


class Group(NamedTuple):
    name: str
    rules: int
    uses: float  # The sum of the rules' counts.
    reordered: float  # The share of those uses that reorder.
    example: Rule  # Its commonest rule.


@dataclass(frozen=True, repr=False)
class Summary:
    """Each list has the most used groups, in order."""

    rules: int
    labels: list[Group]
    shapes: list[Group]
    reorderings: list[Group]

    def __repr__(self) -> str:
        from synmt.view.reports import summary_text

        return summary_text(self)

    def _repr_html_(self) -> str:
        from synmt.view.pages import fragment

        return fragment("summary", self)


def uses_of(table: RuleTable, rules: Array) -> Array:
    """The rules' counts. A written rule has none, and counts once."""
    counts = table.counts[rules]
    return np.where(counts > 0, counts, 1)


def summarize(table: RuleTable, rules: Array, top: int) -> Summary:
    uses, reorders = uses_of(table, rules), reordering(table, rules)

    def groups(keys: Array, among: Array | slice, name: Callable[[Rule], str]) -> list[Group]:
        ids, weights, turned = rules[among], uses[among], reorders[among]
        which = keys[among]
        if which.max(initial=0) > len(which):
            which = np.unique(which, return_inverse=True)[1]
        totals = np.bincount(which, weights)
        found = []
        for group in np.argsort(-totals, kind="stable")[: min(top, np.count_nonzero(totals))]:
            members, total = np.flatnonzero(which == group), float(totals[group])
            example = table[ids[members[weights[members].argmax()]]]
            share = float(weights[members] @ turned[members]) / total
            found.append(Group(name(example), len(members), total, share, example))
        return found

    def combined(major: Array, minor: Array) -> Array:
        return major.astype(np.int64) * (int(minor.max(initial=0)) + 1) + minor

    shapes = combined(shape_ids(table.sources, rules), shape_ids(table.targets, rules))
    labelled = combined(shapes, table.signatures.ids[rules])
    gapped = table.arities[rules] > 0
    return Summary(
        len(rules),
        groups(table.rule_labels[rules], slice(None), lambda rule: rule.label),
        groups(shapes, slice(None), lambda rule: format_shape(rule, labelled=False)),
        groups(labelled, reorders & gapped, lambda rule: format_shape(rule, labelled=True)),
    )
