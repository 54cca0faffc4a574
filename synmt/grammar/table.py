"""Millions of rules as a few flat arrays."""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from synmt.corpus.trees import Node
from synmt.corpus.vocabulary import RESERVED, UNKNOWN, Vocabulary
from synmt.grammar.labels import GLUE, GOAL
from synmt.grammar.rule import Gap, Marker, Rule, Symbol
from synmt.runtime.arrays import Array, Ragged, offsets_of

GAP = -1  # In a source. In a target, gap number n is -n.
WITNESSES = 3
_DENSE_FEATURES = 32


class Pooled(NamedTuple):
    """A column of rows that repeat: rule `r` has `pool.row(ids[r])`."""

    pool: Ragged
    ids: Array

    def row(self, rule: int) -> list[int]:
        return self.pool.row(self.ids[rule]).tolist()

    def select(self, rules: Array) -> "Pooled":
        used = np.zeros(self.pool.size, np.bool_)
        used[ids := self.ids[rules]] = True
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return Pooled(self.pool.take(np.flatnonzero(used)), renumbered[ids])

    def followed_by(self, other: "Pooled") -> "Pooled":
        pool = Ragged.concatenate([self.pool, other.pool])
        return Pooled(pool, np.concatenate([self.ids, other.ids + self.pool.size]))


class FeatureRows(NamedTuple):
    """Sparse feature vectors. An id may repeat in a row, and its values then add up."""

    ids: Ragged
    values: Array

    @classmethod
    def empty(cls, rows: int) -> "FeatureRows":
        nothing = Ragged(np.zeros(0, np.int32), np.zeros(rows + 1, np.int64))
        return cls(nothing, np.zeros(0, np.float32))

    def dot(self, weights: Array) -> Array:
        return self.ids.sums(weights[self.ids.values] * self.values)

    def take(self, rows: Array) -> "FeatureRows":
        return FeatureRows(self.ids.take(rows), self.ids.with_values(self.values).take(rows).values)

    def beside(self, ids: Sequence[int], matrix: Array) -> "FeatureRows":
        """These rows, each with one row of a matrix whose columns have these `ids`."""
        places = np.repeat(self.ids.offsets[1:], len(ids))
        all_ids = np.insert(self.ids.values, places, np.tile(ids, len(matrix)))
        values = np.insert(self.values.astype(np.float64), places, matrix.ravel())
        offsets = self.ids.offsets + len(ids) * np.arange(len(matrix) + 1)
        return FeatureRows(Ragged(all_ids, offsets), values)

    @classmethod
    def concatenate(cls, parts: Sequence["FeatureRows"]) -> "FeatureRows":
        ids = Ragged.concatenate(part.ids for part in parts)
        return cls(ids, np.concatenate([part.values for part in parts]))


@dataclass(frozen=True, eq=False, repr=False)
class RuleTable:
    """A sequence of rules, column by column. Indexing makes a `Rule`."""

    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary
    labels: list[str]
    tree_labels: list[str]  # Those of the fragments.
    feature_names: list[str]  # The dense columns come first.
    sources: Pooled
    targets: Pooled
    signatures: Pooled  # The rule's label, then its gaps'.
    links: Pooled  # Source position, target position, ...
    source_fragments: Pooled  # Tree label, start, stop, ...
    target_fragments: Pooled
    dense: Array
    sparse: FeatureRows
    counts: Array
    witnesses: Array  # Padded with -1.
    framing: Array  # Marks the rules that frame a sentence: glue, goal and pass-through.

    def __len__(self) -> int:
        return len(self.counts)

    def __iter__(self) -> Iterator[Rule]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Rule:
        label, *gap_labels = (self.labels[label] for label in self.signatures.row(index))
        gaps = [Gap(gap_label, number) for number, gap_label in enumerate(gap_labels, 1)]
        in_order = iter(gaps)
        source, target = self.source_vocabulary.words, self.target_vocabulary.words
        links = self.links.row(index)
        return Rule(
            label,
            tuple(next(in_order) if s < 0 else _word(s, source) for s in self.sources.row(index)),
            tuple(gaps[-s - 1] if s < 0 else _word(s, target) for s in self.targets.row(index)),
            self._features(index),
            list(zip(links[::2], links[1::2], strict=True)),
            self._fragment(self.source_fragments.row(index)),
            self._fragment(self.target_fragments.row(index)),
            float(self.counts[index]),
            [number for number in self.witnesses[index].tolist() if number >= 0],
        )

    def _features(self, index: int) -> dict[str, float]:
        dense = [] if self.framing[index] else self.dense[index].tolist()
        ids, values = self.sparse
        sparse = zip(ids.row(index), ids.with_values(values).row(index).tolist(), strict=True)
        return {self.feature_names[name]: value for name, value in chain(enumerate(dense), sparse)}

    def _fragment(self, row: list[int]) -> list[Node]:
        return [(self.tree_labels[row[k]], row[k + 1], row[k + 2]) for k in range(0, len(row), 3)]

    @property
    def rule_labels(self) -> Array:
        """Each rule's label id."""
        pool, ids = self.signatures
        return pool.values[pool.offsets[:-1]][ids]

    @property
    def arities(self) -> Array:
        return (self.signatures.pool.lengths - 1)[self.signatures.ids]

    def scores(self, weights: Array) -> Array:
        """Each rule's features times `weights`, which follow `feature_names`."""
        scores = self.sparse.dot(weights).astype(np.float64)
        return scores + np.einsum("rf,f->r", self.dense, weights[: self.dense.shape[1]])

    def select(self, rules: Array) -> "RuleTable":
        """Some of the rules, under the same word, label and feature ids."""
        return replace(
            self,
            **{name: getattr(self, name).select(rules) for name in POOLED_COLUMNS},
            **{name: getattr(self, name)[rules] for name in _PLAIN_COLUMNS},
            sparse=self.sparse.take(rules),
        )

    @classmethod
    def of(cls, rules: Iterable[Rule]) -> "RuleTable":
        return RuleColumns().with_rules(rules).table()

    def extended(self, rules: Iterable[Rule]) -> "RuleTable":
        """These rules and more. All ids stay valid."""
        more = RuleColumns(self).with_rules(rules).table()
        columns = {n: getattr(self, n).followed_by(getattr(more, n)) for n in POOLED_COLUMNS}
        for name in _PLAIN_COLUMNS:
            columns[name] = np.concatenate([getattr(self, name), getattr(more, name)])
        return replace(more, **columns, sparse=FeatureRows.concatenate([self.sparse, more.sparse]))


POOLED_COLUMNS = "sources", "targets", "signatures", "links", "source_fragments", "target_fragments"
_PLAIN_COLUMNS = "dense", "counts", "witnesses", "framing"


def _word(symbol: int, words: list[str]) -> Symbol:
    return Marker(symbol) if symbol < len(RESERVED) else words[symbol]


class _Numbering(dict[Any, int]):
    """Gives each new key the next number."""

    def __init__(self, known: Iterable[object] = ()) -> None:
        super().__init__((key, number) for number, key in enumerate(known))

    def __missing__(self, key: object) -> int:
        self[key] = len(self)
        return len(self) - 1


class RuleColumns:
    """Collects rules. A reader of millions fills the columns itself, and makes no `Rule`.

    New words, labels and features are numbered after those of `known`.
    """

    def __init__(self, known: RuleTable | None = None) -> None:
        self._known = known
        self.pools = [_Numbering() for _ in POOLED_COLUMNS]  # Of tuples, as in a `Rule`.
        self.features = _Numbering(known.feature_names if known is not None else ())
        self.ids: list[int] = []  # For each rule, a row of each pool.
        self.feature_ids = array("i")
        self.values = array("f")
        self.feature_stops: list[int] = []
        self.counts: list[float] = []
        self._witnesses: list[int] = []

    def with_rules(self, rules: Iterable[Rule]) -> "RuleColumns":
        for rule in rules:
            signature = rule.label, *(gap.label for gap in rule.gaps)
            payload = map(tuple, (rule.alignment, rule.source_fragment, rule.target_fragment))
            rows = rule.source, rule.target, signature, *payload
            self.ids += map(_Numbering.__getitem__, self.pools, rows)
            self.feature_ids.extend(map(self.features.__getitem__, rule.features))
            self.values.extend(rule.features.values())
            self.feature_stops.append(len(self.values))
            self.counts.append(rule.count)
            self._witnesses += (*rule.witnesses, -1, -1, -1)[:WITNESSES]
        return self

    def table(self) -> RuleTable:
        known = self._known
        source_words, target_words, labels, tree_labels = (
            _Numbering(names)
            for names in (
                [*Marker, *(known.source_vocabulary.ids if known is not None else ())],
                [*Marker, *(known.target_vocabulary.ids if known is not None else ())],
                known.labels if known is not None else (),
                known.tree_labels if known is not None else (),
            )
        )
        sources, targets, signatures, links, *fragments = self.pools
        pools = [
            _pack(sources, lambda s: GAP if isinstance(s, Gap) else source_words[s]),
            _pack(targets, lambda s: -s.number if isinstance(s, Gap) else target_words[s]),
            _pack(signatures, labels.__getitem__),
            Ragged.of([list(chain.from_iterable(row)) for row in links]),
            *(
                Ragged.of([[x for n, *span in row for x in (tree_labels[n], *span)] for row in f])
                for f in fragments
            ),
        ]
        ids = np.array(self.ids, np.int32).reshape(-1, len(pools)).T.copy()
        framing = np.array([row[0] in (GLUE, GOAL) for row in signatures], np.bool_)[ids[2]]
        framing |= (pools[0].sums(pools[0].values == UNKNOWN) > 0)[ids[0]]
        names, dense, sparse = self._features(framing)
        witnesses = np.full((len(framing), WITNESSES), -1, np.int32)
        witnesses.ravel()[: len(self._witnesses)] = self._witnesses
        return RuleTable(
            Vocabulary.of(list(source_words)[len(RESERVED) :]),
            Vocabulary.of(list(target_words)[len(RESERVED) :]),
            list(labels),
            list(tree_labels),
            names,
            **dict(zip(POOLED_COLUMNS, map(Pooled, pools, ids), strict=True)),
            dense=dense,
            sparse=sparse,
            counts=np.array(self.counts, np.float32),
            witnesses=witnesses,
            framing=framing,
        )

    def _features(self, framing: Array) -> tuple[list[str], Array, FeatureRows]:
        """Names, dense columns and sparse rows. In a new table the commonest become dense."""
        names, values = list(self.features), np.array(self.values, np.float32)
        offsets = np.array([0, *self.feature_stops], np.int64)
        ids = Ragged(np.array(self.feature_ids, np.int32), offsets)
        owners = ids.owners
        if self._known is None:
            uses = np.bincount(ids.values[~framing[owners]], minlength=len(names))
            width = min(int(np.count_nonzero(uses)), _DENSE_FEATURES)
            ranks = np.argsort(np.argsort(-uses, kind="stable"))
            order = np.argsort(ranks >= width, kind="stable")
            names = [names[name] for name in order]
            ids.values[:] = np.argsort(order)[ids.values]
        else:
            width = self._known.dense.shape[1]
        dense = np.zeros((len(framing), width), np.float32)
        moved = (ids.values < width) & ~framing[owners]
        dense[owners[moved], ids.values[moved]] = values[moved]
        return names, dense, FeatureRows(ids.where(~moved), values[~moved])


def _pack(rows: Collection[tuple[Any, ...]], number: Callable[[Any], int]) -> Ragged:
    values = np.fromiter(map(cache(number), chain.from_iterable(rows)), np.int32)
    return Ragged(values, offsets_of(list(map(len, rows))))
