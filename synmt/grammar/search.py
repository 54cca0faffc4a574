"""Finding rules by their words and labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, overload

import numpy as np

from synmt.corpus.trees import parse_of
from synmt.corpus.vocabulary import UNKNOWN, Vocabulary
from synmt.grammar.labels import source_label, target_label
from synmt.grammar.rule import Rule
from synmt.grammar.table import Pooled, RuleTable
from synmt.runtime.arrays import Array

if TYPE_CHECKING:
    pass


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet(Sequence[Rule]):
    """Some of a model's rules. A `Rule` is made only when it is asked for."""

    table: RuleTable
    ids: Array

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> "RuleSet": ...
    def __getitem__(self, index: int | slice) -> "Rule | RuleSet":
        if isinstance(index, slice):
            return RuleSet(self.table, self.ids[index])
        return self.table[self.ids[index]]

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def __repr__(self) -> str:
        return f"<RuleSet of {len(self):,} rules>"


def find_rules(
    table: RuleTable, source: str | None, target: str | None, label: str | None
) -> RuleSet:
    keep = ~table.framing
    if source is not None:
        keep &= _containing(table.sources, table.source_vocabulary, source)
    if target is not None:
        keep &= _containing(table.targets, table.target_vocabulary, target)
    if label is not None:
        named = [label in (name, source_label(name), target_label(name)) for name in table.labels]
        keep &= np.array(named)[table.rule_labels]
    ids = np.flatnonzero(keep)
    return RuleSet(table, ids[np.argsort(-table.counts[ids], kind="stable")])


def _containing(column: Pooled, vocabulary: Vocabulary, phrase: str) -> Array:
    """Which rules have the phrase's words side by side."""
    values, offsets = column.pool
    words = vocabulary.encode(parse_of(phrase).words)
    found = np.full(column.pool.size, not len(words))
    if len(words) and UNKNOWN not in words:
        places = np.flatnonzero(values[: max(len(values) - len(words) + 1, 0)] == words[0])
        for step in range(1, len(words)):
            places = places[values[places + step] == words[step]]
        rows = np.searchsorted(offsets, places, "right") - 1
        found[rows[places + len(words) <= offsets[rows + 1]]] = True
    return found[column.ids]
