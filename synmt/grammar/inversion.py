"""Swaps the two sides of every rule."""

import re
from dataclasses import replace

import numpy as np

from synmt.grammar.labels import paired_label, source_label, target_label
from synmt.grammar.table import GAP, Pooled, RuleTable
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.errors import InputError
from synmt.runtime.grouping import distinct
from synmt.runtime.tables import Interner


def pooled(rows: Ragged) -> Pooled:
    """A column in which equal rows share an id."""
    distinct = Interner()
    ids = distinct.add(rows)
    return Pooled(distinct.rows, ids)


def nonlinear_rules(table: RuleTable) -> Array:
    """The rules whose target copies or drops a gap."""
    pool, ids = table.targets
    gaps = pool.where(pool.values < 0)
    owners = distinct(gaps.owners << 32 | -gaps.values) >> 32
    once = np.where(np.bincount(owners, minlength=gaps.size) == gaps.lengths, gaps.lengths, -1)
    return np.flatnonzero(once[ids] != table.arities)


def inverted_label(label: str) -> str:
    return paired_label(target_label(label), source_label(label))


def inverted_name(name: str) -> str:
    """`source_given_target` for `target_given_source`, and so on."""
    return re.sub("source|target", lambda side: "target" if side[0] == "source" else "source", name)


def inverted_table(table: RuleTable) -> RuleTable:
    """The same rule and label ids, with the gaps renumbered in their new source order."""
    for rule in nonlinear_rules(table)[:1].tolist():
        raise InputError(f"{table[rule]} copies or drops a gap, so it cannot be inverted")
    for rule in np.flatnonzero(table.targets.pool.lengths[table.targets.ids] == 0)[:1].tolist():
        raise InputError(f"{table[rule]} has an empty target, so it cannot be inverted")
    pool, ids = table.targets
    order = pool.where(pool.values < 0).take(ids)
    firsts = order.offsets[:-1][order.owners]
    old_places = firsts - order.values - 1  # Among all the rules' gaps.
    targets = table.sources.pool.take(table.sources.ids)
    numbers = np.empty_like(order.values)
    numbers[old_places] = np.arange(len(firsts)) - firsts + 1
    targets.values[targets.values == GAP] = -numbers
    signatures = table.signatures.pool.take(table.signatures.ids)
    is_gap = np.ones(len(signatures.values), np.bool_)
    is_gap[signatures.offsets[:-1]] = False
    signatures.values[is_gap] = signatures.values[is_gap][old_places]
    sources = pooled(pool.with_values(np.maximum(pool.values, GAP)))
    links = table.links.pool
    flipped = links.with_values(links.values.reshape(-1, 2)[:, ::-1].flatten())
    return replace(
        table,
        source_vocabulary=table.target_vocabulary,
        target_vocabulary=table.source_vocabulary,
        labels=list(map(inverted_label, table.labels)),
        feature_names=list(map(inverted_name, table.feature_names)),
        sources=Pooled(sources.pool, sources.ids[ids]),
        targets=pooled(targets),
        signatures=pooled(signatures),
        links=Pooled(flipped, table.links.ids),
        source_fragments=table.target_fragments,
        target_fragments=table.source_fragments,
    )
