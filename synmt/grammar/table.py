"""Millions of rules as a few flat arrays."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from synmt.corpus.trees import Node
from synmt.corpus.vocabulary import RESERVED, Vocabulary
from synmt.grammar.labels import GLUE, GOAL
from synmt.grammar.rule import Gap, Marker, Rule, Symbol
from synmt.runtime.arrays import Array, Ragged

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
        nothing = Vocabulary.of([])
        return _encode(rules, nothing, nothing, [], [], None)

    def extended(self, rules: Iterable[Rule]) -> "RuleTable":
        """These rules and more. All ids stay valid."""
        names = self.feature_names, self.dense.shape[1]
        vocabularies = self.source_vocabulary, self.target_vocabulary
        more = _encode(rules, *vocabularies, self.labels, self.tree_labels, names)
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


def _encode(
    rules: Iterable[Rule],
    source_vocabulary: Vocabulary,
    target_vocabulary: Vocabulary,
    known_labels: list[str],
    known_tree_labels: list[str],
    known_features: tuple[list[str], int] | None,
) -> RuleTable:
    """Pack rules, numbering new names after the known ones.

    `known_features` gives names and how many are dense; by default the commonest are.
    """
    pools = [_Numbering() for _ in POOLED_COLUMNS]
    features = _Numbering(known_features[0] if known_features else ())
    ids: list[int] = []
    feature_ids: list[list[int]] = []
    values: list[float] = []
    counts, witnesses = [], []
    for rule in rules:
        signature = rule.label, *(gap.label for gap in rule.gaps)
        payload = map(tuple, (rule.alignment, rule.source_fragment, rule.target_fragment))
        ids += map(_Numbering.__getitem__, pools, (rule.source, rule.target, signature, *payload))
        feature_ids.append([features[name] for name in rule.features])
        values += rule.features.values()
        counts.append(rule.count)
        witnesses.append((*rule.witnesses, -1, -1, -1)[:WITNESSES])

    source_words = _Numbering([*Marker, *source_vocabulary.ids])
    target_words = _Numbering([*Marker, *target_vocabulary.ids])
    labels, tree_labels = _Numbering(known_labels), _Numbering(known_tree_labels)
    sources, targets, signatures, links, *fragments = pools
    rows = [
        [[GAP if isinstance(s, Gap) else source_words[s] for s in row] for row in sources],
        [[-s.number if isinstance(s, Gap) else target_words[s] for s in row] for row in targets],
        [[labels[label] for label in row] for row in signatures],
        [list(chain.from_iterable(row)) for row in links],
        *(
            [[x for name, *span in row for x in (tree_labels[name], *span)] for row in pool]
            for pool in fragments
        ),
    ]
    columns = np.array(ids, np.int32).reshape(-1, len(pools)).T.copy()
    pooled = [Pooled(Ragged.of(pool), column) for pool, column in zip(rows, columns, strict=True)]
    framing = np.array([row[0] in (GLUE, GOAL) for row in signatures], np.bool_)[columns[2]]
    framing |= np.array([Marker.UNKNOWN_WORD in row for row in sources], np.bool_)[columns[0]]

    names = list(features)
    sparse = FeatureRows(Ragged.of(feature_ids), np.array(values, np.float32))
    if known_features is None:
        uses = Counter(sparse.ids.take(np.flatnonzero(~framing)).values.tolist())
        common = sorted(name for name, _ in uses.most_common(_DENSE_FEATURES))
        order = [*common, *sorted(set(range(len(names))) - set(common))]
        names = [names[name] for name in order]
        sparse.ids.values[:] = np.argsort(order)[sparse.ids.values]
    dense = np.zeros(
        (len(counts), known_features[1] if known_features else len(common)), np.float32
    )
    owners = sparse.ids.owners
    moved = (sparse.ids.values < dense.shape[1]) & ~framing[owners]
    dense[owners[moved], sparse.ids.values[moved]] = sparse.values[moved]
    return RuleTable(
        Vocabulary.of(list(source_words)[len(RESERVED) :]),
        Vocabulary.of(list(target_words)[len(RESERVED) :]),
        list(labels),
        list(tree_labels),
        names,
        **dict(zip(POOLED_COLUMNS, pooled, strict=True)),
        dense=dense,
        sparse=FeatureRows(sparse.ids.where(~moved), sparse.values[~moved]),
        counts=np.array(counts, np.float32),
        witnesses=np.array(witnesses, np.int32).reshape(-1, WITNESSES),
        framing=framing,
    )
