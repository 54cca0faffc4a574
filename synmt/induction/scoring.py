"""The features of induced rules. Probabilities are natural logarithms."""

from dataclasses import replace

import numpy as np

from synmt.grammar.table import RuleTable
from synmt.induction.counting import Counts
from synmt.induction.lexical import count_lexicon, lexical_weights
from synmt.induction.phrases import AlignedText
from synmt.runtime.arrays import Array
from synmt.runtime.grouping import run_starts

_ORIENTATIONS = "monotone", "swap", "apart"
_ORIENTATION_PRIOR = 0.5


def scored(counts: Counts, text: AlignedText, threads: int | None) -> RuleTable:
    """Translation features ignore labels, so that labelling a rule does not thin its counts."""
    table, pair_of, count = counts.table, counts.pair_of, counts.pair_counts.astype(np.float32)
    rules = np.flatnonzero(run_starts(pair_of))  # One for each pair.
    source, target = table.sources.ids[rules], table.targets.ids[rules]
    source_count = np.bincount(source, count).astype(np.float32)[source]
    target_count = np.bincount(target, count).astype(np.float32)[target]
    lexical = lexical_weights(count_lexicon(text), table, rules, threads)
    features: dict[str, Array] = {
        "target_given_source": np.log(count / source_count),
        "source_given_target": np.log(count / target_count),
        "lexical_target_given_source": lexical[:, 0],
        "lexical_source_given_target": lexical[:, 1],
        "max_target_given_source": lexical[:, 2],
        "max_source_given_target": lexical[:, 3],
        "log_count": np.log(count),
        "seen_once": count == 1,
        "source_seen_once": source_count == 1,
        "rules": np.ones(len(rules), np.bool_),
    }
    labelled: dict[str, Array] = {}
    if len(counts.orientations):
        features |= _orientation_features(counts.orientations.reshape(-1, 3, 3))
    if table.tree_labels:
        labelled["labels_given_rule"] = np.log(
            table.counts / np.bincount(pair_of, table.counts)[pair_of]
        )
    dense = np.empty((len(table), len(features) + len(labelled)), np.float32)
    dense[:, : len(features)] = np.stack(list(features.values()), axis=1, dtype=np.float32)[pair_of]
    for column, values in enumerate(labelled.values(), len(features)):
        dense[:, column] = values
    return replace(table, feature_names=[*features, *labelled], dense=dense)


def _orientation_features(counts: Array) -> dict[str, Array]:
    features: dict[str, Array] = {}
    for side, seen in (("previous", counts.sum(2)), ("next", counts.sum(1))):
        smoothed = seen + _ORIENTATION_PRIOR
        logs = np.log(smoothed / smoothed.sum(1, keepdims=True))
        features |= {f"{name}_{side}": logs[:, k] for k, name in enumerate(_ORIENTATIONS)}
    return features
