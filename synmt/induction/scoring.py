"""The features of induced rules. Probabilities are natural logarithms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from synmt.grammar.table import GAP, RuleTable
from synmt.induction.counting import Counts
from synmt.induction.lexical import BEST, LINKED, UNLINKED
from synmt.phrase.model import REORDERING
from synmt.runtime.arrays import Array, offsets_of
from synmt.runtime.parallel import ordered_map

_DIRECTIONS = "target_given_source", "source_given_target"
_DISCOUNT, _LEXICAL_PRIOR = 0.95, 3  # Smoothing trades a count for the lexical weight.
_ORIENTATION_PRIOR = 0.5


def scored(
    table: RuleTable,
    parts: Sequence[Counts],
    target_totals: Array,
    phrases: bool,
    threads: int | None,
) -> RuleTable:
    """The table, whose rules are those of `parts`, with its features."""
    bounds = offsets_of([len(part.counts) for part in parts])
    names = list(_features(table, parts[0], 0, target_totals, phrases))
    dense = np.empty((len(table), len(names)), np.float32)

    def fill(number: int) -> None:
        start, stop = bounds[number : number + 2]
        features = _features(table, parts[number], start, target_totals, phrases)
        dense[start:stop] = np.array(list(features.values()), np.float32).T

    list(ordered_map(fill, range(len(parts)), threads))
    return replace(table, feature_names=names, dense=dense)


def _features(
    table: RuleTable, part: Counts, first: int, target_totals: Array, phrases: bool
) -> dict[str, Array]:
    """Translation features ignore labels, so that labelling a rule does not thin its counts."""
    pairs, rules = part.pair_of, slice(first, first + len(part.counts))
    totals = [part.source_totals[pairs], target_totals[table.targets.ids[rules]]]
    lexical = part.lexical.take(pairs, axis=0)
    features = dict(_translation_features(part.pair_counts[pairs], totals, lexical))
    if phrases:
        features |= _reordering_features(part.orientations[pairs].reshape(-1, 3, 3))
    else:
        features |= _gap_features(table, rules)
    if table.tree_labels:
        features["labels_given_rule"] = np.log(part.counts / np.bincount(pairs, part.counts)[pairs])
    return features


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


def _gap_features(table: RuleTable, rules: slice) -> dict[str, Array]:
    """A gap at an end of the source has *moved* unless it is at that end of the target too."""
    ends = []
    for (values, offsets), ids in table.sources, table.targets:
        ends += [values[offsets[ids[rules]]], values[offsets[ids[rules] + 1] - 1]]
    source_first, source_last, target_first, target_last = ends
    arities = (table.signatures.pool.lengths - 1)[table.signatures.ids[rules]]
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
