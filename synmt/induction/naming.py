"""Names a grammar's labels, from the label codes that each shard met."""

from collections.abc import Sequence

import numpy as np

from synmt.grammar.labels import CATCH_ALL, FORM_SHIFT, SIBLINGS, paired_label, spell
from synmt.induction.occurrences import Extracted
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.tables import Interner

DERIVED_LABELS = 400  # Rarer ones become the catch-all.


def name_labels(
    shards: Sequence[Extracted], tree_labels: Sequence[list[str]]
) -> tuple[list[str], Ragged]:
    """The names, and for each shard the label of each of its pairs of codes."""
    distinct = Interner()
    pairs = distinct.add_columns(*np.concatenate([each.codes for each in shards]).view(np.int32).T)
    codes = distinct.rows.values.view(np.int64).reshape(-1, 2)
    uses = np.bincount(pairs, np.concatenate([each.uses for each in shards]))
    spelt = [
        _spelt(codes[:, side], uses, labels) for side, labels in enumerate(tree_labels) if labels
    ] or [[CATCH_ALL] * len(codes)]
    ids: dict[str, int] = {}
    named = [ids.setdefault(name, len(ids)) for name in map(paired_label, spelt[0], spelt[-1])]
    offsets = offsets_of([len(each.codes) for each in shards])
    return list(ids), Ragged(np.array(named, np.int32)[pairs], offsets)


def _spelt(codes: Array, uses: Array, labels: list[str]) -> list[str]:
    distinct, which = np.unique(codes, return_inverse=True)
    derived = distinct >> FORM_SHIFT > SIBLINGS
    rare = np.argsort(-np.bincount(which, uses) * derived, kind="stable")[DERIVED_LABELS:]
    names = np.array([spell(code, labels) for code in distinct.tolist()], object)
    names[rare[derived[rare]]] = CATCH_ALL
    return names[which].tolist()
