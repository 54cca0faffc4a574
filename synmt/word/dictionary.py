"""The words that search may try, read off a channel from output words to input words."""

import numpy as np

from synmt.alignment.grid import split_keys
from synmt.alignment.tables import FertilityTable, TranslationTable
from synmt.grammar.framing import BEGIN, END, pass_through_rules, straight_rule
from synmt.grammar.labels import CATCH_ALL, GOAL
from synmt.grammar.rule import LOG_PROBABILITY
from synmt.grammar.table import WITNESSES, FeatureRows, Pooled, RuleTable
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.grouping import rank_in_run, run_starts

PASS_THROUGH_RULE, GOAL_RULE = -2, -1  # Every dictionary ends with these.

_CANDIDATES = 10  # For each input word.
_FILLERS = 32


def build_dictionary(
    translation: TranslationTable, fertility: FertilityTable, frequencies: Array
) -> RuleTable:
    """Each input word's likeliest translations by Bayes' rule, best first.

    `frequencies` counts the output words in the training corpus.
    """
    outputs, inputs = split_keys(translation.keys)
    mean_fertilities = fertility.probabilities @ np.arange(fertility.probabilities.shape[1])
    counts = (frequencies * mean_fertilities)[outputs] * translation.probabilities
    order = np.lexsort((-counts, inputs))
    kept = order[rank_in_run(run_starts(inputs[order])) < _CANDIDATES]
    chances = counts[kept] / np.bincount(inputs, counts)[inputs[kept]]

    def single_words(ids: Array) -> Pooled:
        words, rows = np.unique(ids, return_inverse=True)
        return Pooled(Ragged(words, np.arange(len(words) + 1)), rows.astype(np.int32))

    def constant(*row: int) -> Pooled:
        return Pooled(Ragged.of([row]), np.zeros(len(kept), np.int32))

    table = RuleTable(
        source_vocabulary=translation.target,
        target_vocabulary=translation.source,
        labels=[CATCH_ALL],
        tree_labels=[],
        feature_names=[LOG_PROBABILITY],
        sources=single_words(inputs[kept]),
        targets=single_words(outputs[kept]),
        signatures=constant(0),
        links=constant(0, 0),
        source_fragments=constant(),
        target_fragments=constant(),
        dense=np.log(chances).astype(np.float32)[:, None],
        sparse=FeatureRows.empty(len(kept)),
        counts=counts[kept].astype(np.float32),
        witnesses=np.full((len(kept), WITNESSES), -1, np.int32),
        framing=np.zeros(len(kept), np.bool_),
    )
    return table.extended([*pass_through_rules([CATCH_ALL]), straight_rule(GOAL, BEGIN, END)])


def candidates_of(dictionary: RuleTable) -> Ragged:
    """By input word id, its translations' ids. A word without any is to be passed through."""
    inputs, outputs = (
        pool.values[pool.offsets[ids[~dictionary.framing]]]
        for pool, ids in (dictionary.sources, dictionary.targets)
    )
    order, words = np.argsort(inputs, kind="stable"), len(dictionary.source_vocabulary)
    return Ragged(outputs[order], np.searchsorted(inputs[order], np.arange(words + 1)))


def choose_fillers(fertility: FertilityTable, frequencies: Array) -> Array:
    """The output words that most often translate nothing, commonest first."""
    counts = frequencies * fertility.probabilities[:, 0]
    order = np.argsort(-counts, kind="stable")[: min(_FILLERS, np.count_nonzero(counts))]
    return order.astype(np.int32)
