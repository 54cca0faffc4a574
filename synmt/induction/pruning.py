"""Which rules a large grammar keeps. A *pair* is what rules share apart from their labels."""

from typing import NamedTuple

import numpy as np

from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.grouping import rank_in_run, run_starts, sort_runs, sorted_by

_RULES_A_WORD, _USUAL_RULES = 11, (1_500_000, 5_000_000)  # Six a word costs Tanaka 0.35 BLEU.
_RULE_IDS = 300_000_000  # The index of a larger grammar would overflow its 32-bit positions.
_RIVALS = 100  # Beyond its source's commonest translations, a pair is the first to go.


class Pairs(NamedTuple):
    """In order of source."""

    sources: Array
    counts: Array
    source_totals: Array
    symbols: Array  # In the source.
    gaps: Array
    rules: Array  # How many ways it is labelled.


def check_max_rules(max_rules: int | None) -> None:
    if max_rules is not None and not 1 <= max_rules <= _RULE_IDS:
        raise InputError(f"max_rules must be from 1 to {_RULE_IDS:,}, not {max_rules}")


def usual_max_rules(source_words: int) -> int:
    return int(np.clip(_RULES_A_WORD * source_words, *_USUAL_RULES))


def kept_pairs(pairs: Pairs, most_rules: int) -> Array:
    """Mark the pairs that are likeliest to be used again: the common, short and gapless."""
    kept = np.ones(len(pairs.counts), np.bool_)
    if pairs.rules.sum() > most_rules:
        worth = pairs.counts / (pairs.symbols * (pairs.gaps + 1))
        worth[(pairs.source_totals <= 1) & (pairs.gaps > 1)] = 0
        opens, commonest_first = run_starts(pairs.sources), np.arange(len(worth))
        sort_runs(commonest_first, opens, -pairs.counts)
        worth[commonest_first[rank_in_run(opens) >= _RIVALS]] = 0
        worth[commonest_first[opens & (pairs.symbols == 1)]] = np.inf  # Each word stays.
        best_first = sorted_by(_ranks(worth), _ranks(pairs.source_totals))
        kept[best_first[np.cumsum(pairs.rules[best_first]) > most_rules]] = False
    return kept


def _ranks(values: Array) -> Array:
    """Small integers in the reverse order of non-negative values, exact to about a percent."""
    return 0x7FFF - (values.astype(np.float32).view(np.int32) >> 16)
