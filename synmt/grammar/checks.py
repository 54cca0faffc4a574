"""Which labels can take part in a derivation."""

from typing import NamedTuple

import numpy as np

from synmt.grammar.labels import ANY, GLUE, GOAL
from synmt.grammar.table import Pooled, RuleTable
from synmt.runtime.arrays import Array, Ragged


class Check(NamedTuple):
    unreachable: list[str]  # No chain of rules leads to them from the start.
    unproductive: list[str]  # They derive no words.

    @property
    def ok(self) -> bool:
        return not (self.unreachable or self.unproductive)

    def __str__(self) -> str:
        faults = [f"{k}: {' '.join(labels)}" for k, labels in self._asdict().items() if labels]
        return "\n".join(faults) or "Every label is reachable and productive."


def heads_and_gaps(signatures: Ragged) -> tuple[Array, Ragged]:
    is_gap = np.ones(len(signatures.values), np.bool_)
    is_gap[signatures.offsets[:-1]] = False
    return signatures.values[~is_gap], signatures.where(is_gap)


def _productive(heads: Array, gaps: Ragged, size: int) -> Array:
    found, count = np.zeros(size, np.bool_), -1
    while count < (count := int(found.sum())):
        found[heads[gaps.sums(~found[gaps.values]) == 0]] = True
    return found


def _reachable(heads: Array, gaps: Ragged, size: int, start: int) -> Array:
    found, count = np.arange(size) == start, -1
    while count < (count := int(found.sum())):
        found[gaps.values[found[heads][gaps.owners]]] = True
    return found


def _by_kind(signatures: Pooled, kinds: Array) -> tuple[Array, Ragged]:
    return heads_and_gaps(signatures.pool.with_values(kinds[signatures.pool.values]))


def check_labels(table: RuleTable, kinds: Array) -> Check:
    """Labels of one kind stand in for each other."""
    heads, gaps = _by_kind(table.signatures, kinds)
    goal, size = kinds[table.labels.index(GOAL)], len(kinds)
    written = np.unique(table.signatures.select(np.flatnonzero(~table.framing)).pool.values)
    labels = [n for n in written.tolist() if table.labels[n] not in (GLUE, GOAL, ANY)]
    marks = _reachable(heads, gaps, size, goal), _productive(heads, gaps, size)
    return Check(*([table.labels[n] for n in labels if not mark[kinds[n]]] for mark in marks))


def useful_rules(signatures: Pooled, kinds: Array, start: int) -> Array:
    """Marks the rules that some derivation from the label `start` uses."""
    heads, gaps = _by_kind(signatures, kinds)
    complete = gaps.sums(~_productive(heads, gaps, len(kinds))[gaps.values]) == 0
    rows = np.flatnonzero(complete)
    reached = _reachable(heads[rows], gaps.take(rows), len(kinds), kinds[start])
    return (complete & reached[heads])[signatures.ids]
