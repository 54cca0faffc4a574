"""One side of a synchronous grammar, as an NLTK grammar."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from synmt.grammar.labels import source_label, target_label
from synmt.grammar.table import RuleTable
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError

if TYPE_CHECKING:
    from nltk import CFG

_LEFT_CORNERS_UP_TO = 10_000  # Productions. NLTK takes minutes over those of a learnt grammar.


def projected(table: RuleTable, side: str, start: str, probabilities: Array | None) -> "CFG":
    """Rules that look the same on that side become one, and their probabilities add up."""
    from nltk import grammar

    if side not in ("source", "target"):
        raise InputError(f"a side is source or target, not {side!r}")
    is_source = side == "source"
    name = source_label if is_source else target_label
    labels = [grammar.Nonterminal(name(label)) for label in table.labels]
    column = table.sources if is_source else table.targets
    words = (table.source_vocabulary if is_source else table.target_vocabulary).words
    rules = np.flatnonzero(~table.framing)
    keys = table.signatures.ids[rules].astype(np.int64) << 32 | column.ids[rules]
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    sums = np.bincount(which, None if probabilities is None else probabilities[rules])

    masses: Counter[tuple[object, tuple[object, ...]]] = Counter()
    totals: Counter[object] = Counter()
    for index in np.argsort(firsts).tolist():
        rule = rules[firsts[index]]
        head, *gaps = (labels[label] for label in table.signatures.row(rule))
        body = tuple(
            words[s] if s >= 0 else gaps.pop(0) if is_source else gaps[-s - 1]
            for s in column.row(rule)
        )
        masses[head, body] += sums[index]
        totals[head] += sums[index]
    root, corners = grammar.Nonterminal(name(start)), len(masses) <= _LEFT_CORNERS_UP_TO
    if probabilities is None:
        return grammar.CFG(root, [grammar.Production(*sides) for sides in masses], corners)
    productions = [
        grammar.ProbabilisticProduction(head, body, prob=float(mass / totals[head]))
        for (head, body), mass in masses.items()
    ]
    return grammar.PCFG(root, productions, corners)
