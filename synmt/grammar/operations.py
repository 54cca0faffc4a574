"""Operations on whole tables of rules."""

from dataclasses import replace
from typing import Any

import numpy as np

from synmt.grammar.inversion import pooled
from synmt.grammar.rule import LOG_PROBABILITY
from synmt.grammar.table import POOLED_COLUMNS, FeatureRows, Pooled, RuleTable
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.errors import InputError
from synmt.runtime.grouping import rank_in_run, run_starts
from synmt.runtime.tables import Interner


def row_ids(column: Pooled) -> Array:
    """Ids that are equal just where the rows are. A pool may hold a row twice."""
    return pooled(column.pool).ids[column.ids]


def normalised(scores: Array, groups: Array) -> Array:
    """Log scores, shifted so that each group's exponentials sum to 1."""
    best = np.full(groups.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, groups, scores)
    shifted = scores - np.where(np.isfinite(best), best, 0)[groups]
    return shifted - np.log(np.maximum(np.bincount(groups, np.exp(shifted)), 1))[groups]


def is_counted(table: RuleTable) -> bool:
    """Whether the rules' probabilities follow from their counts, as none are stated."""
    is_stated = table.feature_names[: table.dense.shape[1]] == [LOG_PROBABILITY]
    return bool(table.counts.any()) and not is_stated


def log_masses(table: RuleTable, scores: Array) -> Array:
    """Log counts, or else the scores. A written rule among learnt ones counts once."""
    if not is_counted(table):
        return scores
    counts = np.where(table.counts > 0, table.counts, 1).astype(np.float64)
    return np.where(table.framing, -np.inf, np.log(counts))


def common_rules(
    table: RuleTable, scores: Array, min_count: float, min_probability: float, top: int | None
) -> Array:
    """The frame, and the rules that pass each test among those with their source."""
    if min_count and not table.counts.any():
        raise InputError("the rules have no counts; prune by probability instead")
    sources = np.where(table.framing, 0, row_ids(table.sources) + 1)
    keep = table.counts >= min_count
    if min_probability:
        shares = np.exp(normalised(log_masses(table, scores), sources))
        keep &= (shares >= min_probability) | np.isclose(shares, min_probability, 1e-6, 0)
    if top is not None:
        keep &= _ranks(np.where(keep, scores, -np.inf), sources) < top
    return np.flatnonzero(keep | table.framing)


def _ranks(scores: Array, groups: Array) -> Array:
    """How many in its group come before each score, best first."""
    order = np.lexsort((-scores, groups))
    result = np.empty(len(scores), np.int64)
    result[order] = rank_in_run(run_starts(groups[order]))
    return result


def with_probabilities(table: RuleTable, logarithms: Array) -> RuleTable:
    """The rules with one feature in place of theirs. The frame keeps its own."""
    ids, values = table.sparse
    kept = table.framing[ids.owners]
    old = [table.feature_names[name] for name in ids.values[kept].tolist()]
    names, numbers = _union([LOG_PROBABILITY], old)
    return replace(
        table,
        feature_names=names,
        dense=np.where(table.framing, 0, logarithms).astype(np.float32)[:, None],
        sparse=FeatureRows(ids.where(kept).with_values(numbers), values[kept]),
    )


def merged_tables(first: RuleTable, second: RuleTable) -> RuleTable:
    """The rules of both, under the first's word and label ids. A rule in both is the first's."""
    source = first.source_vocabulary.extended(second.source_vocabulary.ids)
    target = first.target_vocabulary.extended(second.target_vocabulary.ids)
    labels, label_ids = _union(first.labels, second.labels)
    tree_labels, tree_label_ids = _union(first.tree_labels, second.tree_labels)
    renamed = replace(
        second,
        sources=_mapped(second.sources, second.source_vocabulary.mapping_to(source)),
        targets=_mapped(second.targets, second.target_vocabulary.mapping_to(target)),
        signatures=_mapped(second.signatures, label_ids),
        source_fragments=_mapped(second.source_fragments, tree_label_ids, step=3),
        target_fragments=_mapped(second.target_fragments, tree_label_ids, step=3),
    )
    columns: dict[str, Any] = {}
    for name in POOLED_COLUMNS:
        both = getattr(first, name).followed_by(getattr(renamed, name))
        pool, ids = pooled(both.pool)
        columns[name] = Pooled(pool, ids[both.ids])
    for name in "counts", "witnesses", "framing":
        columns[name] = np.concatenate([getattr(first, name), getattr(second, name)])
    columns["witnesses"][len(first) :] = -1  # They number another corpus.
    names, columns["dense"], columns["sparse"] = _merged_features(first, second)
    table = RuleTable(source, target, labels, tree_labels, names, **columns)
    identities = Interner().add_columns(table.sources.ids, table.targets.ids, table.signatures.ids)
    is_new = identities[len(first) :] > identities[: len(first)].max()
    return table.select(np.flatnonzero(np.append(np.ones(len(first), np.bool_), is_new)))


def _union(first: list[str], second: list[str]) -> tuple[list[str], Array]:
    """The distinct names, and where the second's are among them."""
    ids = {name: number for number, name in enumerate(dict.fromkeys([*first, *second]))}
    return list(ids), np.array([ids[name] for name in second], np.int32)


def _mapped(column: Pooled, mapping: Array, step: int = 1) -> Pooled:
    """Renumbers every `step`th value, other than gaps."""
    values = column.pool.values.copy()
    ids = values[::step]
    ids[ids >= 0] = mapping[ids[ids >= 0]]
    return Pooled(column.pool.with_values(values), column.ids)


def _merged_features(*tables: RuleTable) -> tuple[list[str], Array, FeatureRows]:
    names = [name for table in tables for name in table.feature_names[: table.dense.shape[1]]]
    dense = np.zeros((sum(map(len, tables)), len(set(names))), np.float32)
    sparse, start = [], 0
    for table in tables:
        names, numbers = _union(names, table.feature_names)
        rows, values = table.sparse
        ids, owners = numbers[rows.values], rows.owners
        dense[start : start + len(table), numbers[: table.dense.shape[1]]] = table.dense
        moved = (ids < dense.shape[1]) & ~table.framing[owners]
        dense[start + owners[moved], ids[moved]] = values[moved]
        sparse.append(FeatureRows(Ragged(ids, rows.offsets).where(~moved), values[~moved]))
        start += len(table)
    return names, dense, FeatureRows.concatenate(sparse)
