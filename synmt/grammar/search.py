"""Finding rules by their words, labels, counts and shapes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from synmt.corpus.trees import parse_of
from synmt.corpus.vocabulary import UNKNOWN, Vocabulary
from synmt.grammar.labels import GLUE, source_label, target_label
from synmt.grammar.rule import Gap, Rule
from synmt.grammar.ruleset import RuleSet
from synmt.grammar.shapes import reordering
from synmt.grammar.table import GAP, Pooled, RuleTable
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.errors import InputError

_UNASKED = -1


@dataclass(frozen=True, eq=False, repr=False)
class RuleFinder:
    table: RuleTable
    weights: Array  # By feature of the table.
    known_reorders: Array | None = None

    def find(
        self,
        source: str | None,
        target: str | None,
        label: str | None,
        min_count: float | None,
        gaps: int | None,
        reorders: bool | None,
        sort: str,
    ) -> RuleSet:
        table = self.table
        keep = ~table.framing
        if source is not None:
            keep &= _containing(table.sources, table.source_vocabulary, source)
        if target is not None:
            keep &= _containing(table.targets, table.target_vocabulary, target)
        if label is not None or gaps is not None:
            keep &= self._signatures(label, gaps).take(table.signatures.ids)
        if min_count is not None:
            keep &= table.counts >= min_count
        ids = np.flatnonzero(keep)
        if reorders is not None:
            ids = ids[self.reorders(ids) == reorders]
        return RuleSet(table, ids, self._keys(ids, sort))

    def reorders(self, ids: Array) -> Array:
        """For each of these rules, 1 if it reorders and else 0."""
        unasked = ids[self._reorders[ids] == _UNASKED]
        self._reorders[unasked] = reordering(self.table, unasked)
        return self._reorders[ids]

    def with_source_of(self, rule: Rule) -> RuleSet:
        """The rules with these source words and gaps under any labels, best first."""
        table, (pool, rows) = self.table, self.table.sources
        words = table.source_vocabulary.ids
        symbols = [
            GAP if isinstance(s, Gap) else words.get(s, UNKNOWN) if isinstance(s, str) else s.value
            for s in rule.source
        ]
        same = _rows_with(pool, np.array(symbols, np.int32)) & (pool.lengths == len(symbols))
        ids = np.flatnonzero(same.take(rows) & ~table.framing & (rule.label != GLUE))
        return RuleSet(table, ids, self._keys(ids, "score"))

    def _signatures(self, label: str | None, gaps: int | None) -> Array:
        pool = self.table.signatures.pool
        fits = np.ones(pool.size, np.bool_) if gaps is None else pool.lengths == gaps + 1
        if label is not None:
            named = [label in (n, source_label(n), target_label(n)) for n in self.table.labels]
            fits &= np.array(named)[pool.values[pool.offsets[:-1]]]
        return fits

    def _keys(self, ids: Array, sort: str) -> Array:
        """What to sort by. A leading minus puts the lowest first."""
        names, name = self.table.feature_names, sort.removeprefix("-")
        if name == "count":
            keys = self.table.counts[ids]
        elif name == "score":
            keys = self._scores[ids]
        elif name in names:
            keys = self._weighed(np.arange(len(names)) == names.index(name))[ids]
        else:
            raise InputError(f"cannot sort by {sort!r}; use count, score, {', '.join(names[:20])}")
        return keys if name == sort else -keys

    def _weighed(self, weights: Array) -> Array:
        """`RuleTable.scores` in single precision, which is enough to sort by and much quicker."""
        dense, (features, values) = self.table.dense, self.table.sparse
        scores = dense @ weights[: dense.shape[1]].astype(np.float32)
        owners = np.searchsorted(features.offsets, np.arange(len(values)), "right") - 1
        np.add.at(scores, owners, weights[features.values] * values)
        return scores

    @cached_property
    def _scores(self) -> Array:
        return self._weighed(self.weights)

    @cached_property
    def _reorders(self) -> Array:
        """Whether each rule reorders, filled in as queries ask."""
        known = self.known_reorders
        return np.full(len(self.table), _UNASKED, np.int8) if known is None else known


def _containing(column: Pooled, vocabulary: Vocabulary, phrase: str) -> Array:
    """Which rules have the phrase's words side by side."""
    words = vocabulary.encode(parse_of(phrase).words)
    if UNKNOWN in words:
        return np.zeros(len(column.ids), np.bool_)
    return _rows_with(column.pool, words).take(column.ids)


def _rows_with(pool: Ragged, symbols: Array) -> Array:
    values, offsets = pool
    found = np.full(pool.size, not len(symbols))
    if len(symbols):
        anchor = int(symbols.argmax())  # Words are numbered as they appear: late ones are rare.
        starts = values[anchor:][: max(len(values) - len(symbols) + 1, 0)]
        places = np.flatnonzero(starts == symbols[anchor])
        for step, symbol in enumerate(symbols):
            places = places[values[places + step] == symbol]
        rows = np.searchsorted(offsets, places, "right") - 1
        found[rows[places + len(symbols) <= offsets[rows + 1]]] = True
    return found
