"""Which rules a large grammar keeps. A *pair* is what rules share apart from their labels."""

from typing import NamedTuple

import numpy as np

from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.grouping import rank_in_run, run_starts

MAX_RULES = 10_000_000
_RULE_IDS = 300_000_000  # The index of a larger grammar would overflow its 32-bit positions.
LARGE = 1_500_000  # Cuts. A smaller corpus keeps every rule.
_RIVALS = 100  # Beyond its source's commonest translations, a pair is the first to go.


class Pairs(NamedTuple):
    """In order of source."""

    sources: Array
    counts: Array
    source_totals: Array
    symbols: Array  # In the source.
    gaps: Array
    rules: Array  # How many ways it is labelled.


def check_max_rules(max_rules: int) -> None:
    if not 1 <= max_rules <= _RULE_IDS:
        raise InputError(f"max_rules must be from 1 to {_RULE_IDS:,}, not {max_rules}")


def kept_pairs(pairs: Pairs, is_large: bool, most_rules: int) -> Array:
    """Mark the pairs that are likeliest to be used again: the common, short and gapless."""
    kept = (pairs.source_totals > 1) | (pairs.gaps < 2) | (not is_large)
    if pairs.rules[kept].sum() > most_rules:
        worth = kept * pairs.counts / (pairs.symbols * (pairs.gaps + 1.0))
        commonest_first = np.lexsort((-pairs.counts, pairs.sources))
        ranks = rank_in_run(run_starts(pairs.sources))
        worth[commonest_first[ranks >= _RIVALS]] = 0
        worth[commonest_first[(ranks == 0) & (pairs.symbols == 1)]] = np.inf  # Each word stays.
        best_first = np.lexsort((-pairs.source_totals, -worth))
        kept[best_first[np.cumsum(pairs.rules[best_first]) > most_rules]] = False
    return kept
