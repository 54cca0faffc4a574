"""The features of induced rules. Probabilities are natural logarithms."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from synmt.grammar.table import GAP, RuleTable
from synmt.induction.counting import Counts
from synmt.induction.lexical import BEST, LINKED, UNLINKED, count_lexicon, lexical_scores
from synmt.induction.phrases import AlignedText
from synmt.phrase.model import REORDERING
from synmt.runtime.arrays import Array
from synmt.runtime.grouping import run_ids, run_starts

PRUNED_FROM = 1_000_000  # Rules. A smaller grammar keeps them all.
_DIRECTIONS = "target_given_source", "source_given_target"
_DISCOUNT, _LEXICAL_PRIOR = 0.95, 3  # Smoothing trades a count for the lexical weight.
_ORIENTATION_PRIOR = 0.5


def scored(counts: Counts, text: AlignedText, threads: int | None) -> RuleTable:
    """Translation features ignore labels, so that labelling a rule does not thin its counts."""
    table, pair_of = counts.table, counts.pair_of
    count = counts.pair_counts.astype(np.float32)
    firsts = np.flatnonzero(run_starts(pair_of))
    sides = table.sources.ids[firsts], table.targets.ids[firsts]
    totals = [np.bincount(side, count).astype(np.float32)[side] for side in sides]
    if len(table) > PRUNED_FROM:  # A third of the rules, and the least likely ever to match.
        kept = np.flatnonzero((totals[0][pair_of] > 1) | (table.arities < 2))
        table, pair_of = table.select(kept), pair_of[kept]
    opens = run_starts(pair_of)
    rules, pairs, pair_of = np.flatnonzero(opens), pair_of[opens], run_ids(opens)

    lexical = lexical_scores(count_lexicon(text), table, rules, threads)
    features = dict(
        _translation_features(count[pairs], [total[pairs] for total in totals], lexical)
    )
    if len(counts.orientations):
        features |= _reordering_features(counts.orientations[pairs].reshape(-1, 3, 3))
    else:
        features |= _gap_features(table, rules)
    names = [*features, "labels_given_rule"] if table.tree_labels else list(features)
    dense = np.empty((len(table), len(names)), np.float32)
    for start in range(0, len(table), 1 << 14):  # In blocks that fit the cache.
        block = slice(start, start + (1 << 14))
        for column, values in enumerate(features.values()):
            dense[block, column] = values[pair_of[block]]
    if table.tree_labels:
        dense[:, -1] = np.log(table.counts / np.bincount(pair_of, table.counts)[pair_of])
    return replace(table, feature_names=names, dense=dense)


def _translation_features(
    count: Array, totals: list[Array], lexical: Array
) -> Iterator[tuple[str, Array]]:
    for side, (name, total) in enumerate(zip(_DIRECTIONS, totals, strict=True)):
        linked = lexical[:, side, LINKED]
        smoothed = (count - _DISCOUNT + _LEXICAL_PRIOR * np.exp(linked)) / (total + _LEXICAL_PRIOR)
        yield name, np.log(count / total)
        yield f"smoothed_{name}", np.log(smoothed)
        yield f"lexical_{name}", linked
        yield f"best_lexical_{name}", lexical[:, side, BEST]
    yield "unlinked_target_words", lexical[:, 0, UNLINKED]
    yield "unlinked_source_words", lexical[:, 1, UNLINKED]
    yield "seen_once", count == 1
    yield "seen_twice", count == 2
    yield "source_seen_once", totals[0] == 1
    yield "target_seen_once", totals[1] == 1
    yield "rules", np.ones(len(count), np.bool_)


def _gap_features(table: RuleTable, rules: Array) -> dict[str, Array]:
    """A gap at an end of the source has *moved* unless it is at that end of the target too."""
    ends = []
    for (values, offsets), ids in table.sources, table.targets:
        ends += [values[offsets[:-1]][ids[rules]], values[offsets[1:] - 1][ids[rules]]]
    source_first, source_last, target_first, target_last = ends
    arities = table.arities[rules]
    opens, closes = (source_first == GAP).view(np.int8), (source_last == GAP).view(np.int8)
    return {
        "has_gaps": arities > 0,
        "edge_gaps": opens + closes,
        "moved_gaps": opens * (target_first != -1) + closes * (target_last != -arities),
    }


def _reordering_features(counts: Array) -> dict[str, Array]:
    smoothed = np.stack([counts.sum(axis=2), counts.sum(axis=1)], axis=1) + _ORIENTATION_PRIOR
    logs = np.log(smoothed / smoothed.sum(axis=2, keepdims=True))
    return dict(zip(REORDERING, logs.reshape(-1, len(REORDERING)).T, strict=True))
